#pragma once

#include <algorithm>
#include <cmath>
#include <random>

#include "operation/gpu/gpu.hpp"
#include "sweeps/counter_sweeps.hpp"

namespace joulepod::test {

/// What a played GPU is given to do.
struct PlayedLoad {
  /// Null while it has nothing to do.
  const CounterSweep* sweep = nullptr;
  /// For a server: the share of its capacity at the baseline that requests ask for.
  std::optional<double> demand;
};

/// A GPU that plays a published sweep: its true speed and power at each setting, and its counter
/// with the bias and the scatter that were logged. The other knob acts as the setting that gave the
/// same clock or power.
class PlayedGpu final : public Gpu {
 public:
  /// The true sums so far. Work is in seconds at the baseline.
  struct Truth {
    Duration work;
    Duration busy;
    Energy used;
    /// What the same work would have taken at the baseline.
    Duration baseline_time;
    Energy baseline_energy;
  };

  PlayedGpu(const CounterSweep& like, std::uint32_t seed)
      : load{&like},
        host(0.4 * like.limit_watts * units::W),
        random_(seed),
        has_gpm_(like.gpu == "h100"),
        limit_(like.limit_watts * units::W) {
    const double lowest =
        like.knob == Knob::cap ? like.points.front().setting : 0.4 * like.limit_watts;
    abilities_ = {
        .power = PowerRange{.lowest = lowest * units::W, .highest = limit_, .factory = limit_},
        .top_clock = like.top_mhz * units::MHz,
        .locks_clocks = true};
  }

  PlayedLoad load;
  /// Its share of the host, as the published comparison assumes it.
  Power host;
  bool refuses_clocks = false;
  int writes = 0;

  [[nodiscard]] const Truth& truth() const { return truth_; }
  [[nodiscard]] Power limit() const { return limit_; }
  [[nodiscard]] const std::optional<ClockRange>& lock() const { return lock_; }
  [[nodiscard]] bool is_at_baseline() const {
    return !lock_ && limit_ == abilities_.power->factory;
  }

  void advance(Duration span) {
    const CounterPoint now = point();
    // The logs have a sample each 0.8 s. Their scatter is taken as independent.
    const auto wobble = [&](double scatter) {
      return 1 + scatter * std::sqrt(sample_gap / span) * normal_(random_);
    };
    metered_ += now.watts * units::W * span *
                (load.sweep == nullptr ? 1 : wobble(load.sweep->power_scatter));
    dram_time_ += now.dram * span * (load.sweep == nullptr ? 1 : wobble(load.sweep->dram_scatter));
    time_ += span;
    const Duration work = now.speed * span;
    const CounterPoint free = load.sweep == nullptr ? now : under_demand(load.sweep->points.back());
    const Duration at_baseline = load.sweep == nullptr ? span : work / free.speed;
    truth_.work += work;
    truth_.busy += (load.demand ? now.utilisation : 1) * span;
    truth_.used += (now.watts * units::W + host) * span;
    truth_.baseline_time += at_baseline;
    truth_.baseline_energy += (free.watts * units::W + host) * at_baseline;
  }

  [[nodiscard]] const GpuIdentity& identity() const override { return identity_; }
  const Abilities& abilities() override { return abilities_; }
  std::vector<MigSlice> slices() override { return {}; }
  Result<Controls> controls() override {
    return Controls{.limit = limit_, .enforced_limit = limit_};
  }
  GpuReading read() override {
    return {.energy_mj = std::llround(metered_ / units::J * 1000),
            .power = point().watts * units::W};
  }

  GpuCounters counters(std::optional<GpmWindow> window) override {
    const CounterPoint now = point();
    const auto percent = [](double share) {
      return std::round(100 * std::clamp(share, 0.0, 1.0)) / 100;
    };
    const double scatter = load.sweep == nullptr ? 0 : load.sweep->dram_scatter;
    GpuCounters counters{.utilisation = percent(now.utilisation),
                         .memory_utilisation = percent(now.dram * (1 + scatter * normal_(random_))),
                         .sm_clock = std::round(now.mhz) * units::MHz,
                         .power = now.watts * units::W};
    if (!has_gpm_ || window != GpmWindow::governor) return counters;
    if (time_ > Duration{}) counters.dram = std::max(dram_time_ / time_, 0.0);
    dram_time_ = {};
    time_ = {};
    return counters;
  }

  Result<void> set_power_limit(Power limit) override {
    ++writes;
    limit_ = limit;
    return {};
  }
  Result<void> set_profiles(const NativeIds& /*ids*/) override { return failure("not supported"); }
  Result<void> set_clock_lock(std::optional<ClockRange> range) override {
    if (refuses_clocks && range) return failure("not supported");
    ++writes;
    lock_ = range;
    return {};
  }

 private:
  static constexpr Duration sample_gap = 0.8 * units::s;

  [[nodiscard]] double idle_watts() const { return 0.15 * (abilities_.power->factory / units::W); }

  [[nodiscard]] CounterPoint under_demand(CounterPoint busy) const {
    if (!load.demand) return busy;
    const double duty = std::min(*load.demand / busy.speed, 1.0);
    busy.speed *= duty;
    busy.watts = duty * busy.watts + (1 - duty) * idle_watts();
    busy.dram *= duty;
    busy.utilisation = duty;
    return busy;
  }

  [[nodiscard]] CounterPoint point() const {
    if (load.sweep == nullptr)
      return {.speed = 0,
              .watts = idle_watts(),
              .mhz = abilities_.top_clock.value() / units::MHz,
              .utilisation = 0};
    const CounterSweep& sweep = *load.sweep;
    const CounterPoint capped = sweep.where(
        sweep.knob == Knob::cap ? &CounterPoint::setting : &CounterPoint::watts, limit_ / units::W);
    if (!lock_ || lock_->high / units::MHz >= capped.mhz) return under_demand(capped);
    CounterPoint locked = sweep.where(&CounterPoint::mhz, lock_->high / units::MHz);
    // Below the sweep, a lower clock is taken to cost speed in full and to save nothing.
    const double further = std::min(lock_->high / units::MHz / locked.mhz, 1.0);
    locked.speed *= further;
    locked.mhz *= further;
    locked.dram *= further;
    return under_demand(locked);
  }

  GpuIdentity identity_{.uuid = "GPU-played", .name = "Played GPU"};
  Abilities abilities_;
  std::mt19937 random_;
  std::normal_distribution<double> normal_;
  bool has_gpm_;
  Power limit_;
  std::optional<ClockRange> lock_;
  Truth truth_;
  Energy metered_;
  /// Since GPM was last read.
  Duration dram_time_;
  Duration time_;
};

}  // namespace joulepod::test
