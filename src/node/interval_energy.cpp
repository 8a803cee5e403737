#include "node/interval_energy.hpp"

namespace joulepod {
namespace {

/// Samples of power say little about a job between them if they are further apart than this. A
/// hook's two samples, both taken while the GPU idles, say nothing at all.
Duration longest_gap(bool busy) { return busy ? 90 * units::s : 65 * units::min; }

/// No CPU package draws this much, so a shorter interval than its range allows wraps at most once.
constexpr Power most_for_one_package = 600 * units::W;
/// Assumed: the part of the catalogue's host power that CPUs and memory stand for.
constexpr double rapl_share_of_host = 0.25;

std::optional<Energy> rapl_energy(const HostReading& before, const HostReading& now,
                                  Duration span) {
  if (now.rapl.empty() || now.rapl.size() != before.rapl.size()) return std::nullopt;
  Energy total;
  for (std::size_t i = 0; i < now.rapl.size(); ++i) {
    if (span * most_for_one_package > now.rapl[i].range) return std::nullopt;
    const Energy step = now.rapl[i].value - before.rapl[i].value;
    total += step < Energy{} ? step + now.rapl[i].range : step;
  }
  return total;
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

GpuEnergy gpu_energy(const GpuMark& before, const GpuSample* now, Interval interval) {
  if (now == nullptr) return {};
  const GpuMark& after = now->mark;
  GpuEnergy used;
  if (before.throttled && after.throttled >= before.throttled) {
    used.throttled = std::min(*after.throttled - *before.throttled, interval.length);
  }
  if (before.energy_mj && after.energy_mj >= before.energy_mj) {
    return {*after.energy_mj - *before.energy_mj, Method::counter, used.throttled};
  }
  const bool was_reset = before.energy_mj && after.energy_mj;
  if (!was_reset && before.power && after.power && interval.length <= longest_gap(interval.busy)) {
    return {to_mj((*before.power + *after.power) / 2 * interval.length), Method::integrated,
            used.throttled};
  }
  const Power usual = interval.busy ? usual_job_power(now->model.curve) : now->model.idle_power;
  // What a counter has gathered since its reset is the least that was used.
  return {std::max(to_mj(usual * interval.length), was_reset ? *after.energy_mj : 0),
          Method::estimated, used.throttled};
}

HostEnergy host_energy(const MeterState& before, const Sample& now, std::int64_t gpu_mj,
                       Interval interval, const MeterConfig& config) {
  const std::optional<Power> then = before.host.node_power;
  if (then && now.now.uptime - before.host_read_at <= longest_gap(interval.busy)) {
    const Power mean = (*then + now.host.node_power.value_or(*then)) / 2;
    const std::int64_t rest = to_mj(mean * interval.length) - gpu_mj;
    // A reading below the GPUs' own is of something less than the node, or lags a change of load.
    if (rest >= 0) return {rest, rest, before.host.method};
  }
  const std::optional<Power> usual = usual_host_power(now, config);
  if (const auto cpus = rapl_energy(before.host, now.host, interval.length)) {
    const Energy rest = usual.value_or(Power{}) * (1 - rapl_share_of_host) * interval.length;
    return {to_mj(*cpus) + to_mj(rest), to_mj(*cpus), Method::rapl};
  }
  return usual ? HostEnergy{to_mj(*usual * interval.length), 0, Method::estimated} : HostEnergy{};
}

}  // namespace joulepod
