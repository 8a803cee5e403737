#include "operation/governor/node_governor.hpp"

#include <algorithm>

#include "operation/governor/knobs.hpp"
#include "operation/node/steering.hpp"

namespace joulepod {

void NodeGovernor::follow(const NodeReport& report) {
  std::erase_if(jobs_, [&](const auto& entry) {
    return std::ranges::none_of(report.jobs,
                                [&](const NodeJob& job) { return job.stay.key() == entry.first; });
  });
  for (const NodeJob& job : report.jobs) {
    if (!sources_.is_own(job) || !has_examined(report, job)) continue;
    if (std::optional<GovernableJob> seen = as_governable(report, job, config_)) {
      take_up(report, std::move(*seen));
      continue;
    }
    jobs_.erase(job.stay.key());
    if (job.steering || !job.not_governed.empty()) to_release_.push_back(job.id());
  }
}

void NodeGovernor::take_up(const NodeReport& report, GovernableJob seen) {
  const std::string key = seen.job.stay.key();
  const std::vector<Gpu*> gpus = gpus_of(seen.job);
  if (gpus.empty()) return;
  const auto count = static_cast<double>(gpus.size());
  const auto all = static_cast<double>(hardware_.gpus().value()->gpus.size());
  const std::optional<Power> host =
      report.host_power ? std::optional(*report.host_power * count / all) : std::nullopt;
  const auto known = jobs_.find(key);
  if (known != jobs_.end() && known->second.seen().profile == seen.profile &&
      known->second.seen().max_slowdown == seen.max_slowdown)
    return known->second.update(std::move(seen), host);
  const GovernorTerms terms{
      .max_slowdown = seen.max_slowdown,
      .searches = seen.profile.is_auto(),
      .knobs = knobs_of(seen.gpus, gpus.front()->abilities()),
      .period = config_.period,
      .lag = seen.wide_job ? lag_of_plans(config_.period) : 0,
      .counter_bias = config_.counter_bias.value_or(governor_constants().bias)};
  const Power host_power =
      host ? *host : count * assumed_host_power(seen.gpus.front()).value_or(Power{});
  jobs_.insert_or_assign(
      key, GovernedJob(std::move(seen), terms, host_power, static_cast<bool>(sources_.plans)));
}

/// Empty unless all can be reached.
std::vector<Gpu*> NodeGovernor::gpus_of(const NodeJob& job) {
  std::vector<Gpu*> gpus;
  const auto set = hardware_.gpus();
  if (!set) return gpus;
  for (const auto& gpu : (*set)->gpus) {
    if (job.has(gpu->identity().uuid)) gpus.push_back(gpu.get());
  }
  const auto is_found = [&](const Claim& claim) {
    return std::ranges::any_of(gpus, [&](Gpu* gpu) { return gpu->identity().uuid == claim.gpu; });
  };
  return std::ranges::all_of(job.claims, is_found) ? gpus : std::vector<Gpu*>{};
}

std::optional<Duration> NodeGovernor::next_due() const {
  if (!to_release_.empty()) return Duration{};
  std::optional<Duration> due;
  for (const auto& [key, job] : jobs_) due = std::min(job.next_due(), due.value_or(job.next_due()));
  return due;
}

bool NodeGovernor::act_if_due() {
  std::vector<std::string> switching;
  for (auto& [key, job] : jobs_) {
    const Moment now = hardware_.now();
    if (now.uptime < job.next_due()) continue;
    const NodeJob& seen = job.seen().job;
    if (!job.sample(gpus_of(seen), sources_.progress(seen), now)) continue;
    job.choose_period(sources_.plans ? sources_.plans() : std::vector<JobPlan>{}, now);
    switching.push_back(key);
  }
  if (switching.empty() && to_release_.empty()) return false;
  const auto report = node_.update({}, [&](NodeView& view) {
    for (const std::string& id : to_release_) {
      if (NodeJob* job = view.state.live_job(id)) stop_steering(view.state, *job, "");
    }
    for (const std::string& key : switching) jobs_.at(key).write_to(view.state);
    return Result<void>{};
  });
  to_release_.clear();
  const Moment now = hardware_.now();
  for (const std::string& key : switching) jobs_.at(key).begin_period(now, report.has_value());
  if (report) follow(*report);
  return true;
}

std::vector<JobPlan> NodeGovernor::plan_offers() const {
  std::vector<JobPlan> offers;
  for (const auto& [key, job] : jobs_) {
    if (std::optional<JobPlan> offer = job.offer()) offers.push_back(std::move(*offer));
  }
  return offers;
}

}  // namespace joulepod
