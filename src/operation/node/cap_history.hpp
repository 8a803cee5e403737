#pragma once

#include "base/formats/record.hpp"
#include "base/os/clock.hpp"

// What a power budget has done to one job on one node.

namespace joulepod {

/// A job starts under its idle GPUs' ceiling until the next decision, which is not worth a word.
inline constexpr Duration shortest_capped_period = 5 * units::s;

/// A time in which a ceiling held a job below what it would have had.
struct CappedPeriod {
  Instant from;
  /// Empty while it lasts.
  std::optional<Instant> to;
  Power lowest;
  Power highest;
  std::string reason;
  /// Whether the job's user has been told of its start, and of its end.
  bool start_notified = false;
  bool end_notified = false;
};

void fields(auto& field, Like<CappedPeriod> auto& capped) {
  field("from", capped.from);
  field("to", capped.to);
  field("lowest_w", capped.lowest);
  field("highest_w", capped.highest);
  field("reason", capped.reason);
  field("start_told", capped.start_notified);
  field("end_told", capped.end_notified);
}

/// The running time that caps have cost a job, estimated by the power-speed curve.
struct LostTime {
  /// Up to `at`, which is the node's uptime.
  Duration total;
  Duration at;
  /// The share of each second that is lost from then on.
  double rate = 0;

  [[nodiscard]] Duration by(Duration uptime) const { return total + rate * (uptime - at); }
  void change_rate(double new_rate, Duration uptime);
};

void fields(auto& field, Like<LostTime> auto& lost) {
  field("total_s", lost.total);
  field("at_s", lost.at);
  field("rate", lost.rate);
}

/// `cap` is what a ceiling holds the job at now, and empty if none does.
void track_cap(std::vector<CappedPeriod>& periods, std::optional<Power> cap,
               const std::string& reason, Instant now);
/// For the job's receipt.
std::string describe(const CappedPeriod& capped);

/// The spell that goes on, if it is long enough to mention. Null otherwise.
const CappedPeriod* ongoing_cap(const std::vector<CappedPeriod>& periods, Instant now);
/// What the job's user has not been told yet, which from here on counts as told.
std::optional<std::string> take_cap_notice(std::vector<CappedPeriod>& periods, const LostTime& lost,
                                           const Moment& now);

}  // namespace joulepod
