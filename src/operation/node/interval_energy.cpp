#include "operation/node/interval_energy.hpp"

#include <algorithm>

namespace joulepod {
namespace {

/// Samples of power say little about a job between them if they are further apart than this. A
/// hook's two samples, both taken while the GPU idles, say nothing at all.
Duration longest_gap(bool busy) { return busy ? 90 * units::s : 65 * units::min; }

/// No CPU package draws this much, so a shorter interval than its range allows wraps at most once.
constexpr Power most_for_one_package = 600 * units::W;
/// Assumed: the same as `cpus_share_of_gpu_host`, for a node with no GPU.
constexpr double cpus_share_of_cpu_host = 0.7;

/// The clock is read before the counters, and the agent waits this long for a driver that stalls.
constexpr Duration longest_driver_stall = units::min;

struct CounterStep {
  /// Empty if it is not known, or cannot be true.
  std::optional<Energy> energy;
  std::optional<ReadingFault> fault;
};

CounterStep rapl_step(const HostReading& before, const HostReading& now, Duration span,
                      Duration lag) {
  if (now.rapl.empty() || now.rapl.size() != before.rapl.size()) return {};
  const GpuRating package{.limit = most_for_one_package};
  Energy total;
  for (std::size_t i = 0; i < now.rapl.size(); ++i) {
    if (span * most_for_one_package > now.rapl[i].range) return {};
    Energy step = now.rapl[i].value - before.rapl[i].value;
    if (step < Energy{}) step += now.rapl[i].range;
    // A reset looks like a wrap with far too much energy.
    if (!is_possible_step(step, span + lag, package)) return {.fault = ReadingFault::cpu_counter};
    total += step;
  }
  if (stands_still(total, span, lag)) return {.fault = ReadingFault::cpu_counter};
  return {.energy = total};
}

CounterStep gpu_counter_step(const GpuMark& before, const GpuSample& now, Duration length,
                             Duration lag) {
  if (!before.energy_mj || !now.mark.energy_mj) return {};
  if (now.hidden) return {.energy = Energy{}};
  if (now.mark.counter_stuck) return {.fault = ReadingFault::counter_stuck};
  const Energy step = from_mj(*now.mark.energy_mj - *before.energy_mj);
  // A counter that was hidden or late catches up in this step. One that was stuck gets no such
  // allowance, as another source has already covered that time.
  const Duration late = before.counter_stuck ? Duration{} : before.counter_age;
  auto fault = counter_fault(step, length + late, lag, now.model.rating);
  if (fault == ReadingFault::counter_jumped &&
      is_possible_step(step, length + late + longest_driver_stall, now.model.rating)) {
    fault.reset();
  }
  return fault ? CounterStep{.fault = fault} : CounterStep{.energy = step};
}

std::optional<Power> mean_power(const GpuMark& before, const GpuSample& now, Interval interval) {
  if (!before.power || !now.mark.power || interval.length > longest_gap(interval.busy))
    return std::nullopt;
  return (*before.power + *now.mark.power) / 2;
}

std::optional<KnownEnergy> estimated_energy(const GpuRating& rating, Interval interval) {
  if (!rating.busy) return std::nullopt;
  const Power usual = interval.busy ? *rating.busy : rating.idle;
  return KnownEnergy{.energy = usual * interval.length, .method = Method::estimated};
}

void note_counter_age(GpuSample& gpu, const GpuMark& before, Duration length, Duration lag) {
  if (!gpu.mark.energy_mj || gpu.mark.energy_mj != before.energy_mj) return;
  gpu.mark.counter_age = before.counter_age + length;
  if (!gpu.hidden) gpu.mark.counter_stuck = stands_still({}, gpu.mark.counter_age, lag);
}

std::optional<Power> usual_host_power(const Sample& sample, const MeterConfig& config) {
  if (config.host_power || sample.gpus.empty()) return config.host_power;
  Power total;
  for (const GpuSample& gpu : sample.gpus) {
    if (!gpu.model.host_power) return std::nullopt;
    total += *gpu.model.host_power;
  }
  return total;
}

}  // namespace

Sample checked_sample(Sample sample, const MeterState& before, const MeterConfig& config) {
  const bool same_boot = before.read_at && before.read_at->boot_id == sample.now.boot_id;
  Power most_for_gpus;
  for (GpuSample& gpu : sample.gpus) {
    most_for_gpus += most_power(gpu.model.rating);
    gpu.power_left_out = gpu.mark.power && !is_possible_power(*gpu.mark.power, gpu.model.rating);
    if (gpu.power_left_out) gpu.mark.power.reset();
    if (const auto mark = before.gpus.find(gpu.uuid); same_boot && mark != before.gpus.end()) {
      const Duration length = std::max(sample.now.uptime - before.read_at->uptime, Duration{});
      note_counter_age(gpu, mark->second, length, config.counter_lag);
    }
  }
  // With no driver, the node may have GPUs that are not seen.
  if (sample.gpus.empty()) most_for_gpus = most_for_unseen_gpus();
  const std::optional<Power> node_power = sample.host.node_power;
  sample.node_power_left_out = node_power && *node_power > most_node_power(most_for_gpus);
  if (sample.node_power_left_out) sample.host.node_power.reset();
  return sample;
}

std::string fault_note(ReadingFault fault, Method used) {
  return fmt::format("{}, so that was left out; the method for that time is {}", describe(fault),
                     quote(name_in(method_names, used)));
}

GpuEnergy gpu_energy(const GpuMark& before, const GpuSample* now, Interval interval,
                     const MeterConfig& config) {
  if (now == nullptr) return {};
  const GpuMark& after = now->mark;
  const GpuRating& rating = now->model.rating;
  GpuEnergy used;
  if (before.throttled && after.throttled >= before.throttled) {
    used.throttled = std::min(*after.throttled - *before.throttled, interval.length);
  }
  CounterStep step = gpu_counter_step(before, *now, interval.length, config.counter_lag);
  const std::optional<Power> power =
      now->hidden && step.energy ? std::nullopt : mean_power(before, *now, interval);
  // The first step after a standstill may hold some of the time that has been counted.
  if (before.counter_stuck && power) step.energy.reset();

  auto known = best_gpu_energy(step.energy, power, interval.length, rating);
  if (!known) known = estimated_energy(rating, interval);
  used.fault = step.fault;
  if (!used.fault && !step.energy && now->power_left_out) used.fault = ReadingFault::power;
  if (!known) return used;
  if (!used.fault) used.fault = known->fault;
  used.method = known->method;
  used.mj = to_mj(known->energy);
  // What a counter has gathered since its reset is the least that was used.
  if (step.fault == ReadingFault::counter_fell && used.method == Method::estimated &&
      is_possible_step(from_mj(*after.energy_mj), interval.length, rating)) {
    used.mj = std::max(used.mj, *after.energy_mj);
  }
  return used;
}

std::optional<Duration> longest_host_gap(const HostReading& host) {
  if (host.node_power) return longest_gap(/*busy=*/true) * 2 / 3;
  if (host.rapl.empty()) return std::nullopt;
  // A counter must not wrap twice.
  const Energy least_range = std::ranges::min(host.rapl, {}, &RaplCounter::range).range;
  return std::max(0.5 * (least_range / most_for_one_package), units::s);
}

HostEnergy host_energy(const MeterState& before, const Sample& now, std::int64_t gpu_mj,
                       Interval interval, const MeterConfig& config) {
  std::optional<ReadingFault> fault;
  if (now.node_power_left_out) fault = ReadingFault::node_power;
  const std::optional<Power> then = before.host.node_power;
  if (then && now.now.uptime - before.host_read_at <= longest_gap(interval.busy)) {
    const Power mean = (*then + now.host.node_power.value_or(*then)) / 2;
    const std::int64_t rest = to_mj(mean * interval.length) - gpu_mj;
    // A reading below the GPUs' own cannot be of the whole node, or lags a change of load.
    if (rest >= 0)
      return {.mj = rest, .measured_mj = rest, .method = before.host.method, .fault = fault};
  }
  const std::optional<Power> usual = usual_host_power(now, config);
  const CounterStep cpus = rapl_step(before.host, now.host, interval.length, config.counter_lag);
  if (cpus.energy) {
    const double cpus_share = now.is_cpu_only ? cpus_share_of_cpu_host : cpus_share_of_gpu_host;
    const Energy rest = usual.value_or(Power{}) * (1 - cpus_share) * interval.length;
    return {.mj = to_mj(*cpus.energy) + to_mj(rest),
            .measured_mj = to_mj(*cpus.energy),
            .method = Method::rapl,
            .fault = fault};
  }
  if (!fault) fault = cpus.fault;
  if (!usual) return {.fault = fault};
  return {.mj = to_mj(*usual * interval.length), .method = Method::estimated, .fault = fault};
}

}  // namespace joulepod
