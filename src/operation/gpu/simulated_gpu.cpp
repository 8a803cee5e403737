#include "operation/gpu/simulated_gpu.hpp"

#include <algorithm>
#include <utility>

namespace joulepod {
namespace {

class SimulatedGpu final : public Gpu {
 public:
  SimulatedGpu(SimulatedBoard& board, GpuIdentity identity, std::function<Duration()> now)
      : board_(board),
        identity_(std::move(identity)),
        now_(std::move(now)),
        abilities_{.power = PowerRange{.lowest = board.curve.lowest_limit,
                                       .highest = board.curve.limit,
                                       .factory = board.curve.limit},
                   .top_clock = board.curve.top_clock,
                   .locks_clocks = true,
                   .native = board.offered(),
                   .persistent = true} {}

  [[nodiscard]] const GpuIdentity& identity() const override { return identity_; }
  const Abilities& abilities() override { return abilities_; }
  std::vector<MigSlice> slices() override { return {}; }

  Result<Controls> controls() override {
    Controls now{board_.limit, board_.enforced_limit()};
    now.clock = board_.point().clock;
    if (board_.native) {
      now.profiles = board_.requested.ids();
      now.enforced_profiles = board_.enforced_profiles();
    }
    return now;
  }

  GpuReading read() override {
    board_.advance(now_());
    GpuReading reading{.energy_mj = static_cast<std::int64_t>(board_.energy_mj),
                       .power = board_.point().power,
                       .throttled = board_.throttled};
    if (board_.capped()) reading.throttle_reasons = {ThrottleReason::power_cap};
    return reading;
  }

  Result<void> set_power_limit(Power limit) override {
    advanced().limit = limit;
    return {};
  }
  Result<void> set_profiles(const NativeIds& ids) override {
    advanced().requested = nvml::Mask::of(ids);
    return {};
  }
  Result<void> set_clock_lock(std::optional<ClockRange> range) override {
    advanced().lock = range;
    return {};
  }

 private:
  SimulatedBoard& advanced() {
    board_.advance(now_());
    return board_;
  }

  SimulatedBoard& board_;
  GpuIdentity identity_;
  std::function<Duration()> now_;
  Abilities abilities_;
};

}  // namespace

SimulatedBoard SimulatedBoard::of(const GpuSpec& spec) {
  return {.curve = spec.curve,
          .idle_power = spec.idle_power,
          .native = spec.generation.starts_with("blackwell"),
          .limit = spec.curve.limit};
}

std::vector<NativeProfile> SimulatedBoard::offered() const {
  if (!native) return {};
  // One operator's listing of a B200 with driver 595.71.05: id, priority, and conflicting ids.
  return {{0, 5, {1, 13}}, {1, 6, {0, 4, 5, 13}}, {4, 4, {1, 5, 13}},         {5, 3, {1, 4, 13}},
          {6, 2, {7, 13}}, {7, 1, {6, 13}},       {13, 0, {0, 1, 4, 5, 6, 7}}};
}

NativeIds SimulatedBoard::enforced_profiles() const {
  return native ? arbitrate_native(requested.ids(), offered()).kept : NativeIds{};
}

Power SimulatedBoard::enforced_limit() const {
  return std::min(limit, outside_limit.value_or(limit));
}

OperatingPoint SimulatedBoard::point() const {
  // NVIDIA does not publish what a native profile sets, so here it acts as its emulation does.
  Throttle throttle = throttle_for(emulation_of(enforced_profiles()), curve);
  throttle.cap = std::min(enforced_limit(), throttle.cap.value_or(limit));
  if (lock) throttle.clock = std::min(lock->high, throttle.clock.value_or(lock->high));
  if (!work) return {0, idle_power, curve.top_clock / 6};
  OperatingPoint busy = curve.operate(*work, throttle);
  busy.power = duty * busy.power + (1 - duty) * idle_power;
  return busy;
}

bool SimulatedBoard::capped() const {
  return work && curve.operate(*work, {enforced_limit()}).speed < 1;
}

void SimulatedBoard::advance(Duration now) {
  const Duration span = now - advanced_to;
  advanced_to = now;
  if (span <= Duration{}) return;
  const OperatingPoint running = point();
  energy_mj += running.power * span / units::J * 1000;
  progress += running.speed * span;
  if (capped()) throttled += duty * span;
}

void SimulatedBoard::reset() {
  limit = curve.limit;
  lock.reset();
  requested = {};
  energy_mj = 0;
  throttled = {};
}

std::unique_ptr<Gpu> simulated_gpu(SimulatedBoard& board, GpuIdentity identity,
                                   std::function<Duration()> now) {
  return std::make_unique<SimulatedGpu>(board, std::move(identity), std::move(now));
}

}  // namespace joulepod
