#include "operation/ledger/import/counter_series.hpp"

#include <algorithm>

namespace joulepod {
namespace {

/// In base units. DCGM's blanks are at least 2^31 - 16 for whole numbers, and 2^47 for others.
double most_for(LoggedCounter counter) {
  switch (counter) {
    case LoggedCounter::memory_used:
    case LoggedCounter::nvlink_sent:
    case LoggedCounter::nvlink_received:
    case LoggedCounter::pcie_sent:
    case LoggedCounter::pcie_received:
      return 1e13;
    case LoggedCounter::sm_clock:
      return 1e10;
    default:
      return 1.01;
  }
}

}  // namespace

void CounterSeries::add(const CounterName& name, Instant time, double value) {
  const double scaled = value * name.scale;
  if (scaled >= 0 && scaled <= most_for(name.counter))
    series_[name.counter].push_back({.time = time, .value = scaled});
}

void CounterSeries::append(const CounterSeries& more) {
  for (const auto& [counter, points] : more.series_)
    std::ranges::copy(points, std::back_inserter(series_[counter]));
}

void CounterSeries::sort() {
  for (auto& [counter, points] : series_) std::ranges::stable_sort(points, {}, &Point::time);
}

GpuCounters CounterSeries::within(Period step) const {
  const auto value = [&](LoggedCounter counter) -> std::optional<double> {
    const auto found = series_.find(counter);
    if (found == series_.end()) return std::nullopt;
    const auto after = std::ranges::upper_bound(found->second, step.end, {}, &Point::time);
    if (after == found->second.begin() || std::prev(after)->time <= step.begin) return std::nullopt;
    return std::prev(after)->value;
  };
  const auto both_ways = [&](LoggedCounter sent,
                             LoggedCounter received) -> std::optional<Bandwidth> {
    if (!value(sent) && !value(received)) return std::nullopt;
    return Bandwidth(value(sent).value_or(0) + value(received).value_or(0));
  };
  GpuCounters counters{
      .utilisation = value(LoggedCounter::utilisation),
      .memory_utilisation = value(LoggedCounter::memory_utilisation),
      .sm = value(LoggedCounter::sm),
      .tensor = value(LoggedCounter::tensor),
      .floating_point = std::max(
          {value(LoggedCounter::fp16), value(LoggedCounter::fp32), value(LoggedCounter::fp64)}),
      .dram = value(LoggedCounter::dram),
      .nvlink = both_ways(LoggedCounter::nvlink_sent, LoggedCounter::nvlink_received),
      .pcie = both_ways(LoggedCounter::pcie_sent, LoggedCounter::pcie_received)};
  if (!counters.utilisation) counters.utilisation = value(LoggedCounter::engine);
  if (const auto bytes = value(LoggedCounter::memory_used)) counters.memory_used = Bytes(*bytes);
  if (const auto hertz = value(LoggedCounter::sm_clock)) counters.sm_clock = Frequency(*hertz);
  return counters;
}

}  // namespace joulepod
