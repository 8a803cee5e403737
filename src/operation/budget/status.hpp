#pragma once

#include "operation/budget/compliance_report.hpp"
#include "operation/budget/power_limit.hpp"

// The budget as the server shows it: GET /api/v1/budget.

namespace joulepod {

enum class LimitState { scheduled, met, lowering, exceeded, shadow, ended };
inline constexpr std::array<Named<LimitState>, 6> limit_state_names{
    {{"scheduled", LimitState::scheduled},
     {"met", LimitState::met},
     {"lowering", LimitState::lowering},
     {"exceeded", LimitState::exceeded},
     {"shadow", LimitState::shadow},
     {"ended", LimitState::ended}}};
constexpr const auto& names_of(LimitState /*value*/) { return limit_state_names; }

/// Sums over samples of a limit while it held.
struct LimitHistory {
  std::int64_t samples = 0;
  /// Those in which a job was capped, or would have been.
  std::int64_t capping_samples = 0;
  /// `slowdown_sum / samples` is the estimated mean slowdown of the busy GPUs.
  double slowdown_sum = 0;
  std::optional<Power> peak;
};

struct LimitStatus {
  std::string name;
  PowerLimit limit;
  /// Changes with `limit`. A write may name it as its precondition.
  std::string version;
  LimitState state = LimitState::scheduled;
  int nodes = 0;
  /// The IT power that the limit allows. A facility limit is divided by the next hour's highest
  /// PUE.
  Power it_limit;
  /// The most that its nodes might draw under the caps that they might hold.
  Power worst_case;
  /// The worst-case power with every cap at its lowest.
  std::optional<Power> floor;
  /// Measured for GPUs, and for hosts where they have a sensor. Empty unless every node reports.
  std::optional<Power> drawn;
  /// The same of the nodes that know theirs, and how many do not.
  std::optional<Power> known_draw;
  int unknown_nodes = 0;
  /// For a limit on the mean: the draw over its last span, empty unless all of that was read; and
  /// the draw now, with each node that has no reading at its worst case.
  std::optional<Power> mean;
  std::optional<Power> counted;
  /// The nodes have their shares of it, and would keep it with no server.
  bool kept_alone = false;
  int busy_gpus = 0;
  int capped_gpus = 0;
  /// Estimated, over the busy GPUs.
  std::optional<double> slowdown;
  /// Over the last day.
  std::optional<double> day_capping_share;
  std::optional<double> day_slowdown;
  std::optional<Power> day_peak;
  /// Once it has begun, unless it is a shadow.
  std::optional<ComplianceSummary> compliance;
};

void fields(auto& field, Like<LimitStatus> auto& status) {
  field("name", status.name);
  fields(field, status.limit);
  field("version", status.version);
  field("state", status.state);
  field("nodes", status.nodes);
  field("it_limit_w", status.it_limit);
  field("bound_w", status.worst_case);
  field("floor_w", status.floor);
  field("it_power_w", status.drawn);
  field("known_power_w", status.known_draw);
  field("unknown_nodes", status.unknown_nodes);
  field("mean_w", status.mean);
  field("counted_w", status.counted);
  field("kept_alone", status.kept_alone);
  field("busy_gpus", status.busy_gpus);
  field("capped_gpus", status.capped_gpus);
  field("slowdown", status.slowdown);
  field("day_capping_share", status.day_capping_share);
  field("day_slowdown", status.day_slowdown);
  field("day_peak_w", status.day_peak);
  field("compliance", status.compliance);
}

/// What a limit would do if it held now, with the others that hold at its start.
struct LimitPreview {
  int nodes = 0;
  Power it_limit;
  Power floor;
  bool reachable = true;
  /// The IT power of the nodes that know theirs, and how many do not.
  std::optional<Power> drawn;
  int unknown_nodes = 0;
  int busy_gpus = 0;
  int capped_gpus = 0;
  /// Estimated, against the other limits alone: the mean over the busy GPUs, the slowest job's, and
  /// the mean if every GPU were busy.
  double slowdown = 0;
  double worst_slowdown = 0;
  std::optional<double> full_load_slowdown;
};

void fields(auto& field, Like<LimitPreview> auto& preview) {
  field("nodes", preview.nodes);
  field("it_limit_w", preview.it_limit);
  field("floor_w", preview.floor);
  field("reachable", preview.reachable);
  field("it_power_w", preview.drawn);
  field("unknown_nodes", preview.unknown_nodes);
  field("busy_gpus", preview.busy_gpus);
  field("capped_gpus", preview.capped_gpus);
  field("slowdown", preview.slowdown);
  field("worst_slowdown", preview.worst_slowdown);
  field("full_load_slowdown", preview.full_load_slowdown);
}

struct CappedJob {
  std::string job_id;
  int gpus = 0;
  Power cap;
  /// What each GPU would have with no budget.
  Power demand;
  /// Estimated.
  double slowdown = 0;
  std::string limit;
  /// It would have this cap if the shadow limits were enforced.
  bool shadow = false;
  /// False if the job is slowed although it is protected, or is past its slowdown limit.
  bool promise_kept = true;
};

void fields(auto& field, Like<CappedJob> auto& job) {
  field("job_id", job.job_id);
  field("gpus", job.gpus);
  field("cap_w", job.cap);
  field("demand_w", job.demand);
  field("slowdown", job.slowdown);
  field("limit", job.limit);
  field("shadow", job.shadow);
  field("promise_kept", job.promise_kept);
}

/// A limit that has ended or was changed, and whose caps are still returning.
struct RampStatus {
  std::string limit;
  /// The worst-case power that it allows now.
  Power allows;
  /// The latest time at which it is over.
  Instant until;
};

void fields(auto& field, Like<RampStatus> auto& ramp) {
  field("limit", ramp.limit);
  field("allows_w", ramp.allows);
  field("until", ramp.until);
}

struct SuspendedJob {
  std::string job_id;
  std::string user;
  std::string account;
  int gpus = 0;
  std::string limit;
  Instant since;
  /// Estimated: what each of its GPUs would draw with no limit.
  Power gpu_demand;
};

void fields(auto& field, Like<SuspendedJob> auto& job) {
  field("job_id", job.job_id);
  field("user", job.user);
  field("account", job.account);
  field("gpus", job.gpus);
  field("limit", job.limit);
  field("since", job.since);
  field("gpu_demand_w", job.gpu_demand);
}

enum class AlarmKind {
  unreachable,
  mean_exceeded,
  unconfirmed,
  uncapped,
  unknown_power,
  promise_broken,
  store,
  slurm
};
inline constexpr std::array<Named<AlarmKind>, 8> alarm_kind_names{
    {{"unreachable", AlarmKind::unreachable},
     {"mean_exceeded", AlarmKind::mean_exceeded},
     {"unconfirmed", AlarmKind::unconfirmed},
     {"uncapped", AlarmKind::uncapped},
     {"unknown_power", AlarmKind::unknown_power},
     {"promise_broken", AlarmKind::promise_broken},
     {"store", AlarmKind::store},
     {"slurm", AlarmKind::slurm}}};
constexpr const auto& names_of(AlarmKind /*value*/) { return alarm_kind_names; }

/// An error means that a limit may be exceeded. Errors sort first.
enum class AlarmLevel { error, warning };

inline constexpr std::array<Named<AlarmLevel>, 2> alarm_level_names{
    {{"error", AlarmLevel::error}, {"warning", AlarmLevel::warning}}};
constexpr const auto& names_of(AlarmLevel /*value*/) { return alarm_level_names; }

struct Alarm {
  AlarmKind kind = AlarmKind::unreachable;
  AlarmLevel severity = AlarmLevel::warning;
  std::string message;
  /// The limit's name and a host list, where it has them.
  std::string limit;
  std::string nodes;
};

void fields(auto& field, Like<Alarm> auto& alarm) {
  field("kind", alarm.kind);
  field("severity", alarm.severity);
  field("message", alarm.message);
  field("limit", alarm.limit);
  field("nodes", alarm.nodes);
}

/// A job that waits for a cleaner grid.
struct DeferredJob {
  std::string job_id;
  int gpus = 0;
  Instant start;
  Instant finish_by;
};

void fields(auto& field, Like<DeferredJob> auto& job) {
  field("job_id", job.job_id);
  field("gpus", job.gpus);
  field("start", job.start);
  field("finish_by", job.finish_by);
}

struct BudgetStatus {
  bool simulated = false;
  std::vector<LimitStatus> limits;
  std::vector<CappedJob> jobs;
  std::vector<Alarm> alarms;
  std::vector<DeferredJob> deferred;
  std::vector<SuspendedJob> suspended;
  std::vector<RampStatus> ramps;
  /// In the answer to setting a limit: what it was expected to do.
  std::optional<LimitPreview> preview;
};

void fields(auto& field, Like<BudgetStatus> auto& status) {
  field("simulated", status.simulated);
  field("limits", status.limits);
  field("jobs", status.jobs);
  field("alarms", status.alarms);
  field("deferred", status.deferred);
  field("suspended", status.suspended);
  field("ramps", status.ramps);
  field("preview", status.preview);
}

}  // namespace joulepod
