#include "planning/serving/operation.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/roots.hpp"

namespace joulepod {
namespace {

WorkTime paced(const WorkTime& time, const ServingPace& pace) {
  return {time.compute / pace.compute.speed, time.memory / pace.memory.speed, time.waiting};
}

Power mean_gpu_power(const WorkTime& time, const ServingPace& pace) {
  return (time.compute * pace.compute.power + time.memory * pace.memory.power +
          time.waiting * pace.waiting) /
         time.total();
}

}  // namespace

ServingPace::ServingPace(const GpuSpec& gpu, const Throttle& throttle)
    : compute(gpu.curve.operate(Work::compute_bound, throttle)),
      memory(gpu.curve.operate(Work::memory_bound, throttle)),
      waiting(std::min(gpu.communication_share * gpu.curve.limit, memory.power)),
      idle(gpu.idle_power) {}

Operation operate(const Replica& replica, double batch, const ServingPace& pace) {
  const int output_len = replica.inference().output_len;
  const double later_tokens = output_len - 1;
  const WorkTime pass = later_tokens > 0 ? paced(replica.decode(batch), pace) : WorkTime{};
  Operation state{.batch = batch,
                  .prefill = paced(replica.prefill(batch), pace),
                  .decode = later_tokens / batch * pass};
  const Duration prefill = state.prefill.total();
  // A request never waits for itself.
  const double others = 1 - 1 / batch;
  const double prefill_load = others * (prefill / state.request_time());
  state.first_token = paced(replica.prefill(1), pace).total() + others * pass.total() +
                      prefill * prefill_load / (2 * (1 - prefill_load));
  if (later_tokens > 0) state.per_token = pass.total() + (batch - 1) * prefill / later_tokens;
  state.step = batch * state.request_time() / output_len;
  state.gpu_power = mean_gpu_power(state.prefill + state.decode, pace);
  return state;
}

Operation operate_at_rate(const Replica& replica, double requests_per_s, int largest_batch,
                          const ServingPace& pace) {
  Operation state = operate(replica, 1, pace);
  if (const double busy = requests_per_s / state.requests_per_s(); busy <= 1) {
    state.gpu_power = busy * state.gpu_power + (1 - busy) * pace.idle;
    return state;
  }
  const auto spare_rate = [&](double batch) {
    return operate(replica, batch, pace).requests_per_s() - requests_per_s;
  };
  return operate(replica, find_root(spare_rate, {1, static_cast<double>(largest_batch)}), pace);
}

Power power_beside_gpu(const Cluster& cluster) {
  return cluster.system.host_power / cluster.system.gpus_per_node + cluster.network_power_per_gpu();
}

}  // namespace joulepod
