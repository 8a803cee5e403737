#include "model/workload/job_load.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "base/core/time.hpp"
#include "model/workload/memory.hpp"

namespace joulepod {
namespace {

Duration phase_total(const JobLoad& load) {
  Duration total;
  for (const Phase& phase : load.phases) total += phase.duration;
  return total;
}

/// A job with a known step time has no size to work it out from.
std::optional<Duration> checkpoint_pause(const Job& job, int gpus, const Cluster& cluster) {
  const auto* modelled = std::get_if<ModelledStep>(&job.step);
  if (!modelled || job.checkpoint_pause) return job.checkpoint_pause;
  const Bandwidth rate = std::min(cluster.storage_write, gpus * cluster.system.nic);
  return checkpoint_size(modelled->training) / rate;
}

Checkpoints checkpoints_of(const Job& job, int gpus, std::optional<Duration> pause) {
  if (!job.checkpoint_every) return {};
  Duration every = *job.checkpoint_every;
  if (job.checkpoint_at_best && job.reliability) {
    const Duration cost = pause.value_or(job.reliability->unknown_pause);
    every = std::min(every, best_checkpoint_interval(cost, gpus, *job.reliability));
  }
  return {every, pause.value_or(Duration{})};
}

/// How far the 10th and 90th percentiles of the time lost lie from its mean, by chance alone. The
/// count is Poisson, and each loss is about even from nothing to twice its mean.
Duration spread_of_count(double failures, Duration lost) {
  constexpr double deviations = 1.2816;
  // With fewer failures than this, nine runs in ten meet none, so the spread fades.
  constexpr double rare = 0.1;
  return deviations * std::sqrt(4 / (3 * failures)) * std::min(1.0, failures / rare) * lost;
}

Duration root_sum_of_squares(std::initializer_list<Duration> errors) {
  double sum = 0;
  for (const Duration error : errors) sum += std::pow(error / units::s, 2);
  return std::sqrt(sum) * units::s;
}

}  // namespace

Duration JobLoad::work() const {
  return phases[0].duration + phases[1].duration + phases[2].duration;
}

Duration JobLoad::duration() const {
  // Rounding error must not add a second to a whole number of them.
  return std::max(units::s, ceil_to(phase_total(*this) * (1 - 1e-12), units::s));
}

Power JobLoad::it_power(const Phase& phase) const {
  return gpus * phase.gpu_power + host_power + network_power;
}

Energy JobLoad::it_energy() const {
  Energy energy;
  for (const Phase& phase : phases) energy += it_power(phase) * phase.duration;
  return energy;
}

Power JobLoad::mean_power() const { return it_energy() / phase_total(*this); }

Power JobLoad::peak_power() const {
  return it_power(*std::ranges::max_element(phases, {}, &Phase::gpu_power));
}

double JobLoad::duty_cycle() const {
  return (phases[0].duration + phases[1].duration) / phase_total(*this);
}

LoadModel::LoadModel(const Job& job, int gpus, const Cluster& cluster)
    : gpus_(gpus),
      steps_(job.steps),
      checkpoint_steps_(job.checkpoint_steps),
      reliability_(job.reliability),
      failure_rate_(reliability_ ? gpus * (units::s / reliability_->gpu_mtbf) : 0),
      known_pause_(checkpoint_pause(job, gpus, cluster)),
      checkpoints_(checkpoints_of(job, gpus, known_pause_)),
      downtime_(checkpoints_, failure_rate_, reliability_.value_or(Reliability{}).restart_time),
      idle_power_(cluster.system.gpu.idle_power),
      communication_power_(cluster.system.gpu.communication_share * cluster.system.gpu.curve.limit),
      host_power_(cluster.system.host_power * gpus / cluster.system.gpus_per_node),
      network_power_(gpus * cluster.network_power_per_gpu()) {}

Checkpoints LoadModel::checkpoints_in(Duration work) const {
  if (!checkpoint_steps_) return checkpoints_;
  // Rounding must not add a checkpoint where the interval divides the steps.
  const double share = std::min(*checkpoint_steps_ / steps_, 1.0) * (1 + 1e-12);
  return {.every = share * work, .pause = checkpoints_.pause};
}

Downtime LoadModel::downtime_in(Duration work) const {
  if (!checkpoint_steps_) return downtime_.over(work);
  const Duration restart_time = reliability_.value_or(Reliability{}).restart_time;
  return DowntimeModel(checkpoints_in(work), failure_rate_, restart_time).over(work);
}

JobLoad LoadModel::load(const StepTime& step, const Pace& pace) const {
  StepTime paced = step;
  paced.matrix *= 1 / pace.compute.speed;
  paced.attention *= 1 / pace.compute.speed;
  paced.memory_bound *= 1 / pace.memory.speed;
  paced.optimizer *= 1 / pace.memory.speed;

  const double steps = steps_ * step.steps_factor;
  const Phase compute{"compute", steps * paced.compute_bound_time(), pace.compute.power};
  const Phase memory{"memory", steps * paced.memory_bound_time(), pace.memory.power};
  const Phase communication{"communication", steps * paced.waiting_time(),
                            std::min(communication_power_, pace.memory.power)};
  const Duration work = compute.duration + memory.duration + communication.duration;
  const Energy energy = compute.gpu_power * compute.duration + memory.gpu_power * memory.duration +
                        communication.gpu_power * communication.duration;
  const Downtime downtime = downtime_in(work);
  return {.gpus = gpus_,
          .phases = {{compute,
                      memory,
                      communication,
                      {"checkpoint", downtime.pauses, idle_power_},
                      {"lost work", downtime.lost_work, energy / work},
                      {"restart", downtime.restarts, idle_power_}}},
          .host_power = host_power_,
          .network_power = network_power_,
          .step = paced};
}

DurationRange LoadModel::range(const JobLoad& expected, double low, double high) const {
  const Duration mean = expected.duration();
  if (!reliability_) return {ceil_to(low * mean, units::s), ceil_to(high * mean, units::s)};

  const Reliability& usual = *reliability_;
  const Duration lost = expected.lost_to_failures();
  const auto change_at = [&](double rate, double restart) {
    const DowntimeModel other(checkpoints_in(expected.work()), rate * failure_rate_,
                              restart * usual.restart_time);
    return other.over(expected.work()).lost_to_failures() - lost;
  };
  const Duration by_chance = spread_of_count(failure_rate_ * mean, lost);
  const Duration longer = root_sum_of_squares({(high - 1) * mean, change_at(usual.rate_high, 1),
                                               change_at(1, usual.restart_high), by_chance});
  // No luck saves more than all of the time that failures lose.
  const Duration by_luck =
      std::min(lost, root_sum_of_squares({change_at(usual.rate_low, 1),
                                          change_at(1, usual.restart_low), by_chance}));
  const Duration shorter = root_sum_of_squares({(1 - low) * mean, by_luck});
  return {ceil_to(std::max(mean - shorter, low * (mean - lost)), units::s),
          ceil_to(mean + longer, units::s)};
}

std::optional<FailureOutlook> LoadModel::outlook(const JobLoad& expected) const {
  if (!reliability_) return std::nullopt;
  FailureOutlook found{.mtbf = reliability_->gpu_mtbf / gpus_,
                       .failures = failure_rate_ * expected.duration()};
  if (!known_pause_) return found;
  found.best_interval = best_checkpoint_interval(*known_pause_, gpus_, *reliability_);
  const DowntimeModel best({found.best_interval, *known_pause_}, failure_rate_,
                           reliability_->restart_time);
  found.saved_at_best = downtime_in(expected.work()).total() - best.over(expected.work()).total();
  return found;
}

LoadModel LoadModel::without_failures() const {
  LoadModel sound = *this;
  sound.reliability_.reset();
  sound.failure_rate_ = {};
  sound.downtime_ = DowntimeModel(checkpoints_, {}, {});
  return sound;
}

JobLoad job_load(const Job& job, const StepTime& step, int gpus, const Cluster& cluster,
                 const Pace& pace) {
  return LoadModel(job, gpus, cluster).without_failures().load(step, pace);
}

}  // namespace joulepod
