#pragma once

#include <memory>
#include <random>

#include "model/hardware/catalog.hpp"
#include "operation/governor/node_governor.hpp"
#include "operation/ledger/job_saving.hpp"
#include "operation/node/requests.hpp"
#include "support/played_gpu.hpp"

namespace joulepod::test {

/// A node's real logic and its governor, over one played GPU, in simulated time.
class GovernedNode final : public Hardware, public Storage {
 public:
  struct Options {
    std::string profile{auto_profile_name};
    std::optional<double> max_slowdown;
    GovernorConfig governor;
    /// The job reports each step, if it has any. Each step's time is off by a normal
    /// `step_scatter`.
    std::optional<Duration> step;
    double step_scatter = 0.02;
    std::uint32_t seed = 1;
  };

  GovernedNode(const CounterSweep& sweep, const Options& options)
      : options_(options), random_(options.seed + 1000) {
    auto played = std::make_unique<PlayedGpu>(sweep, options.seed);
    gpu_ = played.get();
    gpus_.gpus.push_back(std::move(played));
    config_.meter.host_power = gpu_->host;
    model_ = joulepod::model_of(catalog(), sweep.gpu, gpu_->abilities());
    edit([&](NodeView& view) {
      NodeJob job{.stay = {.job_id = fmt::format("run-{}", options.seed)},
                  .kind = JobKind::run,
                  .claims = {{.gpu = gpu_->identity().uuid}},
                  .max_slowdown = options.max_slowdown};
      request_for_job(view, job, options.profile, OriginKind::run, /*by_user=*/false);
      start_job(view, std::move(job));
    });
  }

  PlayedGpu& gpu() { return *gpu_; }
  [[nodiscard]] const NodeJob& job() const { return state_.jobs.front(); }
  [[nodiscard]] Duration elapsed() const { return elapsed_; }
  [[nodiscard]] Duration time_at_baseline() const { return time_at_baseline_; }
  [[nodiscard]] int synced_saves() const { return synced_saves_; }
  /// As its receipt would have it.
  [[nodiscard]] JobSaving claimed() const {
    return saving_of({.stays = {{.stay = job().stay}}}, {});
  }
  /// True, of the job so far.
  [[nodiscard]] double slowdown() const { return elapsed_ / gpu_->truth().baseline_time - 1; }
  [[nodiscard]] double saving() const {
    return 1 - gpu_->truth().used / gpu_->truth().baseline_energy;
  }

  /// A whole pass, which the governor follows as it does the agent's.
  void edit(const std::function<void(NodeView&)>& change) {
    governor_.follow(node_
                         .update({.all_gpus = true, .meter = true},
                                 [&](NodeView& view) {
                                   change(view);
                                   return Result<void>{};
                                 })
                         .value());
  }

  void run_for(Duration span) {
    const Duration end = elapsed_ + span;
    while (elapsed_ < end) {
      governor_.act_if_due();
      const Duration due = governor_.next_due().value_or(booted_for + end) - booted_for;
      advance(std::max(std::min(due, end) - elapsed_, 0.001 * units::s));
    }
  }

 private:
  static constexpr Duration booted_for = 1000 * units::s;

  static const Catalog& catalog() {
    static const Catalog built_in = load_catalog().value();
    return built_in;
  }

  void advance(Duration span) {
    const Duration done = gpu_->truth().work;
    gpu_->advance(span);
    if (gpu_->is_at_baseline()) time_at_baseline_ += span;
    const Instant start = now().wall;
    elapsed_ += span;
    while (options_.step && next_step_ < gpu_->truth().work) {
      const double share = (next_step_ - done) / (gpu_->truth().work - done);
      progress_ = ProgressMark{.written = start + share * span,
                               .count = progress_.value_or(ProgressMark{}).count + 1};
      next_step_ += *options_.step * std::normal_distribution(1.0, options_.step_scatter)(random_);
    }
  }

  Moment now() override {
    return {.wall = Instant{1.8e9 * units::s} + elapsed_,
            .uptime = booted_for + elapsed_,
            .boot_id = "played"};
  }
  Result<GpuSet*> gpus() override { return &gpus_; }
  HostReading host() override { return {}; }
  GpuModel model_of(Gpu& /*gpu*/) override { return model_; }

  Result<std::vector<Descriptor>> lock() override { return {}; }
  Result<NodeState> load() override { return state_; }
  Result<void> save(const NodeState& state, Warnings& /*problems*/) override {
    ++synced_saves_;
    return save_steering(state);
  }
  Result<void> save_steering(const NodeState& state) override {
    state_ = state;
    state_.to_steer.clear();
    return {};
  }
  Result<void> store_usage(const UsageBatch& /*batch*/) override { return {}; }
  Result<void> publish(const NodeJob& /*job*/) override { return {}; }
  void log(const std::string& /*line*/) override {}

  Options options_;
  std::mt19937 random_;
  NodeConfig config_{.node_name = "played"};
  GpuSet gpus_{.simulated = true};
  PlayedGpu* gpu_ = nullptr;
  GpuModel model_;
  NodeState state_;
  Duration elapsed_;
  Duration time_at_baseline_;
  int synced_saves_ = 0;
  Duration next_step_;
  std::optional<ProgressMark> progress_;
  Node node_{config_, *this, *this};
  NodeGovernor governor_{node_,
                         *this,
                         options_.governor,
                         {.is_own = [](const NodeJob& /*job*/) { return true; },
                          .progress = [this](const NodeJob& /*job*/) { return progress_; }}};
};

/// The best saving of any one setting within the limit, with hindsight and the host included.
inline double best_possible_saving(const CounterSweep& sweep, double max_slowdown) {
  const auto energy_at = [&](const CounterPoint& point) {
    return (point.watts + 0.4 * sweep.limit_watts) / point.speed;
  };
  const CounterPoint& top = sweep.points.back();
  double best = 0;
  for (int setting = static_cast<int>(sweep.points.front().setting); setting < top.setting;
       ++setting) {
    const CounterPoint point = sweep.where(&CounterPoint::setting, setting);
    if (1 / point.speed - 1 <= max_slowdown)
      best = std::max(best, 1 - energy_at(point) / energy_at(top));
  }
  return best;
}

}  // namespace joulepod::test
