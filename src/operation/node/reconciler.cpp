#include "operation/node/reconciler.hpp"

#include "base/formats/human.hpp"

namespace joulepod {
namespace {

/// A lock lands on the nearest step of the clock.
constexpr Frequency clock_step_margin = 30 * units::MHz;

struct Findings {
  std::vector<std::string> drift;
  bool adopted = false;
};

std::string describe_control(const std::optional<Power>& limit) {
  return "a limit of " + format(limit);
}
std::string describe_control(const std::optional<NativeIds>& ids) {
  return ids && !ids->empty() ? "the profiles " + native_names(*ids) : "no workload profile";
}

/// Updates the record with the value that one control reads now. A value that joulepod neither
/// wrote nor was about to write is drift.
template <class T>
void observe_control(std::optional<T> GpuSetting::*control, const std::optional<T>& found,
                     bool rebooted, OnDrift on_drift, GpuRecord& record, Findings& findings) {
  if (!found) return;
  std::optional<T>& baseline = record.baseline.*control;
  const std::optional<T> applied = std::exchange(record.applied.*control, found);
  // No setting outlives a reboot, so what is found then is the site's, whatever it equals.
  if (rebooted || !applied) {
    baseline = found;
    return;
  }
  const std::optional<T> intended = record.intent ? (*record.intent).*control : applied;
  // The older profile calls pass through "none" on the way from one set to another.
  const bool half_written = intended != applied && found == T{};
  if (found == applied || found == intended || half_written) return;
  const bool held = applied != baseline || intended != baseline || record.is_steered;
  const bool adopt = !held || on_drift == OnDrift::adopt;
  findings.drift.push_back(fmt::format(
      "something else set {} in place of {}; {}", describe_control(found),
      describe_control(applied), adopt ? "that is now the baseline" : "it is being repaired"));
  if (adopt) baseline = found;
  findings.adopted = findings.adopted || (adopt && held);
}

void observe_clock(const Controls& found, bool rebooted, const NodeConfig& config,
                   std::optional<ClockRange> site_lock, GpuRecord& record, Findings& findings) {
  if (config.mistake && !rebooted) site_lock = record.baseline.clock;
  if (record.intent && record.intent->clock != record.applied.clock) record.clock_in_doubt = true;
  bool held = !rebooted && (record.clock_in_doubt || record.applied.clock != record.baseline.clock);
  const auto& lock = record.applied.clock;
  if (held && !record.clock_in_doubt && lock && found.clock > lock->high + clock_step_margin) {
    held = config.on_drift == OnDrift::repair;
    findings.drift.push_back(fmt::format("something else lifted the clock lock at {}; {}",
                                         format(lock->high),
                                         held ? "it is being repaired" : "it stays lifted"));
    findings.adopted = findings.adopted || !held;
    record.clock_in_doubt = true;
  }
  record.baseline.clock = site_lock;
  if (!held) {
    record.applied.clock = site_lock;
    record.clock_in_doubt = false;
  }
}

void note_enforcement(const Controls& found, GpuStatus& status) {
  status.enforced_limit = found.enforced_limit;
  status.enforced_profiles = found.enforced_profiles;
}

void hold_under_budget(const NodeState& state, GpuStatus& status) {
  // The governor needs the baseline's cap for its baseline periods, and a steady demand moves no
  // other job's cap.
  const bool may_be_steered =
      status.is_steered || (status.profile.is_auto() && !status.jobs.empty());
  status.demand =
      may_be_steered ? std::max(status.baseline.limit, status.wanted.limit) : status.wanted.limit;
  if (!status.range || !status.demand) return;
  const std::optional<BudgetCap> cap = budget_cap(state.policy.budget_caps, state.caps_in_force,
                                                  status.identity.uuid, *status.range);
  status.is_under_budget = cap && cap->most < status.baseline.limit;
  if (!cap || cap->most >= status.wanted.limit) return;
  status.wanted.limit = cap->most;
  status.capped_for = cap->reason;
}

void reset_baseline_to_default(const Abilities& abilities, GpuRecord& record) {
  if (abilities.power && record.baseline.limit) record.baseline.limit = abilities.power->factory;
  if (record.baseline.profiles) record.baseline.profiles->clear();
  // NVML cannot report a leftover clock lock, so force a reset.
  record.clock_in_doubt = true;
}

/// Under on_drift = "adopt", the request that was in force when something else changed the GPU
/// gives way to that change, for as long as it is the same request.
void yield_to_adopted_change(bool adopted_now, GpuRecord& record, Decision& decision) {
  const ProfileRequest winner{.profile = decision.winner.profile, .origin = decision.winner.origin};
  if (adopted_now) record.yielded = winner;
  if (record.yielded != winner) record.yielded.reset();
  if (!record.yielded || decision.setting == record.baseline) return;
  decision = {};
  decision.setting = record.baseline;
  decision.winner.origin.kind = OriginKind::adopted_change;
  decision.losses.push_back(
      {.text = describe(winner) + " gives way to a change that something else made",
       .job_id = winner.origin.job_id});
}

}  // namespace

GpuStatus examine(Gpu& gpu, NodeState& state, const NodeConfig& config,
                  const std::function<PowerCurve()>& curve) {
  GpuStatus status;
  status.identity = gpu.identity();
  for (const NodeJob& job : state.jobs) {
    if (job.has(status.identity.uuid) && !job.stay.finished) status.jobs.push_back(job.id());
  }
  const auto found = gpu.controls();
  if (!found) {
    status.error = found.error().message;
    return status;
  }

  GpuRecord& record = state.gpus[status.identity.uuid];
  const bool rebooted = record.boot_id != state.boot_id;
  record.boot_id = state.boot_id;
  Findings findings;
  observe_control(&GpuSetting::limit, found->limit, rebooted, config.on_drift, record, findings);
  observe_control(&GpuSetting::profiles, found->profiles, rebooted, config.on_drift, record,
                  findings);
  observe_clock(*found, rebooted, config, config.site_lock_of(status.identity.name), record,
                findings);
  record.intent.reset();
  if (state.to_default.contains(status.identity.uuid))
    reset_baseline_to_default(gpu.abilities(), record);
  if (!gpu.abilities().locks_clocks) record.clock_in_doubt = false;

  Decision decision =
      arbitrate(state, config, {status.identity, gpu.abilities(), record.baseline, curve});
  if (rebooted) record.yielded.reset();
  yield_to_adopted_change(findings.adopted, record, decision);

  status.profile = decision.winner.profile;
  status.origin = decision.winner.origin;
  status.locked = decision.winner.locked;
  status.method = decision.method;
  status.work = decision.work;
  status.unmet = decision.reasons;
  status.reasons = decision.reasons;
  status.losses = decision.losses;
  status.is_users_choice = decision.is_users_choice;
  status.eased = decision.eased;
  if (status.eased) status.reasons.push_back(*status.eased);
  for (const LostRequest& loss : status.losses) status.reasons.push_back(loss.text);
  status.is_clock_lowered = decision.is_clock_lowered;
  status.is_steered = decision.is_steered;
  if (status.is_steered) {
    status.reasons.emplace_back(status.profile.is_auto()
                                    ? "the governor chooses its setting for the job"
                                    : "the governor compares it with the baseline at times");
  }
  if (status.is_clock_lowered) status.reasons.emplace_back("its clock is lowered while it is idle");
  status.baseline = record.baseline;
  status.wanted = decision.setting;
  status.range = gpu.abilities().power;
  hold_under_budget(state, status);
  // It is cleared only once the GPU has its fixed setting again.
  record.is_steered =
      status.is_steered || (record.is_steered && !rebooted && needs_writing(status, record));
  status.before = record.applied;
  status.applied = record.applied;
  status.drift = findings.drift;
  note_enforcement(*found, status);
  return status;
}

bool needs_writing(const GpuStatus& status, const GpuRecord& record) {
  return status.wanted != record.applied || record.clock_in_doubt;
}

void write_and_read_back(Gpu& gpu, GpuRecord& record, GpuStatus& status) {
  const GpuSetting& wanted = status.wanted;
  std::vector<std::string> errors;
  std::size_t refused_values = 0;
  const auto succeeds = [&](const auto& outcome) {
    if (outcome) return true;
    errors.push_back(outcome.error().message);
    if (outcome.error().kind == Error::Kind::bad_input) ++refused_values;
    return false;
  };
  if (wanted.profiles && wanted.profiles != record.applied.profiles) {
    succeeds(gpu.set_profiles(*wanted.profiles));
  }
  if (wanted.limit && wanted.limit != record.applied.limit) {
    succeeds(gpu.set_power_limit(*wanted.limit));
  }
  if ((wanted.clock != record.applied.clock || record.clock_in_doubt) &&
      succeeds(gpu.set_clock_lock(wanted.clock))) {
    record.applied.clock = wanted.clock;
    record.clock_in_doubt = false;
  }
  // A lock that was refused is not joulepod's to reset.
  record.intent = GpuSetting{wanted.limit, wanted.profiles, record.applied.clock};

  if (const auto found = gpu.controls(); succeeds(found)) {
    if (found->limit) record.applied.limit = found->limit;
    if (found->profiles) record.applied.profiles = found->profiles;
    note_enforcement(*found, status);
    if (record.applied == record.intent) record.intent.reset();
    if (errors.empty() && record.applied != wanted) {
      errors.push_back(fmt::format("it was set to {}, but reads back as {}", describe(wanted),
                                   describe(record.applied)));
    }
  }
  status.applied = record.applied;
  if (errors.empty()) return;
  status.error = join(errors, "; ");
  status.values_refused = refused_values == errors.size();
}

}  // namespace joulepod
