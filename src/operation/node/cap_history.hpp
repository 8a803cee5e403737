#pragma once

#include "base/formats/record.hpp"
#include "base/os/clock.hpp"

// What a power budget has done to one job on one node.

namespace joulepod {

/// A new job runs under its idle GPUs' budget caps until the server's next decision. Periods that
/// short are not reported.
inline constexpr Duration shortest_capped_period = 5 * units::s;

/// A time in which a budget cap held a job below what it would have had.
struct CappedPeriod {
  Instant from;
  /// Empty while it lasts.
  std::optional<Instant> to;
  Power lowest;
  Power highest;
  std::string reason;
  /// Whether the job's user has been notified of its start, and of its end.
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

/// `cap` is what a budget cap holds the job at now, and empty if none does.
void track_cap(std::vector<CappedPeriod>& periods, std::optional<Power> cap,
               const std::string& reason, Instant now);
/// For the job's receipt.
std::string describe(const CappedPeriod& capped);

/// The period that is still open, if it is long enough to report. Null otherwise.
const CappedPeriod* ongoing_cap(const std::vector<CappedPeriod>& periods, Instant now);
/// The next notice for the job's user, if there is one. It is marked as sent.
std::optional<std::string> take_cap_notice(std::vector<CappedPeriod>& periods, const LostTime& lost,
                                           const Moment& now);

}  // namespace joulepod
