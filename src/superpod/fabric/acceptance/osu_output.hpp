#pragma once

#include <string>
#include <vector>

#include "base/core/quantity.hpp"
#include "base/formats/text_file.hpp"

// The output of the OSU micro-benchmarks, which HPC-X ships: osu_bw, osu_bibw and osu_latency.
namespace joulepod {

enum class OsuTest { bandwidth, both_ways_bandwidth, latency, other };

struct OsuRow {
  Bytes size;
  /// In MB/s or in microseconds, as printed.
  double value = 0;
};

struct OsuResult {
  std::string where;
  /// "OSU MPI-CUDA Bandwidth Test v7.5"
  std::string title;
  OsuTest test = OsuTest::other;
  bool gpu_buffers = false;
  bool failed_validation = false;
  std::vector<OsuRow> rows;
};

bool is_osu_output(std::string_view text);
/// Every test in the file. One that stopped before its first result has no rows.
std::vector<OsuResult> read_osu_output(const TextFile& file);

}  // namespace joulepod
