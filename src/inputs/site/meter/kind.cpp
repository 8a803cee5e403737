// Whether values in kWh are each interval's energy or a register's readings. Taking one for the
// other is wrong by orders of magnitude, so a doubt is an error.

#include <algorithm>
#include <cmath>

#include "base/core/statistics.hpp"
#include "base/core/text.hpp"
#include "inputs/site/meter/channel.hpp"

namespace joulepod {
namespace {

/// With this many changes, the values outweigh a name that says otherwise.
constexpr std::size_t convincing_changes = 48;

struct ValueChanges {
  std::size_t rises = 0;
  std::size_t repeats = 0;
  /// Falls to what a register would count in a step or so.
  std::size_t restarts = 0;
  std::size_t other_falls = 0;
};

ValueChanges changes_in(const MeterChannel& channel) {
  ValueChanges changes;
  std::vector<double> rises;
  std::vector<std::pair<double, double>> falls;
  std::optional<double> last;
  for (const MeterSample& sample : channel.samples) {
    // Loggers write 0 when a meter does not answer.
    if (!(sample.value > 0)) continue;
    if (last && sample.value > *last) rises.push_back(sample.value - *last);
    if (last && sample.value < *last) falls.emplace_back(*last, sample.value);
    if (last == sample.value) ++changes.repeats;
    last = sample.value;
  }
  changes.rises = rises.size();
  const double usual_rise = rises.empty() ? 0 : median(rises);
  for (const auto& [from, to] : falls) {
    const bool restarts = to < from / 2 && to <= 3 * usual_rise;
    ++(restarts ? changes.restarts : changes.other_falls);
  }
  return changes;
}

std::optional<MeterKind> kind_by_changes(const ValueChanges& changes) {
  // Energy by interval falls about as often as it rises. A register may restart every day.
  const std::size_t falls = changes.restarts + changes.other_falls;
  if (changes.rises >= 8 && 5 * falls <= changes.rises &&
      changes.other_falls <= 1 + changes.rises / 20)
    return MeterKind::rising_register;
  const bool mostly_steady = changes.repeats > changes.rises + falls;
  if (3 * falls >= changes.rises && (falls >= 3 || (falls > 0 && mostly_steady)))
    return MeterKind::interval_energy;
  return std::nullopt;
}

/// Empty if its values and its name both leave it open, or contradict each other.
std::optional<MeterKind> kind_of_channel(const MeterChannel& channel) {
  const ValueChanges changes = changes_in(channel);
  const std::optional<MeterKind> shown = kind_by_changes(changes);
  const std::size_t falls = changes.restarts + changes.other_falls;
  if (shown) {
    const bool agrees = channel.named_kind.value_or(*shown) == *shown;
    return agrees || changes.rises + falls >= convincing_changes ? shown : std::nullopt;
  }
  // Many a register is headed "Consumption".
  const bool only_rises = changes.rises >= 2 && changes.other_falls == 0;
  if (channel.named_kind == MeterKind::interval_energy && only_rises) return std::nullopt;
  return channel.named_kind;
}

Result<MeterKind> users_kind(const MeterChannel& channel, MeterKind kind, Warnings& warnings) {
  if (channel.unit.is_power != (kind == MeterKind::power)) {
    return bad_input(
        "{}: {} is in a unit of {}, so it cannot be --kind {}; check --kind and --unit",
        channel.place, quote(channel.name), channel.unit.is_power ? "power" : "energy",
        name_in(meter_kind_names, kind));
  }
  if (kind == MeterKind::power) return kind;
  const MeterKind shown = kind_by_changes(changes_in(channel)).value_or(kind);
  if (shown != kind) {
    warnings.push_back(fmt::format("{}: the values of {} look like --kind {}; check --kind",
                                   channel.place, quote(channel.name),
                                   name_in(meter_kind_names, shown)));
  }
  return kind;
}

}  // namespace

Result<MeterKind> settle_meter_kind(std::span<const MeterChannel> channels,
                                    const MeterOptions& options, Warnings& warnings) {
  const MeterChannel& first = channels.front();
  std::optional<MeterKind> settled;
  for (const MeterChannel& channel : channels) {
    std::optional<MeterKind> kind = MeterKind::power;
    if (options.kind) {
      kind = TRY(users_kind(channel, *options.kind, warnings));
    } else if (!channel.unit.is_power) {
      kind = kind_of_channel(channel);
    }
    if (channel.unit.is_power != first.unit.is_power || (kind && settled && kind != settled)) {
      return bad_input(
          "{}: {} and {} hold different kinds of value; choose one kind with --columns or --kind",
          channel.place, quote(first.name), quote(channel.name));
    }
    if (kind) settled = kind;
  }
  if (settled) return *settled;
  return bad_input(
      "{}: the values of {} may be each interval's energy or the readings of a rising register; "
      "add --kind interval or --kind register",
      first.place, quote(first.name));
}

}  // namespace joulepod
