#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/core/named.hpp"
#include "base/core/time.hpp"
#include "base/formats/record.hpp"

// How the nodes of one job agree on one setting.

namespace joulepod {

/// What the governor gives a job's GPUs for one period, in place of their profile's fixed setting.
struct Steering {
  enum class Kind { baseline, profile, cap, clock };

  Kind kind = Kind::baseline;
  /// In watts or megahertz.
  double value = 0;

  [[nodiscard]] bool is_baseline() const { return kind == Kind::baseline; }

  bool operator==(const Steering&) const = default;
};

inline constexpr std::array<Named<Steering::Kind>, 4> steering_kind_names{
    {{"baseline", Steering::Kind::baseline},
     {"profile", Steering::Kind::profile},
     {"cap", Steering::Kind::cap},
     {"clock", Steering::Kind::clock}}};

constexpr const auto& names_of(Steering::Kind /*value*/) { return steering_kind_names; }

void fields(auto& field, Like<Steering> auto& steering) {
  field("kind", steering.kind);
  field("value", steering.value);
}

/// What the governor wants for the coming periods.
struct GovernorChoice {
  Steering setting;
  /// One period in this many is drawn for the baseline. With 0, none is.
  int baseline_every = 0;
  /// A multiple of the config's, for a job that reports its progress seldom.
  Duration period;

  bool operator==(const GovernorChoice&) const = default;
};

struct PlanStep {
  Instant from;
  GovernorChoice choice;

  bool operator==(const PlanStep&) const = default;
};

void fields(auto& field, Like<PlanStep> auto& step) {
  field("from", step.from);
  field("setting", step.choice.setting);
  field("baseline_every", step.choice.baseline_every);
  field("period_s", step.choice.period);
}

/// The first node of a job proposes it, and the server passes it to all the job's nodes, that one
/// too. Each step starts a little later, so that they all switch together by their clocks.
struct JobPlan {
  std::string job_id;
  std::string attempt;
  std::string profile;
  /// In order of time. Only the first node's offer has any.
  std::vector<PlanStep> steps;
  /// The job's on this node in an offer, and on all its nodes in what the server passes on.
  int gpus = 0;

  bool operator==(const JobPlan&) const = default;
};

void fields(auto& field, Like<JobPlan> auto& plan) {
  field("job_id", plan.job_id);
  field("attempt", plan.attempt);
  field("profile", plan.profile);
  field("steps", plan.steps);
  field("gpus", plan.gpus);
}

}  // namespace joulepod
