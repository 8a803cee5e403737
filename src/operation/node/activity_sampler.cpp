#include "operation/node/activity_sampler.hpp"

#include <algorithm>

#include "operation/node/host_sensors.hpp"
#include "operation/node/logged_activity.hpp"

namespace joulepod {
namespace {

bool is_suspended(const std::string& gpu, std::span<const NodeJob> jobs) {
  return std::ranges::any_of(jobs,
                             [&](const NodeJob& job) { return job.suspended_for && job.has(gpu); });
}

}  // namespace

std::vector<HeldSample> sample_held_gpus(Hardware& hardware, const GpuSet& gpus,
                                         std::span<const NodeJob> jobs) {
  std::vector<HeldSample> samples;
  for (const auto& gpu : gpus.gpus) {
    const std::optional<GpuHold> hold = hold_on(gpu->identity().uuid, jobs);
    if (!hold) continue;
    GpuCounters counters = gpu->counters(GpmWindow::activity);
    // With no counters its activity is unknown, and the suspension is not held against its user.
    if (is_suspended(gpu->identity().uuid, jobs)) counters = {.power = counters.power};
    samples.push_back({.uuid = gpu->identity().uuid,
                       .held_since = hold->since,
                       .is_shared = hold->is_shared,
                       .counters = counters,
                       .envelope = GpuEnvelope::of(hardware.model_of(*gpu))});
  }
  return samples;
}

void ActivitySampler::follow(std::vector<NodeJob> jobs) {
  jobs_ = std::move(jobs);
  std::erase_if(jobs_, [](const NodeJob& job) { return !job.has_gpus(); });
  has_clock_to_lift_ = false;
  if (jobs_.empty()) latest_.clear();
}

std::optional<Duration> ActivitySampler::next_sample() const {
  if (!config_.enabled || jobs_.empty()) return std::nullopt;
  Duration interval = config_.interval;
  for (const NodeJob& job : jobs_) {
    interval = std::min(interval, config_.sample_interval(sampled_at_ - job.start_uptime));
    if (!job.waste.lowered_clocks.empty()) interval = shortest_sample_interval;
  }
  return sampled_at_ + interval;
}

/// The counters come from the adapters' firmware, so they are read at most once a second.
std::optional<Bandwidth> ActivitySampler::network_rate(Duration now) {
  const Duration span = now - network_read_at_;
  if (span < units::s) return network_rate_;
  const std::optional<Bytes> traffic = read_infiniband_traffic(local_.config.meter);
  const bool is_comparable = network_traffic_ && traffic >= network_traffic_ &&
                             span <= 3 * std::max(config_.interval, units::s);
  network_rate_ =
      is_comparable ? std::optional((traffic.value() - *network_traffic_) / span) : std::nullopt;
  network_traffic_ = traffic;
  network_read_at_ = now;
  return network_rate_;
}

Result<void> ActivitySampler::sample_if_due() {
  const std::optional<Duration> due = next_sample();
  if (!due || uptime() < *due) return {};
  const Moment now = local_.hardware.now();
  sampled_at_ = now.uptime;
  latest_.clear();
  const auto gpus = local_.hardware.gpus();
  if (gpus) latest_ = sample_held_gpus(local_.hardware, **gpus, jobs_);
  const SampleRound round{.uptime = now.uptime,
                          .reach = std::max(3 * config_.sample_interval(units::day), 2 * units::s),
                          .gpus = latest_,
                          .network = [&] { return network_rate(now.uptime); }};
  return local_.storage.edit_activity([&](ActivityLog& log) {
    if (log.boot_id != now.boot_id) log = {.boot_id = now.boot_id};
    if (gpus) log.simulated = (*gpus)->simulated;
    log_samples(log, round, config_.thresholds);
    for (const NodeJob& job : jobs_) {
      for (const std::string& gpu : job.waste.lowered_clocks) {
        if (current_activity(gpu, jobs_, log, now.uptime).activity != Activity::idle)
          has_clock_to_lift_ = true;
      }
    }
  });
}

}  // namespace joulepod
