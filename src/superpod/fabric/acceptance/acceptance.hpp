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

enum class Grade { pass, warning, fail, not_judged };

inline constexpr std::array<Named<Grade>, 4> grade_names{{{"pass", Grade::pass},
                                                          {"warning", Grade::warning},
                                                          {"fail", Grade::fail},
                                                          {"not_judged", Grade::not_judged}}};

/// A measured figure, with the estimate of what it should be where the hardware is known.
template <class Q>
struct Scored {
  Q measured;
  std::optional<Q> expected;
};

struct Verdict {
  /// "all_reduce.txt:14"
  std::string where;
  /// "nccl-tests", "osu" or "dcgmi diag".
  std::string tool;
  /// "all_reduce on 16 GPUs"
  std::string test;
  Grade grade = Grade::not_judged;
  std::optional<Scored<Bandwidth>> bandwidth;
  std::optional<Scored<Duration>> latency;
  /// For a result that is no figure: "17 of 18 tests passed".
  std::string summary;
};

struct Acceptance {
  std::vector<Verdict> verdicts;
  Findings findings;
};

struct TestedHardware {
  const Catalog& catalog;
  /// As the user names it. A GPU that nccl-tests names goes before its system's.
  std::optional<Cluster> cluster;
  /// The usual link of a host, where a dump shows it.
  LinkRate link;
};

/// Whether the text is from nccl-tests, the OSU micro-benchmarks or `dcgmi diag`.
bool is_benchmark_output(std::string_view text);

Result<Acceptance> judge_benchmarks(std::span<const TextFile> files, const TestedHardware& hardware,
                                    Warnings& warnings);

}  // namespace joulepod
