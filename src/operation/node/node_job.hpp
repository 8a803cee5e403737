#pragma once

#include <map>
#include <set>

#include "base/formats/human.hpp"
#include "base/os/process.hpp"
#include "operation/ledger/usage.hpp"
#include "operation/node/cap_history.hpp"
#include "operation/node/progress_file.hpp"
#include "operation/schedulers/scheduler.hpp"
#include "operation/wire/job_plan.hpp"
#include "operation/wire/policy.hpp"

namespace joulepod {

/// A job's hold on one board, or on one MIG slice of it.
struct Claim {
  std::string gpu;
  std::string slice;
  double share = 1;
  /// NVML's index of the board, and the id of a slice's GPU instance, when the job began.
  int index = 0;
  std::optional<unsigned> instance;
  /// The scheduler's name for it, where a restarted agent may have no other way to find it again.
  std::optional<std::string> device;
};

void fields(auto& field, Like<Claim> auto& claim) {
  field("gpu", claim.gpu);
  field("slice", claim.slice);
  field("share", claim.share);
  field("index", claim.index);
  field("instance", claim.instance);
  field("device", claim.device);
}

/// What a job has used of one board, and of that board's share of the host.
struct ClaimEnergy {
  /// Empty while nothing of it is known.
  std::optional<Energy> gpu;
  Energy host;
};

void fields(auto& field, Like<ClaimEnergy> auto& energy) {
  field("gpu_j", energy.gpu);
  field("host_j", energy.host);
}

/// How far the agent has got with the actions of [waste] for a job. Times are uptimes.
struct WasteResponse {
  /// The kinds of waste that its user has been told of.
  std::set<Activity> notified;
  /// The steps that have been taken towards cancelling it: each warning, and then that itself.
  int cancel_steps = 0;
  Duration last_cancel_step;
  bool steps_were_dry = false;
  /// While the scheduler is being asked, and for a while after it has refused.
  Duration wait_until;
  /// By UUID.
  std::set<std::string> lowered_clocks;
  /// Empty until a lowering has been audited.
  std::optional<bool> lowering_was_dry;
};

void fields(auto& field, Like<WasteResponse> auto& response) {
  field("notified", response.notified);
  field("cancel_steps", response.cancel_steps);
  field("last_cancel_step_s", response.last_cancel_step);
  field("steps_were_dry", response.steps_were_dry);
  field("wait_until_s", response.wait_until);
  field("lowered_clocks", response.lowered_clocks);
  field("lowering_was_dry", response.lowering_was_dry);
}

/// What the governor has given a job's GPUs. It holds only while `profile` wins on them.
struct JobSteering {
  ProfileName profile;
  Steering setting;
};

void fields(auto& field, Like<JobSteering> auto& steering) {
  field("profile", steering.profile);
  field("setting", steering.setting);
}

/// Whether a profile's fixed cap ever held a job back.
struct CapUse {
  /// The lowest that it had.
  std::optional<Power> cap;
  bool has_bound = false;
};

void fields(auto& field, Like<CapUse> auto& use) {
  field("cap_w", use.cap);
  field("has_bound", use.has_bound);
}

/// A job on this node.
struct NodeJob {
  JobStay stay;
  JobKind kind = JobKind::scheduled;
  JobHandle handle;
  std::optional<uid_t> uid;
  Duration start_uptime;
  std::vector<Claim> claims;
  /// It has shards or an MPS share, so other live jobs may have the same devices.
  bool shares_gpus = false;
  /// The job that a `run` was started inside.
  std::string parent;
  /// The agent began it for a user who cannot end it without the agent.
  bool ends_with_agent = false;

  std::optional<ProfileRequest> request;
  /// The request is its user's own, and not a default.
  bool chose_profile = false;
  /// What was asked for last, and why that was refused if it was.
  std::string asked;
  std::string refusal;
  /// What its GPUs have, and why if that is not what it asked for.
  std::string applied;
  std::vector<std::string> reasons;
  /// The state of its `profiles` file when that was last read.
  std::string file_version;

