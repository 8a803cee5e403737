#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/formats/text_file.hpp"
#include "model/pod/cluster.hpp"
#include "superpod/fabric/finding.hpp"
#include "superpod/fabric/graph.hpp"

// Benchmark results against what the hardware should reach.
namespace joulepod {

/// In rising order of concern.
enum class Grade { not_judged, pass, warning, fail };

inline constexpr std::array<Named<Grade>, 4> grade_names{{{"pass", Grade::pass},
                                                          {"warning", Grade::warning},
                                                          {"fail", Grade::fail},
                                                          {"not_judged", Grade::not_judged}}};

enum class BenchmarkTool { nccl_tests, osu, dcgm };

inline constexpr std::array<Named<BenchmarkTool>, 3> benchmark_tool_names{
    {{"nccl-tests", BenchmarkTool::nccl_tests},
     {"osu", BenchmarkTool::osu},
     {"dcgmi diag", BenchmarkTool::dcgm}}};

/// A measured figure, with the estimate of what it should be where the hardware is known.
template <class Q>
struct Scored {
  Q measured;
  std::optional<Q> expected;
};

/// Latencies are read and reported in microseconds.
inline constexpr Duration latency_unit = 1e-6 * units::s;

struct Verdict {
  /// "all_reduce.txt:14"
  std::string where;
  BenchmarkTool tool{};
  /// "all_reduce on 16 GPUs"
  std::string test;
  Grade grade = Grade::not_judged;
  std::optional<Scored<Bandwidth>> bandwidth;
  std::optional<Scored<Duration>> latency;
  /// For a result that has no figure: "17 of 18 passed".
  std::string summary;
  /// Those that took part, where the output names them.
  std::vector<std::string> hosts;
  Findings findings;

  /// Sets the grade, unless it is worse already, and adds a finding unless `result` is a pass.
  void record(Grade result, FindingKind kind, std::string_view message, std::string action);
};

struct TestedHardware {
  const Catalog& catalog;
  /// From --cluster or --system. The GPU that nccl-tests names takes precedence over this one's.
  std::optional<Cluster> cluster;
  /// The usual link of a host, where a dump shows it.
  LinkRate link;
};

/// Whether the text is from nccl-tests, the OSU micro-benchmarks or `dcgmi diag`.
bool is_benchmark_output(std::string_view text);

Result<std::vector<Verdict>> judge_benchmarks(std::span<const TextFile> files,
                                              const TestedHardware& hardware, Warnings& warnings);

}  // namespace joulepod
