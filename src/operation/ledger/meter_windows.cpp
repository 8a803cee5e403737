#include "operation/ledger/meter_windows.hpp"

#include <algorithm>

namespace joulepod {
namespace {

/// Walks through one meter's readings.
class ReadingCursor {
 public:
  explicit ReadingCursor(const MeterRows& readings)
      : next_(readings.begin()), end_(readings.end()) {}

  /// The reading that has this time in it, or null. Times must not go back.
  const MeterRow* at(std::int64_t t_ms) {
    while (next_ != end_ && next_->end_ms <= t_ms) ++next_;
    return next_ != end_ && next_->start_ms <= t_ms ? &*next_ : nullptr;
  }
  /// After `at`: when a reading next starts or ends.
  [[nodiscard]] std::int64_t edge_after(std::int64_t t_ms) const {
    if (next_ == end_) return INT64_MAX;
    return next_->start_ms > t_ms ? next_->start_ms : next_->end_ms;
  }

 private:
  MeterRows::const_iterator next_;
  MeterRows::const_iterator end_;
};

/// A window ends with a reading of the coarser meter that reaches or passes a full hour. The rule
/// looks at nothing earlier, so an hour has the same PUE in every period that is asked for.
bool ends_window(const MeterRow* facility, const MeterRow* it, std::int64_t t_ms) {
  constexpr std::int64_t hour_ms = 3'600'000;
  const auto step_of = [](const MeterRow* reading) {
    return reading == nullptr ? 0 : std::max(reading->length_ms(), meter_bucket_ms);
  };
  const MeterRow* coarser = step_of(it) > step_of(facility) ? it : facility;
  return coarser != nullptr && coarser->end_ms == t_ms &&
         t_ms / hour_ms > coarser->start_ms / hour_ms;
}

}  // namespace

std::optional<double> MeterWindow::pue() const {
  if (!facility || !it || *it <= Energy{}) return std::nullopt;
  const double ratio = *facility / *it;
  // Equal readings can differ by the rounding of their parts.
  if (ratio < 1 - 1e-6 || ratio > highest_measured_pue) return std::nullopt;
  return ratio;
}

std::vector<MeterWindow> meter_windows(const MeterRows& facility, const MeterRows& it,
                                       Period period) {
  std::vector<MeterWindow> windows;
  ReadingCursor facility_cursor(facility);
  ReadingCursor it_cursor(it);
  const std::int64_t end_ms = to_ms(period.end);
  bool is_open = false;
  for (std::int64_t start_ms = to_ms(period.begin); start_ms < end_ms;) {
    const MeterRow* whole = facility_cursor.at(start_ms);
    const MeterRow* load = it_cursor.at(start_ms);
    const std::int64_t until_ms =
        std::min({end_ms, facility_cursor.edge_after(start_ms), it_cursor.edge_after(start_ms)});
    const bool is_read = whole != nullptr || load != nullptr;
    if (is_read) {
      const bool continues = is_open && windows.back().facility.has_value() == (whole != nullptr) &&
                             windows.back().it.has_value() == (load != nullptr);
      if (!continues) windows.push_back({.period = {.begin = instant_at_ms(start_ms)}});
      MeterWindow& window = windows.back();
      window.period.end = instant_at_ms(until_ms);
      const auto add = [&](const MeterRow* reading, std::optional<Energy>& sum) {
        if (reading != nullptr)
          sum = sum.value_or(Energy{}) + from_mj(reading->part(start_ms, until_ms).mj);
      };
      add(whole, window.facility);
      add(load, window.it);
    }
    is_open = is_read && !ends_window(whole, load, until_ms);
    start_ms = until_ms;
  }
  return windows;
}

Result<std::vector<MeterWindow>> hourly_meter_energy(LedgerStore& ledger, Period period) {
  std::vector<MeterWindow> windows;
  TRY(ledger.read([&](LedgerSnapshot& snapshot) -> Result<void> {
    windows = meter_windows(snapshot.meter_readings({.level = MeterLevel::facility}, period, {}),
                            snapshot.meter_readings({.level = MeterLevel::it}, period, {}), period);
    return {};
  }));
  std::erase_if(windows, [](const MeterWindow& window) { return !window.pue(); });
  return windows;
}

}  // namespace joulepod
