#pragma once

#include <map>
#include <string>
#include <vector>

#include "inputs/logs/nccl_output.hpp"
#include "model/hardware/catalog.hpp"
#include "model/hardware/site_curve.hpp"

// A calibration file. Nothing in it is relative to a built-in constant, so it stays true when a
// later release refits them: curves and power are absolute, and runs and collectives are kept as
// they were measured and fitted again on loading.
namespace joulepod {

struct TimedCollective {
  NcclCollective collective = NcclCollective::all_reduce;
  int ranks = 2;
  int nodes = 1;
  Bytes size;
  Duration time;
};

/// Maps are by the catalogue's name for a GPU.
struct Calibration {
  /// For messages. Empty if there is no file.
  std::string path;
  std::vector<SiteCurve> curves;
  /// A node without its GPUs, for each GPU.
  std::map<std::string, Power> host_power;
  std::map<std::string, std::vector<TimedCollective>> collectives;
  /// The lines of a table of runs, header first. Empty if there is no run.
  std::vector<std::string> runs;

  /// In place of any for the same GPU, work and knob.
  void put(SiteCurve curve);
  /// Whether it has a curve, links or host power for a GPU of the catalogue that it was added to.
  [[nodiscard]] bool corrects_hardware(const GpuSpec& gpu) const {
    return gpu.curve.measured || collectives.contains(gpu.name) || host_power.contains(gpu.name);
  }
};

Result<Calibration> read_calibration(const std::string& path);
Result<void> write_calibration(const Calibration& calibration);

}  // namespace joulepod
