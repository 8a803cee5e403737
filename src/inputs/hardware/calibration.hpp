#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "inputs/logs/nccl_output.hpp"
#include "model/hardware/catalog.hpp"
#include "model/hardware/site_curve.hpp"
#include "model/site/cooling.hpp"

// A calibration file. Nothing in it is relative to a built-in constant, so it stays true when a
// later release refits them: curves, power and the plant are absolute, and runs and collectives
// are kept as they were measured and fitted again on loading.
namespace joulepod {

inline constexpr int calibration_version = 3;
inline constexpr std::string_view calibration_version_key = "calibration_version";
/// The file has no key for a curve's origin: one from receipts has a `source` that starts so.
inline constexpr std::string_view scaled_curve_source =
    "the built-in curve, with power scaled to receipts";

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
  /// The lines of a table of training runs, header first. Empty if there are none.
  std::vector<std::string> runs;
  /// The same of serving runs.
  std::vector<std::string> serving_runs;
  /// The site's cooling, with its `fit`.
  std::optional<CoolingPlant> plant;

  [[nodiscard]] std::optional<std::string> file() const {
    return path.empty() ? std::nullopt : std::optional(path);
  }
  /// Adds the curve, in place of any for the same GPU, work and knob.
  void put(SiteCurve curve);
  /// Whether it has a curve, links or host power for a GPU of the catalogue that it was added to.
  [[nodiscard]] bool corrects_hardware(const GpuSpec& gpu) const {
    return gpu.curve.measured || collectives.contains(gpu.name) || host_power.contains(gpu.name);
  }
};

Result<void> check_calibration_version(const TomlTable& file);
/// Gives the catalogue the file's curves and host power. Mistakes in them are reported by the
/// file's `finish`.
Result<void> add_calibration(const TomlTable& file, Catalog& catalog);

Result<Calibration> read_calibration(const std::string& path);
Result<void> write_calibration(const Calibration& calibration);

}  // namespace joulepod
