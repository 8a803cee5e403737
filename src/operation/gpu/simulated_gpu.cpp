#include "operation/gpu/simulated_gpu.hpp"

#include <algorithm>
#include <random>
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

  GpuCounters counters(std::optional<GpmWindow> /*window*/) override {
    return advanced().counters();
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
  SimulatedBoard board;
  board.curve = spec.curve;
  board.idle_power = spec.idle_power;
  board.native = spec.generation.starts_with("blackwell");
  board.has_gpm = spec.generation != "ampere";
  board.limit = spec.curve.limit;
  return board;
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
  if (recorded) return {.speed = 1, .power = recorded->power, .clock = recorded->clock};
  // NVIDIA does not publish what a native profile sets, so here it acts as its emulation does.
  Throttle throttle = throttle_for(emulation_of(enforced_profiles()), curve);
  throttle.cap = std::min(enforced_limit(), throttle.cap.value_or(limit));
  if (lock) throttle.clock = std::min(lock->high, throttle.clock.value_or(lock->high));
  if (hot_clock) throttle.clock = std::min(*hot_clock, throttle.clock.value_or(*hot_clock));
  if (!work && waiting == Waiting::empty) return {0, idle_power, curve.top_clock / 6};
  if (!work) {
    const Frequency clock = throttle.clock.value_or(curve.top_clock);
    const Power above_idle = waiting_power_share(waiting) * curve.limit * (clock / curve.top_clock);
    return {.speed = 0, .power = idle_power + above_idle, .clock = clock};
  }
  OperatingPoint busy = curve.operate(*work, throttle);
  busy.power = duty * busy.power + (1 - duty) * idle_power;
  return busy;
}

bool SimulatedBoard::capped() const {
  return work && curve.operate(*work, {enforced_limit()}).speed < 1;
}

Restraint SimulatedBoard::restraint() const {
  if (hot_clock) return Restraint::heat;
  return capped() || lock ? Restraint::limit : Restraint::none;
}

GpuCounters SimulatedBoard::counters() const {
  GpuCounters all = counters_of(*this, point());
  all.restraint = restraint();
  // Seeded by the time and the energy, so that a run can be repeated.
  std::minstd_rand random(static_cast<std::uint64_t>(advanced_to / units::s * 1e6 + energy_mj));
  std::uniform_real_distribution factor(1 - noise, 1 + noise);
  for (std::optional<double>* share :
       {&all.memory_utilisation, &all.sm, &all.tensor, &all.floating_point, &all.dram})
    *share = std::min(share->value() * factor(random), 1.0);
  all.power = all.power.value() * factor(random);
  if (has_gpm) return all;
  return {.utilisation = all.utilisation,
          .memory_utilisation = all.memory_utilisation,
          .processes = all.processes,
          .memory_used = all.memory_used,
          .sm_clock = all.sm_clock,
          .power = all.power,
          .restraint = all.restraint};
}

void SimulatedBoard::play(std::span<const LoadPhase> workload) {
  phases = workload;
  phase = 0;
  time_in_phase = {};
  if (!phases.empty()) set_load(phases.front().load);
}

void SimulatedBoard::advance(Duration now) {
  Duration left = now - advanced_to;
  advanced_to = now;
  while (left > Duration{}) {
    const bool ends_phase = !phases.empty() && time_in_phase + left >= phases[phase].length;
    const Duration span = ends_phase ? phases[phase].length - time_in_phase : left;
    const OperatingPoint running = point();
    energy_mj += running.power * span / units::J * 1000;
    progress += running.speed * span;
    if (capped()) throttled += duty * span;
    left -= span;
    time_in_phase += span;
    if (!ends_phase) return;
    phase = (phase + 1) % phases.size();
    time_in_phase = {};
    set_load(phases[phase].load);
  }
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
