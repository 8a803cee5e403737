#include "operation/budget/node_reader.hpp"

namespace joulepod {
namespace {

/// A measured host is rounded up to this, so that its noise moves no cap.
constexpr Power host_step = 100 * units::W;
/// A report outside these is not a GPU's, and would make a ladder of any length.
constexpr Power least_gpu_limit = 10 * units::W;
constexpr Power greatest_gpu_limit = 5 * units::kW;

bool can_be_capped(const ReportedGpu& gpu) {
  // A clock lock or a native profile that is refused leaves the limit as good as ever.
  const bool takes_limits =
      !gpu.error || (gpu.applied.limit && gpu.applied.limit == gpu.wanted.limit);
  return takes_limits && gpu.range && gpu.demand && gpu.range->lowest >= least_gpu_limit &&
         gpu.range->lowest <= std::min(*gpu.demand, gpu.range->factory) &&
         std::max(*gpu.demand, gpu.range->factory) <= greatest_gpu_limit;
}

}  // namespace

const GpuModel& NodeReader::model_for(const ReportedGpu& gpu) {
  const PowerRange range = gpu.range.value_or(PowerRange{});
  const std::tuple key{gpu.identity.name, range.lowest, range.factory};
  auto found = models_.find(key);
  if (found == models_.end())
    found = models_.emplace(key, model_of(catalog_, gpu.identity.name, {gpu.range})).first;
  return found->second;
}

const SpeedLadder& NodeReader::ladder_for(const ReportedGpu& gpu) {
  const GpuModel& model = model_for(gpu);
  const Work work = gpu.work;
  const Throttle held{gpu.demand,
                      gpu.wanted.clock ? std::optional(gpu.wanted.clock->high) : std::nullopt};
  PowerCurve curve = model.curve;
  curve.limit = std::max(curve.limit, *held.cap);
  return ladders_.try_emplace({&model, work, *held.cap, held.clock}, curve, work, held)
      .first->second;
}

/// Of jobs that share a board, the first names it and the most demanding sets its terms.
void NodeReader::add_job_terms(const AgentReport& report, const ReportedGpu& status,
                               BudgetGpu& gpu) const {
  for (const ReportedJob& job : report.jobs) {
    if (is_nested(job.kind) || !job.has(status.identity.uuid)) continue;
    if (gpu.job.empty()) gpu.job = job.id();
    if (std::ranges::count(config_.protected_partitions, job.stay.owner.partition) > 0)
      gpu.terms.is_protected = true;
    const std::optional<double> slowdown_limit =
        job.max_slowdown ? std::max(*job.max_slowdown, config_.least_slowdown)
                         : config_.max_slowdown;
    if (slowdown_limit)
      gpu.terms.max_slowdown =
          std::min(*slowdown_limit, gpu.terms.max_slowdown.value_or(*slowdown_limit));
  }
}

ReportedCaps NodeReader::read(const AgentReport& report) {
  ReportedCaps caps{report.policy.budget_caps, {}, {}, !report.failures.empty()};
  for (const ReportedGpu& status : report.gpus) {
    const GpuModel& model = model_for(status);
    const Power highest =
        std::max({status.applied.limit, status.baseline.limit,
                  status.range ? std::optional(status.range->highest) : std::nullopt})
            .value_or(model.curve.limit);
    BudgetGpu& gpu =
        caps.gpus.emplace_back(BudgetGpu{status.identity.uuid, status.applied.limit, highest, {1}});
    if (can_be_capped(status) && !report.observing && !report.budget_lifted)
      gpu.terms.ladder = &ladder_for(status);
    add_job_terms(report, status, gpu);
    if (model.host_power) caps.host = caps.host.value_or(Power{}) + *model.host_power;
  }
  if (report.host_power > caps.host)
    caps.host = std::ceil(*report.host_power / host_step) * host_step;
  // That figure is for the hosts of GPUs. A node with none counts as what it says itself.
  if (config_.host_power && !report.gpus.empty()) caps.host = config_.host_power;
  return caps;
}

}  // namespace joulepod
