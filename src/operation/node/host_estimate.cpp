#include "operation/node/host_estimate.hpp"

namespace joulepod {
namespace {

constexpr Duration longest_sensor_lag = units::min;
/// Readings this close together are kept as one span, so that the journal stays small.
constexpr Duration span_length = 10 * units::s;

}  // namespace

void HostEstimate::add_gpu_power(Power total, Duration uptime) {
  const auto slot = [](Duration time) { return floor_to({time}, span_length); };
  if (recent.empty() || slot(recent.back().at) != slot(uptime))
    recent.push_back({.lowest = total, .highest = total});
  GpuPowerSpan& span = recent.back();
  span.at = uptime;
  span.lowest = std::min(span.lowest, total);
  span.highest = std::max(span.highest, total);
  // Keep one span from before the lag window, since it gives the power at the window's start.
  while (recent.size() > 1 && recent[1].at <= uptime - longest_sensor_lag)
    recent.erase(recent.begin());
}

void HostEstimate::add_node_power(Power reading) {
  if (recent.empty()) return;
  const Power least = reading - std::ranges::max(recent, {}, &GpuPowerSpan::highest).highest;
  const Power most = reading - std::ranges::min(recent, {}, &GpuPowerSpan::lowest).lowest;
  const Power estimate = std::clamp(power.value_or(least), least, most);
  // A reading below the GPUs' own cannot be of the whole node.
  power = estimate > Power{} ? std::optional(estimate) : std::nullopt;
}

}  // namespace joulepod
