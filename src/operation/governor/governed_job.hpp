#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "operation/governor/governable.hpp"
#include "operation/governor/job_governor.hpp"
#include "operation/governor/period_meter.hpp"

namespace joulepod {

/// One job on one node, from period to period. On the first node of a job it also runs the job's
/// governor.
class GovernedJob {
 public:
  /// `host` is the job's share of the host's power.
  GovernedJob(GovernableJob seen, const GovernorTerms& terms, Power host, bool has_server);

  /// From a later pass. It ends the period at once if the job can no longer be steered as it is.
  void update(GovernableJob seen, std::optional<Power> host);
  [[nodiscard]] const GovernableJob& seen() const { return seen_; }

  /// As an uptime.
  [[nodiscard]] Duration next_due() const { return meter_ ? meter_->next_sample() : next_try_; }
  /// Returns true if the period has ended, so that the next must be chosen, written and begun.
  bool sample(std::span<Gpu* const> gpus, const std::optional<ProgressMark>& progress,
              const Moment& now);
  /// `plans` are the server's.
  void choose_period(std::span<const JobPlan> plans, const Moment& now);
  /// Gives the job its setting, and its saving so far.
  void write_to(NodeState& state) const;
  /// A period whose setting was not written is not measured.
  void begin_period(const Moment& now, bool was_written);

  /// For the server. Empty for a job of one node, and for one that cannot be steered.
  [[nodiscard]] std::optional<JobPlan> offer() const;

 private:
  [[nodiscard]] bool leads() const { return !seen_.wide_job || seen_.wide_job->is_first_node; }
  [[nodiscard]] std::string obstacle() const {
    return refusal_.empty() ? seen_.obstacle : refusal_;
  }
  std::optional<GovernorChoice> agreed_choice(std::span<const JobPlan> plans, const Moment& now);
  void propose(Instant period_start);
  void write_saving(StaySaving& saving) const;

  GovernableJob seen_;
  Duration least_period_;
  JobGovernor governor_;
  Power host_;
  bool has_server_;
  /// What was measured before this object began, as before the agent restarted.
  std::vector<SavingPart> earlier_parts_;
  /// The GPUs have refused their settings.
  std::string refusal_;
  std::string why_not_steered_;

  /// Empty while the job has its fixed setting.
  std::optional<Steering> setting_;
  bool has_switched_ = false;
  bool is_drawn_ = false;
  /// The GPUs have had another setting in this period.
  bool is_spoilt_ = false;
  Duration period_;
  Instant period_end_;
  /// Uptimes.
  Duration chosen_at_;
  Duration next_try_;
  std::optional<PeriodMeter> meter_;
  ProgressMeter progress_;
  bool has_had_gpm_ = false;

  std::vector<PlanStep> proposed_;
  std::optional<Duration> without_plan_since_;
  /// The job's GPUs on all its nodes, for each one here.
  double width_ = 1;
};

/// How many periods a plan needs to reach every node of its job.
int lag_of_plans(Duration period);

}  // namespace joulepod
