#include "operation/governor/governed_job.hpp"

#include <algorithm>
#include <cmath>

#include "operation/governor/baseline_draw.hpp"
#include "operation/node/steering.hpp"

namespace joulepod {
namespace {

/// The server passes plans on once a second.
constexpr Duration plan_latency = 2.5 * units::s;
/// A job's prologs and its agents' first reports take this long, so until then a missing plan is no
/// news.
constexpr Duration usual_wait_for_a_plan = 30 * units::s;
/// As shares of the config's period: what is not measured after a switch, and what a late period
/// must still have left.
constexpr double settling_share = 0.15;
constexpr double least_share_left = 0.7;

}  // namespace

int lag_of_plans(Duration period) { return static_cast<int>(std::ceil(plan_latency / period)); }

GovernedJob::GovernedJob(GovernableJob seen, const GovernorTerms& terms, Power host,
                         bool has_server)
    : seen_(std::move(seen)),
      least_period_(terms.period),
      governor_(terms),
      host_(host),
      has_server_(has_server),
      period_(terms.period) {
  std::ranges::copy_if(seen_.job.stay.saving.parts, std::back_inserter(earlier_parts_),
                       [](const SavingPart& part) { return is_by_experiment(part.basis); });
  if (terms.searches && terms.knobs.empty()) refusal_ = "the GPUs have no cap or clock to lower";
}

void GovernedJob::update(GovernableJob seen, std::optional<Power> host) {
  seen_ = std::move(seen);
  host_ = host.value_or(host_);
  if (!setting_) return;
  const auto failed =
      std::ranges::find_if(seen_.gpus, [](const GpuStatus& gpu) { return gpu.error.has_value(); });
  if (failed != seen_.gpus.end()) {
    const bool is_a_knobs =
        setting_->kind == Steering::Kind::cap || setting_->kind == Steering::Kind::clock;
    const bool has_another =
        is_a_knobs && leads() &&
        governor_.forbid(setting_->kind == Steering::Kind::cap ? Knob::cap : Knob::clock);
    if (!has_another) refusal_ = "the GPUs refuse the governor's setting: " + failed->failure();
  }
  const auto has_another_setting = [](const GpuStatus& gpu) {
    return gpu.error || gpu.is_clock_lowered;
  };
  if (std::ranges::any_of(seen_.gpus, has_another_setting)) is_spoilt_ = true;
  if (obstacle().empty()) return;
  meter_.reset();
  next_try_ = {};
}

bool GovernedJob::sample(std::span<Gpu* const> gpus, const std::optional<ProgressMark>& progress,
                         const Moment& now) {
  if (!meter_) return true;
  progress_.add(progress);
  meter_->sample(gpus, now.uptime);
  if (!meter_->has_ended()) return false;
  std::optional<PeriodReading> reading = meter_->reading(host_);
  if (!reading || is_spoilt_) return true;
  // Memory utilisation is on another scale, so it does not stand in for a missed GPM sample.
  if (reading->is_coarse && has_had_gpm_) reading->counter.reset();
  has_had_gpm_ = has_had_gpm_ || (reading->counter && !reading->is_coarse);
  reading->setting = setting_.value();
  reading->is_drawn = is_drawn_;
  reading->length = now.uptime - chosen_at_;
  progress_.close(now.wall, *reading);
  governor_.record(*reading);
  return true;
}

void GovernedJob::choose_period(std::span<const JobPlan> plans, const Moment& now) {
  const std::optional<Steering> before = is_spoilt_ ? std::nullopt : setting_;
  why_not_steered_ = obstacle();
  std::optional<GovernorChoice> choice;
  if (why_not_steered_.empty())
    choice = seen_.wide_job ? agreed_choice(plans, now) : governor_.choose();
  period_ = choice ? choice->period : least_period_;
  // A timer may fire just before the boundary that it was set for.
  const Instant start = floor_to(now.wall + 0.05 * least_period_, period_);
  period_end_ = start + period_;
  chosen_at_ = now.uptime;
  const std::string& id = seen_.wide_job ? seen_.wide_job->id() : seen_.job.id();
  is_drawn_ = choice && is_drawn_for_baseline(id, std::llround(start.since_epoch / period_),
                                              choice->baseline_every);
  setting_.reset();
  if (choice) setting_ = is_drawn_ ? Steering{} : choice->setting;
  has_switched_ = setting_ != before;
  meter_.reset();
}

std::optional<GovernorChoice> GovernedJob::agreed_choice(std::span<const JobPlan> plans,
                                                         const Moment& now) {
  const JobPlan own = offer().value();
  const auto plan = std::ranges::find_if(plans, [&](const JobPlan& each) {
    return each.job_id == own.job_id && each.attempt == own.attempt && each.profile == own.profile;
  });
  std::optional<GovernorChoice> choice;
  if (plan != plans.end()) {
    width_ = static_cast<double>(plan->gpus) / own.gpus;
    for (const PlanStep& step : plan->steps) {
      if (step.from <= now.wall + 0.05 * least_period_ && step.choice.period > Duration{})
        choice = step.choice;
    }
  }
  without_plan_since_ =
      choice ? std::nullopt : std::optional(without_plan_since_.value_or(now.uptime));
  if (!choice && (!has_server_ ||
                  now.uptime - *without_plan_since_ > usual_wait_for_a_plan + 2 * least_period_)) {
    why_not_steered_ = has_server_ ? "the server has no plan that all the job's nodes can follow"
                                   : "no agents and server give the job's nodes one setting";
  }
  return choice;
}

void GovernedJob::propose(Instant period_start) {
  const PlanStep step{.from = period_start + lag_of_plans(period_) * period_,
                      .choice = governor_.choose()};
  if (proposed_.empty() || proposed_.back().choice != step.choice) proposed_.push_back(step);
  while (proposed_.size() > 1 && proposed_[1].from <= period_start - period_)
    proposed_.erase(proposed_.begin());
}

void GovernedJob::write_to(NodeState& state) const {
  NodeJob* job = state.live_job(seen_.job.id());
  if (job == nullptr || job->stay.key() != seen_.job.stay.key()) return;
  if (setting_) {
    steer_job(state, *job, {.profile = seen_.profile, .setting = *setting_});
  } else {
    stop_steering(state, *job, why_not_steered_);
  }
  if (leads() && why_not_steered_.empty()) write_saving(job->stay.saving);
}

void GovernedJob::write_saving(StaySaving& saving) const {
  std::erase_if(saving.parts, [](const SavingPart& part) { return is_by_experiment(part.basis); });
  for (const SavingPart& part : earlier_parts_) saving.add(part);
  saving.is_too_short = governor_.is_too_short() && earlier_parts_.empty();
  if (governor_.is_too_short()) return;
  const Proof& proof = governor_.proof();
  saving.add({.lever = seen_.profile.is_auto() ? Lever::governor : Lever::profile,
              .basis = proof.basis(),
              .profile = seen_.profile.text(),
              .time = proof.time,
              .used = width_ * proof.used,
              .saved = proof.saved.times(width_),
              .lost = proof.lost});
  saving.curve = governor_.curve();
}

void GovernedJob::begin_period(const Moment& now, bool was_written) {
  is_spoilt_ = !was_written;
  // The search comes after the switch, or the first node would switch later than the others.
  if (seen_.wide_job && leads() && obstacle().empty()) propose(period_end_ - period_);
  // A job of one node need not keep to the clock's periods.
  while (!seen_.wide_job && period_end_ - now.wall < least_share_left * period_)
    period_end_ = period_end_ + period_;
  // The wall clock may have been stepped.
  const Duration ends = now.uptime + std::clamp(period_end_ - now.wall, Duration{}, 2 * period_);
  next_try_ = ends;
  if (!setting_ || !leads()) return;
  const Duration settling = has_switched_ ? settling_share * least_period_ : Duration{};
  meter_.emplace(now.uptime + settling, ends);
  if (has_switched_) progress_.start_over(now.wall + settling / 2);
}

std::optional<JobPlan> GovernedJob::offer() const {
  if (!seen_.wide_job || !obstacle().empty()) return std::nullopt;
  return JobPlan{.job_id = seen_.wide_job->id(),
                 .attempt = seen_.wide_job->stay.attempt,
                 .profile = seen_.profile.text(),
                 .steps = proposed_,
                 .gpus = static_cast<int>(seen_.gpus.size())};
}

}  // namespace joulepod