  /// The share by which its owner would let a profile or a power budget lengthen it.
  std::optional<double> max_slowdown;
  std::vector<CappedPeriod> capped_periods;
  /// The uptime until which it counts as held back by its budget cap, since it was seen to be.
  Duration held_until;
  /// The power limit that it is suspended for, in words.
  std::optional<std::string> suspended_for;
  /// The notice of a profile that slows the job markedly and that its user did not ask for, and the
  /// last such notice that was sent.
  std::optional<std::string> slowed_by;
  std::optional<std::string> slowed_by_notified;
  LostTime lost_time;
  /// Of a scheduled job's nodes, this is the one that notifies its user of a cap.
  bool is_first_node = false;
  std::int64_t readings_left_out = 0;
  /// Its user accepts the latency of a lower clock on its idle GPUs, even if it serves.
  bool accepts_idle_clock = false;
  WasteResponse waste;
  std::optional<JobSteering> steering;
  /// Why the governor leaves it alone for now, in words.
  std::string not_governed;
  CapUse cap_use;
  /// Of the node's CPUs, for a job with no GPU. Empty where its scheduler does not say.
  std::optional<double> cpu_share;
  ProgressSum progress_sum;
  /// By UUID, and only for a `run`.
  std::map<std::string, ClaimEnergy> energy_by_gpu;

  /// It starts in this pass, so what was used up to now is not its own. Not stored.
  bool is_new = false;
  /// The latest time at which it can have ended, if the journal could not record its end. Not
  /// stored.
  std::optional<Instant> ended_by;

  [[nodiscard]] bool is_nested() const { return joulepod::is_nested(kind); }
  [[nodiscard]] bool is_scheduled() const { return kind == JobKind::scheduled; }
  /// Otherwise it is a `run` that watches its GPUs itself.
  [[nodiscard]] bool relies_on_agent() const { return is_scheduled() || ends_with_agent; }
  [[nodiscard]] const std::string& id() const { return stay.job_id; }
  [[nodiscard]] bool has_gpus() const { return !claims.empty(); }
  [[nodiscard]] bool has(const std::string& gpu) const {
    return std::ranges::count(claims, gpu, &Claim::gpu) > 0;
  }
  [[nodiscard]] JobOnNode on_node(const std::string& node) const {
    return {.job_id = id(),
            .uid = uid.value_or(0),
            .node = node,
            .handle = handle,
            .attempt = stay.attempt};
  }
  /// Adds a note to its receipt, unless that has the note already or has too many.
  void note(const std::string& text) {
    if (stay.notes.size() < 20 && std::ranges::count(stay.notes, text) == 0) {
      stay.notes.push_back(text);
    }
  }
  /// For its receipt, beside the stay's own.
  [[nodiscard]] std::vector<std::string> closing_notes() const {
    std::vector<std::string> notes;
    notes.reserve(capped_periods.size());
    for (const CappedPeriod& capped : capped_periods) notes.push_back(describe(capped));
    if (cap_use.cap && !cap_use.has_bound) {
      notes.push_back(
          fmt::format("its cap of {} never bound, so that saved nothing and cost no time; {} finds "
                      "a setting for each job",
                      format(*cap_use.cap), auto_profile_name));
    }
    if (readings_left_out > 0)
      notes.push_back(fmt::format("readings that were left out: {}", readings_left_out));
    return notes;
  }
  [[nodiscard]] JobStay stay_for_ledger() const {
    JobStay whole = stay;
    std::ranges::copy(closing_notes(), std::back_inserter(whole.notes));
    return whole;
  }
};

void fields(auto& field, Like<NodeJob> auto& job) {
  fields(field, job.stay);
  field("kind", job.kind);
  fields(field, job.handle);
  field("uid", job.uid);
  field("start_uptime_s", job.start_uptime);
  field("claims", job.claims);
  field("shares_gpus", job.shares_gpus);
  field("parent", job.parent);
  field("ends_with_agent", job.ends_with_agent);
  field("request", job.request);
  field("chose_profile", job.chose_profile);
  field("asked", job.asked);
  field("refusal", job.refusal);
  field("applied", job.applied);
  field("reasons", job.reasons);
  field("file_version", job.file_version);
  field("max_slowdown", job.max_slowdown);
  field("cap_spells", job.capped_periods);
  field("held_until_s", job.held_until);
  field("suspended_for", job.suspended_for);
  field("slowed_by", job.slowed_by);
  field("slowed_by_told", job.slowed_by_notified);
  field("lost_time", job.lost_time);
  field("is_first_node", job.is_first_node);
  field("readings_left_out", job.readings_left_out);
  field("accepts_idle_clock", job.accepts_idle_clock);
  field("waste", job.waste);
  field("steering", job.steering);
  field("not_governed", job.not_governed);
  field("cap_use", job.cap_use);
  field("cpu_share", job.cpu_share);
  field("progress_sum", job.progress_sum);
  field("energy_by_gpu", job.energy_by_gpu);
}

}  // namespace joulepod
