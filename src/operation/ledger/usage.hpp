#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "base/formats/record.hpp"
#include "operation/activity/gpu_use.hpp"
#include "operation/ledger/job_estimate.hpp"
#include "operation/ledger/saving.hpp"

// What a node's meter hands to a ledger. Energy is in whole millijoules, so that sums are exact.

namespace joulepod {

enum class Use {
  job,
  idle,
  /// Drawn above idle by a GPU that no job held.
  unattributed,
  /// Energy that another row has too, as for `joulepod run` inside a job. Totals leave it out.
  nested,
};

inline constexpr std::array<Named<Use>, 4> use_names{{{"job", Use::job},
                                                      {"idle", Use::idle},
                                                      {"unattributed", Use::unattributed},
                                                      {"nested", Use::nested}}};
constexpr const auto& names_of(Use /*value*/) { return use_names; }

constexpr bool belongs_to_job(Use use) { return use == Use::job || use == Use::nested; }

/// How an amount of energy is known.
enum class Method {
  counter,
  /// From samples of power.
  integrated,
  /// A share of a measured board or node.
  share,
  bmc,
  hwmon,
  /// CPUs and memory are measured; the rest of the host is from the catalogue.
  rapl,
  /// Slurm's own energy accounting.
  slurm,
  estimated,
  /// An estimate for a part of a metered job that no meter saw.
  unseen,
  unknown,
};

inline constexpr std::array<Named<Method>, 10> method_names{{{"counter", Method::counter},
                                                             {"integrated", Method::integrated},
                                                             {"share", Method::share},
                                                             {"bmc", Method::bmc},
                                                             {"hwmon", Method::hwmon},
                                                             {"rapl", Method::rapl},
                                                             {"slurm", Method::slurm},
                                                             {"estimated", Method::estimated},
                                                             {"unseen", Method::unseen},
                                                             {"unknown", Method::unknown}}};
constexpr const auto& names_of(Method /*value*/) { return method_names; }

constexpr bool is_measured(Method method) {
  switch (method) {
    case Method::counter:
    case Method::integrated:
    case Method::share:
    case Method::bmc:
    case Method::hwmon:
    case Method::rapl:
    case Method::slurm:
      return true;
    case Method::estimated:
    case Method::unseen:
    case Method::unknown:
      break;
  }
  return false;
}

/// It comes from the GPUs' own readings, by a meter or in imported telemetry.
constexpr bool is_gpu_reading(Method method) {
  switch (method) {
    case Method::counter:
    case Method::integrated:
    case Method::share:
      return true;
    case Method::bmc:
    case Method::hwmon:
    case Method::rapl:
    case Method::slurm:
    case Method::estimated:
    case Method::unseen:
    case Method::unknown:
      break;
  }
  return false;
}

/// Whose job it is.
struct JobOwner {
  std::string user;
  std::string account;
  std::string partition;

  auto operator<=>(const JobOwner&) const = default;
};

void fields(auto& field, Like<JobOwner> auto& owner) {
  field("user", owner.user);
  field("account", owner.account);
  field("partition", owner.partition);
}

/// The work that a job has reported since it began. The counts are the whole job's, so those of
/// its nodes are never added up. Empty where it reported none.
struct JobProgress {
  std::optional<double> steps;
  std::optional<double> tokens;

  bool operator==(const JobProgress&) const = default;
};

void fields(auto& field, Like<JobProgress> auto& progress) {
  field("steps", progress.steps);
  field("tokens", progress.tokens);
}

/// The time of one attempt of a job on one node, so far.
struct JobStay {
  std::string cluster;
  std::string job_id;
  /// Slurm's restart count, as the prolog saw it.
  std::string attempt;
  std::string name;
  JobOwner owner;
  Instant start;
  Instant end;
  bool finished = false;
  bool end_estimated = false;
  double gpus = 0;
  std::vector<std::string> notes;
  std::optional<JobEstimate> estimate;
  /// Its id as an array's task or a heterogeneous job's part.
  std::optional<std::string> alias;
  /// The scheduler's name for this node when the stay began, and its list of the job's nodes.
  std::string node;
  std::string node_list;
  /// The catalogue's power for each GPU. It gives an estimate if nothing of the job is metered.
  Power usual_gpu_power;
  Power usual_host_power;
  /// Those of its GPUs here that were sampled.
  std::vector<GpuUse> gpu_use;
  StaySaving saving;
  JobProgress progress;

  /// Unique among the stays of its node.
  [[nodiscard]] std::string key() const { return job_id + '@' + format_precise(start); }
};

void fields(auto& field, Like<JobStay> auto& stay) {
  field("cluster", stay.cluster);
  field("job_id", stay.job_id);
  field("attempt", stay.attempt);
  field("name", stay.name);
  fields(field, stay.owner);
  field("start", stay.start);
  field("end", stay.end);
  field("finished", stay.finished);
  field("end_estimated", stay.end_estimated);
  field("gpus", stay.gpus);
  field("notes", stay.notes);
  field("estimate", stay.estimate);
  field("alias", stay.alias);
  field("node", stay.node);
  field("node_list", stay.node_list);
  field("usual_gpu_power_w", stay.usual_gpu_power);
  field("usual_host_power_w", stay.usual_host_power);
  field("gpu_use", stay.gpu_use);
  field("saving", stay.saving);
  field("progress", stay.progress);
}

/// What usage must have in common to be added up in one row.
struct UsageKind {
  Use use = Use::idle;
  std::string profile;
  std::string gpu_model;
  Method gpu_method = Method::unknown;
  Method host_method = Method::unknown;
  bool simulated = false;
  Activity activity = Activity::unknown;

