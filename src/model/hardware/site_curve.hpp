#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "base/formats/toml.hpp"
#include "model/hardware/power_curve.hpp"

// The part of a calibration file that the catalogue takes up: curves fitted to a site's own sweeps.
// They are stored as points in watts and megahertz, so they owe nothing to the built-in constants.
namespace joulepod {

inline constexpr int calibration_version = 1;
inline constexpr std::string_view calibration_version_key = "calibration_version";

enum class Knob { cap, clock };

inline constexpr std::array<Named<Knob>, 2> knob_names{
    {{"cap", Knob::cap}, {"clock", Knob::clock}}};
inline constexpr std::array<Named<Work>, 2> curve_work_names{
    {{"compute", Work::compute_bound}, {"memory", Work::memory_bound}}};

/// One kind of work on one model of GPU, along one knob.
struct SiteCurve {
  /// A name in the catalogue, or any part of a device's name.
  std::string gpu;
  Work work = Work::compute_bound;
  Knob knob = Knob::cap;
  std::string source;
  /// Settings in watts or megahertz, and power in watts.
  std::vector<CurvePoint> points;
};

Result<void> check_calibration_version(const TomlTable& file);

/// Its [sweep.GPU.WORK.KNOB] tables. Mistakes are reported by the file's `finish`.
std::vector<SiteCurve> read_site_curves(const TomlTable& file);

/// Its [host.GPU] tables: a node without its GPUs, for each GPU.
std::map<std::string, Power> read_host_power(const TomlTable& file);

/// Has `curve` follow the site's points for that kind of work.
void follow(const SiteCurve& site, PowerCurve& curve);

}  // namespace joulepod
