#include "operation/node/cap_history.hpp"

#include "base/formats/human.hpp"

namespace joulepod {
namespace {

/// Further periods are merged into the last one.
constexpr std::size_t most_capped_periods = 10;

std::string caps_of(const CappedPeriod& capped) {
  return capped.lowest == capped.highest ? format(capped.lowest)
                                         : format(capped.lowest) + " to " + format(capped.highest);
}

}  // namespace

void LostTime::change_rate(double new_rate, Duration uptime) {
  // The same rate leaves the journal as it is.
  if (new_rate == rate) return;
  total = by(uptime);
  at = uptime;
  rate = new_rate;
}

void track_cap(std::vector<CappedPeriod>& periods, std::optional<Power> cap,
               const std::string& reason, Instant now) {
  const auto is_open = [&] { return !periods.empty() && !periods.back().to; };
  if (is_open() && (!cap || periods.back().reason != reason)) {
    periods.back().to = now;
    if (now - periods.back().from < shortest_capped_period) periods.pop_back();
  }
  if (!cap) return;
  if (!is_open() && periods.size() < most_capped_periods) periods.push_back({.from = now});
  CappedPeriod& capped = periods.back();
  const bool is_young = now - capped.from < shortest_capped_period;
  capped.lowest = is_young ? *cap : std::min(capped.lowest, *cap);
  capped.highest = is_young ? *cap : std::max(capped.highest, *cap);
  capped.to.reset();
  capped.reason = reason;
}

std::string describe(const CappedPeriod& capped) {
  return fmt::format("the power budget capped its GPUs at {} from {} UTC {}, to keep {}",
                     caps_of(capped), format_time(capped.from),
                     capped.to ? "for " + format(*capped.to - capped.from) : "on", capped.reason);
}

const CappedPeriod* ongoing_cap(const std::vector<CappedPeriod>& periods, Instant now) {
  const bool lasts =
      !periods.empty() && !periods.back().to && now - periods.back().from >= shortest_capped_period;
  return lasts ? &periods.back() : nullptr;
}

std::optional<std::string> take_cap_notice(std::vector<CappedPeriod>& periods, const LostTime& lost,
                                           const Moment& now) {
  if (periods.empty()) return std::nullopt;
  CappedPeriod& capped = periods.back();
  if (ongoing_cap(periods, now.wall) != nullptr && !capped.start_notified) {
    capped.start_notified = true;
    return fmt::format(
        "the power budget has capped this job's GPUs at {} since {} UTC, to keep {}. It takes an "
        "estimated {} longer while that lasts",
        caps_of(capped), format_time(capped.from), capped.reason,
        format_share(lost.rate / (1 - lost.rate)));
  }
  if (!capped.to || capped.end_notified) return std::nullopt;
  capped.end_notified = true;
  return fmt::format(
      "the power budget's cap for {} ended {} UTC. Caps have cost this job an estimated {}",
      capped.reason, format_time(*capped.to), format(lost.by(now.uptime)));
}

}  // namespace joulepod
