#include "model/hardware/plausible_curves.hpp"

#include <cmath>

#include "base/formats/toml.hpp"
#include "base/formats/values.hpp"

namespace joulepod {
namespace {

constexpr std::array<Named<double Stray::*>, 10> stray_constants{{
    {"bend_length", &Stray::bend_length},
    {"speed_bend", &Stray::speed_bend},
    {"speed_bend_by_slope", &Stray::speed_bend_by_slope},
    {"speed_bend_at_top", &Stray::speed_bend_at_top},
    {"power_bend", &Stray::power_bend},
    {"power_offset", &Stray::power_offset},
    {"wiggle_length", &Stray::wiggle_length},
    {"small_wiggle", &Stray::small_wiggle},
    {"large_wiggle", &Stray::large_wiggle},
    {"large_wiggle_share", &Stray::large_wiggle_share},
}};

/// Halton's sequence: with a prime base for each constant, it fills their ranges evenly.
double halton(int index, int base) {
  double value = 0;
  for (double place = 1.0 / base; index > 0; index /= base) {
    value += place * (index % base);
    place /= base;
  }
  return value;
}

struct ConstantRange {
  double least = 0;
  double most = 0;
  int base = 2;

  ConstantRange(const TomlTable& table, std::string_view key, int prime) : base(prime) {
    const std::vector<std::string> ends = table.list(key);
    if (ends.size() != 2) {
      table.fail(key, "write [least, most]");
      return;
    }
    least = to_number(ends[0]).value_or(0);
    most = to_number(ends[1]).value_or(0);
  }
  [[nodiscard]] double value(int index) const {
    return std::lerp(least, most, halton(index + 1, base));
  }
  [[nodiscard]] double share(int index) const { return std::clamp(value(index), 0.001, 1.0); }
};

/// Work that keeps the GPU busy for a share of each step, and leaves it at static power otherwise.
void tabulate(const CurveShape& shape, double busy, double slowest_clock, Knob knob, int index,
              PlausibleCurves& curves) {
  const PowerCurve curve{shape, units::W, {}, units::MHz};
  const OperatingPoint slowest =
      curve.operate(Work::compute_bound, {.clock = slowest_clock * units::MHz});
  for (int setting = 0; setting < PlausibleCurves::settings; ++setting) {
    const double share = PlausibleCurves::share_at(setting);
    OperatingPoint point = curve.operate(
        Work::compute_bound,
        knob == Knob::cap ? Throttle{share * units::W} : Throttle{.clock = share * units::MHz});
    if (knob == Knob::cap && point.speed < slowest.speed) point = slowest;
    const double working = busy / point.speed;
    const double step = working + 1 - busy;
    const int cell = setting * PlausibleCurves::count + index;
    curves.speed[cell] = -std::log(step);
    curves.power[cell] =
        std::log((working * (point.power / units::W) + (1 - busy) * shape.static_share) / step);
  }
}

Result<PlausibleCurves> make_plausible_curves(Knob knob) {
  const TomlTable file = TRY(TomlTable::built_in("calibration.toml")).table("sweep");
  const TomlTable ranges = file.table(name_in(knob_names, knob));
  const ConstantRange demand(ranges, "demand", 2), sensitivity(ranges, "sensitivity", 3),
      static_share(ranges, "static_share", 5), knee(ranges, "knee", 7),
      floor_voltage(ranges, "floor_voltage", 11), cap_fill(ranges, "cap_fill", 13),
      busy(ranges, "busy", 17), slowest_clock(ranges, "slowest_clock", 19);
  constexpr auto cells = std::size_t{PlausibleCurves::count} * PlausibleCurves::settings;
  PlausibleCurves curves{std::vector<double>(cells), std::vector<double>(cells)};
  for (const auto& [name, constant] : stray_constants) {
    curves.stray.*constant = file.table("stray").need(name, number_in(1e-4, 10));
  }
  TRY(ranges.finish());
  for (int i = 0; i < PlausibleCurves::count; ++i) {
    const CurveShape shape{.static_share = std::min(static_share.share(i), 0.9 * demand.value(i)),
                           .knee = knee.share(i),
                           .floor_voltage = floor_voltage.share(i),
                           .cap_fill = cap_fill.share(i),
                           .compute_demand = demand.value(i),
                           .compute_sensitivity = sensitivity.share(i)};
    tabulate(shape, busy.share(i), slowest_clock.share(i), knob, i, curves);
  }
  return curves;
}

template <Knob knob>
Result<const PlausibleCurves*> kept_curves() {
  static const Result<PlausibleCurves> curves = make_plausible_curves(knob);
  if (!curves) return Failure(curves.error());
  return &*curves;
}

}  // namespace

Result<const PlausibleCurves*> plausible_curves(Knob knob) {
  return knob == Knob::cap ? kept_curves<Knob::cap>() : kept_curves<Knob::clock>();
}

}  // namespace joulepod