  auto operator<=>(const UsageKind&) const = default;
};

void fields(auto& field, Like<UsageKind> auto& kind) {
  field("use", kind.use);
  field("profile", kind.profile);
  field("gpu_model", kind.gpu_model);
  field("gpu_method", kind.gpu_method);
  field("host_method", kind.host_method);
  field("simulated", kind.simulated);
  field("activity", kind.activity);
}

/// An amount whose method is unknown is 0 here, and must be shown as unknown.
struct Amounts {
  /// Summed over the GPUs, as is the time throttled.
  std::int64_t gpu_ms = 0;
  std::int64_t gpu_mj = 0;
  std::int64_t host_mj = 0;
  std::int64_t host_measured_mj = 0;
  std::optional<std::int64_t> throttled_ms;

  Amounts& operator+=(const Amounts& other) {
    gpu_ms += other.gpu_ms;
    gpu_mj += other.gpu_mj;
    host_mj += other.host_mj;
    host_measured_mj += other.host_measured_mj;
    if (other.throttled_ms) throttled_ms = throttled_ms.value_or(0) + *other.throttled_ms;
    return *this;
  }
  Amounts& operator-=(const Amounts& other) {
    gpu_ms -= other.gpu_ms;
    gpu_mj -= other.gpu_mj;
    host_mj -= other.host_mj;
    host_measured_mj -= other.host_measured_mj;
    if (throttled_ms) *throttled_ms -= other.throttled_ms.value_or(0);
    return *this;
  }
  auto operator<=>(const Amounts&) const = default;
};

void fields(auto& field, Like<Amounts> auto& amounts) {
  field("gpu_ms", amounts.gpu_ms);
  field("gpu_mj", amounts.gpu_mj);
  field("host_mj", amounts.host_mj);
  field("host_measured_mj", amounts.host_measured_mj);
  field("throttled_ms", amounts.throttled_ms);
}

/// Takes a share out of `rest`, so that the parts always add up to the whole.
inline Amounts take_share(Amounts& rest, double share) {
  const auto take = [share](std::int64_t& from) {
    const std::int64_t part =
        share >= 1 - 1e-9 ? from : std::llround(static_cast<double>(from) * share);
    from -= part;
    return part;
  };
  Amounts part{.gpu_ms = take(rest.gpu_ms),
               .gpu_mj = take(rest.gpu_mj),
               .host_mj = take(rest.host_mj),
               .host_measured_mj = take(rest.host_measured_mj)};
  if (rest.throttled_ms) part.throttled_ms = take(*rest.throttled_ms);
  return part;
}

/// Energy that is taken as spread evenly over a period.
struct UsageRow {
  UsageKind kind;
  /// The key of a stay; empty for what no job used.
  std::string stay;
  Period period;
  Amounts amounts;
  /// With its start, these make the row count once however often it is delivered.
  std::int64_t stream = 0;
  std::int64_t sequence = 0;
};

void usage_row_fields(auto& field, auto& row) {
  fields(field, row.kind);
  field("stay", row.stay);
  field("start", row.period.begin);
  field("end", row.period.end);
  fields(field, row.amounts);
  field("stream", row.stream);
  field("sequence", row.sequence);
}

void fields(auto& field, Like<UsageRow> auto& row) { usage_row_fields(field, row); }

struct UsageBatch {
  std::string node;
  /// Every stay that a row names.
  std::vector<JobStay> stays;
  std::vector<UsageRow> rows;
};

void fields(auto& field, Like<UsageBatch> auto& batch) {
  field("node", batch.node);
  field("stays", batch.stays);
  field("rows", batch.rows);
}

inline std::int64_t to_ms(Duration span) { return std::llround(span / units::s * 1000); }
inline std::int64_t to_ms(Instant t) { return to_ms(t.since_epoch); }
inline Duration from_ms(std::int64_t ms) { return static_cast<double>(ms) / 1000 * units::s; }
inline Instant instant_at_ms(std::int64_t ms) { return {from_ms(ms)}; }
inline std::int64_t to_mj(Energy energy) { return std::llround(energy / units::J * 1000); }
inline Energy from_mj(std::int64_t mj) { return static_cast<double>(mj) / 1000 * units::J; }

/// Of what GPUs used with no job, the part that idling does not explain. Boards differ, so up to
/// 1.5 times the catalogue's idle power counts as idling.
inline std::int64_t above_idle(std::int64_t gpu_mj, Power idle_power, std::int64_t gpu_ms) {
  const std::int64_t idle_mj = to_mj(idle_power * from_ms(gpu_ms));
  return 2 * gpu_mj > 3 * idle_mj ? gpu_mj - idle_mj : 0;
}

}  // namespace joulepod
