#include "operation/node/node.hpp"

#include "base/formats/human.hpp"
#include "operation/node/interval_energy.hpp"
#include "operation/node/job_slowdown.hpp"
#include "operation/node/logged_activity.hpp"
#include "operation/node/meter.hpp"
#include "operation/node/requests.hpp"
#include "operation/node/steering.hpp"

namespace joulepod {
namespace {

/// Past this many rows, even a pass with `defer_usage` stores them.
constexpr std::size_t most_deferred_rows = 64;

/// One pass over a node, from the edited requests to the saved journal.
class Reconciliation {
 public:
  Reconciliation(NodeView& view, const Pass& pass, Hardware& hardware, Storage& storage)
      : view_(view),
        state_(view.state),
        report_(view.report),
        pass_(pass),
        hardware_(hardware),
        storage_(storage) {}

  void run() {
    const auto changes = [](const NodeJob& job) { return job.is_new || job.stay.finished; };
    const bool reads_meter =
        pass_.meter || !state_.pending.empty() || std::ranges::any_of(state_.jobs, changes);
    only_steers_ = !reads_meter && !state_.to_steer.empty();
    if (reads_meter) meter();
    if (report_.is_cpu_only) report_.longest_sample_gap = longest_host_gap(state_.meter.host);
    std::vector<NodeJob> finished;
    std::ranges::copy_if(state_.jobs, std::back_inserter(finished), has_finished);
    std::erase_if(state_.jobs, has_finished);
    examine_gpus();
    report_.host_power = host_power();
    if (pass_.dry_run) return;

    Warnings repeated_by_the_second_save;
    const Result<void> saved = save(repeated_by_the_second_save);
    record_if_failed(saved);
    const bool journalled = saved.has_value();
    // The server relies on the budget caps that a node reports, so report only those that are
    // saved.
    if (journalled) report_.policy = state_.policy;
    for (std::size_t i = 0; i < examined_.size(); ++i) {
      set_gpu(*examined_[i], report_.gpus[i], journalled);
    }
    for (NodeJob& job : state_.jobs) record_outcome(job);
    for (const NodeJob& job : finished) {
      if (job.stay.end_estimated)
        storage_.log(fmt::format("job {} is gone, and was closed", job.id()));
      if (!journalled) storage_.mark_ended(job);
      if (state_.live_job(job.id()) == nullptr) record_if_failed(storage_.publish(job));
    }
    if (!journalled) return;
    if (!only_steers_) deliver_usage();
    record_if_failed(save(report_.failures));
  }

 private:
  static bool has_finished(const NodeJob& job) { return job.stay.finished; }

  /// Progress is read at the same moment as the energy that it is held against.
  void meter() {
    for (NodeJob& job : state_.jobs) {
      const std::optional<JobProgress> written = job.is_new ? std::nullopt : storage_.progress(job);
      if (!written) continue;
      job.progress_sum.add(*written);
      job.stay.progress = job.progress_sum.total();
    }
    Sample sample = take_sample(hardware_, view_.gpus, view_.now, state_.meter);
    sample.is_cpu_only = report_.is_cpu_only;
    read_meter(state_, sample, report_.activity, view_.config.meter);
    for (const NodeJob& job : state_.jobs) {
      if (job.id() == report_.job_id) report_.job_energy = job.energy_by_gpu;
    }
  }

  Result<void> save(Warnings& problems) {
    return only_steers_ ? storage_.save_steering(state_) : storage_.save(state_, problems);
  }

  void record_if_failed(const Result<void>& outcome) {
    if (!outcome) report_.failures.push_back(outcome.error().message);
  }

  void examine_gpus() {
    std::set<std::string> present;
    for (const auto& gpu : view_.gpus.gpus) {
      const std::string& uuid = gpu->identity().uuid;
      present.insert(uuid);
      if (!pass_.all_gpus && !state_.pending.contains(uuid) && !state_.to_steer.contains(uuid))
        continue;
      const bool was_steered = state_.gpus.contains(uuid) && state_.gpus[uuid].is_steered;
      GpuStatus status =
          examine(*gpu, state_, view_.config, [&] { return hardware_.model_of(*gpu).curve; });
      // The synced journal must say that a GPU is steered before an unsynced one says how.
      if (status.is_steered != was_steered) only_steers_ = false;
      if (pass_.all_gpus) {
        GpuReading reading = gpu->read();
        status.power = reading.power;
        status.throttle_reasons = std::move(reading.throttle_reasons);
        status.was_throttled = has_been_throttled(uuid, reading.throttled);
      }
      if (!status.error && !report_.observing && needs_writing(status, state_.gpus[uuid])) {
        state_.gpus[uuid].intent = status.wanted;
        state_.pending.insert(uuid);
      }
      examined_.push_back(gpu.get());
      report_.gpus.push_back(std::move(status));
    }
    if (!view_.gpus.partial) account_for_missing(present);
  }

  [[nodiscard]] bool has_been_throttled(const std::string& uuid,
                                        std::optional<Duration> throttled) const {
    const auto mark = state_.meter.gpus.find(uuid);
    return mark != state_.meter.gpus.end() && mark->second.throttled &&
           throttled > mark->second.throttled;
  }

  std::optional<Power> host_power() {
    const MeterState& meter = state_.meter;
    const bool is_recent = view_.now.uptime - meter.host_read_at <= view_.config.meter.bucket;
    if (is_recent && meter.host_estimate.power) return meter.host_estimate.power;
    if (view_.config.meter.host_power || examined_.empty()) return view_.config.meter.host_power;
    const std::optional<Power> each = hardware_.model_of(*examined_.front()).host_power;
    return each ? std::optional(*each * static_cast<double>(view_.gpus.gpus.size())) : std::nullopt;
  }

  void account_for_missing(const std::set<std::string>& present) {
    const auto& unreachable = view_.gpus.unreachable;
    if (pass_.all_gpus) std::ranges::copy(unreachable, std::back_inserter(report_.failures));
    for (const auto& [uuid, record] : state_.gpus) {
      if (present.contains(uuid) || !record.held() || record.boot_id != state_.boot_id) continue;
      if (!pass_.all_gpus && !state_.pending.contains(uuid)) continue;
      report_.failures.push_back(fmt::format("{} cannot be reached, and may still have {}", uuid,
                                             describe(record.applied)));
    }
    // A board that has not come back after a reboot has been taken out.
    if (present.empty() || !unreachable.empty()) return;
    std::erase_if(state_.gpus, [&](const auto& entry) {
      return !present.contains(entry.first) && entry.second.boot_id != state_.boot_id;
    });
    std::erase_if(state_.pending, [&](const std::string& uuid) {
      return !present.contains(uuid) && !state_.gpus.contains(uuid);
    });
  }

  void set_gpu(Gpu& gpu, GpuStatus& status, bool journalled) {
    const std::string& uuid = status.identity.uuid;
    for (const std::string& drift : status.drift) {
      storage_.log(fmt::format("GPU {}: {}", status.identity.index, drift));
    }
    if (status.error) return;
    GpuRecord& record = state_.gpus[uuid];
    // Going back to the baseline needs no record of intent, so it works on a full disk.
    if (record.intent && !journalled && status.wanted != status.baseline) {
      status.error = "it is left as it is, since the journal cannot be written";
    } else if (record.intent) {
      write_and_read_back(gpu, record, status);
      if (status.power) {
        GpuReading reading = gpu.read();
        status.power = reading.power;
        status.throttle_reasons = std::move(reading.throttle_reasons);
      }
      if (!only_steers_ || status.error)
        storage_.log(fmt::format("GPU {}: {} from {}{}: now {}, was {}", status.identity.index,
                                 status.profile.text(), describe(status.origin),
                                 status.is_clock_lowered ? ", while idle" : "",
                                 describe(status.applied), describe(status.before)));
    }
    if (view_.config.observe && record.held()) {
      status.error = fmt::format(
          "it still has {} from before the node only observed; set observe = false, and restore",
          describe(record.applied));
    }
    const bool settled = !status.error && !needs_writing(status, record);
    if (settled) {
      record.profile = status.profile;
      record.is_steered = status.is_steered;
    }
    if (settled || (report_.observing && !record.held())) state_.pending.erase(uuid);
  }

  /// Records on the job what its GPUs have, and why.
  void record_outcome(NodeJob& job) {
    if (!job.has_gpus()) {
      job.applied = ProfileName().text();
      if (job.id() == report_.job_id) record_if_failed(storage_.publish(job));
      return;
    }
    std::set<std::string> applied;
    std::set<std::string> reasons;
    for (const Claim& claim : job.claims)
      applied.insert(profile_in_force(state_, claim.gpu).text());
    bool examined = false;
    for (const GpuStatus& status : report_.gpus) {
      if (!job.has(status.identity.uuid)) continue;
      examined = true;
      for (const std::string& drift : status.drift) {
        job.note(fmt::format("GPU {}: {}", status.identity.index, drift));
      }
      if (status.error) reasons.insert(status.failure());
      if (status.eased) reasons.insert(*status.eased);
      if (job.request) add_reasons(job, status, reasons);
    }
    if (!examined) return;
    const auto curves = [this](std::size_t gpu) {
      return hardware_.model_of(*examined_[gpu]).curve;
    };
    record_slowdown(job, report_.gpus, curves, view_.now);
    if (job.slowed_by) reasons.insert(*job.slowed_by);
    if (!job.refusal.empty()) reasons.insert(job.refusal);
    if (job.request && view_.config.observe)
      reasons.insert("this node only observes, so no profile is applied");
    job.applied = join(std::vector(applied.begin(), applied.end()), ",");
    job.reasons.assign(reasons.begin(), reasons.end());
    for (const std::string& reason : job.reasons) job.note(reason);
    record_if_failed(storage_.publish(job));
  }

  /// Leaves out other requests that lost to the job's, which are of no interest to its owner.
  static void add_reasons(const NodeJob& job, const GpuStatus& status,
                          std::set<std::string>& reasons) {
    reasons.insert(status.unmet.begin(), status.unmet.end());
    for (const LostRequest& loss : status.losses) {
      if (loss.job_id == job.id()) reasons.insert(loss.text);
    }
    if (status.is_held_from_outside()) {
      reasons.insert(
          fmt::format("the BMC or the board holds the GPU at {}", format(status.enforced_limit)));
    }
  }

  void deliver_usage() {
    UsageBatch& outbox = state_.meter.outbox;
    if (outbox.rows.size() <= (pass_.defer_usage ? most_deferred_rows : 0)) return;
    outbox.node = state_.meter.node;
    const Result<void> stored = storage_.store_usage(outbox);
    record_if_failed(stored);
    if (stored) outbox = {};
  }

  NodeView& view_;
  NodeState& state_;
  NodeReport& report_;
  const Pass& pass_;
  Hardware& hardware_;
  Storage& storage_;
  std::vector<Gpu*> examined_;
  bool only_steers_ = false;
};

void handle_reboot(NodeState& state, const Moment& now) {
  if (state.boot_id == now.boot_id) return;
  state.boot_id = now.boot_id;
  state.tracked_since = now.uptime;
  state.assumed_contact.reset();
  state.agent.reset();
  // The reboot has cleared every GPU's budget cap.
  state.caps_in_force = {};
  for (NodeJob& job : state.jobs) {
    job.note("the node rebooted under it");
    finish_job(state, job, Ending::estimated);
  }
  for (const auto& [uuid, record] : state.gpus) {
    if (record.held() || state.restored.contains(uuid)) state.pending.insert(uuid);
  }
  state.restored.clear();
  state.budget_lifted = false;
}

/// Any pass lifts a lowered clock once its GPU is not known to be idle, as after the agent's death.
void lift_idle_clocks(NodeView& view) {
  NodeState& state = view.state;
  for (NodeJob& job : state.jobs) {
    for (const std::string& gpu : std::set(job.waste.lowered_clocks)) {
      const CurrentActivity now =
          current_activity(gpu, state.jobs, view.report.activity, view.now.uptime);
      if (now.activity == Activity::idle && !state.restored.contains(gpu)) continue;
      job.waste.lowered_clocks.erase(gpu);
      state.pending.insert(gpu);
    }
  }
}

/// Works out which budget caps apply now, from the server's last reply.
void follow_lease(NodeView& view, std::optional<Contact> contact) {
  NodeState& state = view.state;
  const Moment& now = view.now;
  const BudgetCaps& budget_caps = state.policy.budget_caps;
  if (contact && contact->boot_id == now.boot_id) {
    state.assumed_contact.reset();
  } else {
    contact = state.assumed_contact.value_or(assumed_contact(now, state.server_clock_ahead));
    state.assumed_contact = contact;
  }
  if (budget_caps.fallback.lease) {
    const Instant server_time = contact->server_time + (now.uptime - contact->answered_at());
    const Duration ahead = server_time - now.wall;
    if (std::abs((ahead - state.server_clock_ahead) / units::s) > 1)
      state.server_clock_ahead = ahead;
  }
  const CapsInForce in_force = caps_in_force(budget_caps, *contact, now.uptime);
  const bool has_changed = state.caps_in_force != in_force;
  state.caps_in_force = in_force;
  if (has_changed) mark_all_pending(view);
  view.report.lease = in_force.state;
  view.report.caps_change_at = next_cap_change(budget_caps, *contact, now.uptime);
}

}  // namespace

Result<NodeReport> Node::update(const Pass& pass, const Edit& edit) {
  // Starting NVML is the slow part, and need not keep other hooks waiting.
  const auto gpus = hardware_.gpus();
  const auto locks = pass.dry_run ? std::vector<Descriptor>() : TRY(storage_.lock());
  NodeState state = TRY(storage_.load());
  const GpuSet no_gpus;
  ActivityLog activity = state.jobs.empty() ? ActivityLog{} : storage_.activity();
  const Moment now = hardware_.now();
  NodeReport report{.node = config_.node_name,
                    .simulated = gpus && (*gpus)->simulated,
                    .observing = config_.observe || pass.observe,
                    .dry_run = pass.dry_run,
                    .policy = state.policy,
                    .keeps_leases = true,
                    .boot_id = now.boot_id,
                    .uptime = now.uptime};
  if (activity.boot_id == now.boot_id) report.activity = std::move(activity);
  report.has_unreachable_gpus =
      gpus ? !(*gpus)->unreachable.empty() : !state.gpus.empty() || hardware_.has_gpus_installed();
  if (!gpus && (report.has_unreachable_gpus || !pass.may_lack_gpus))
    report.failures.push_back(gpus.error().message);
  report.is_cpu_only = (!gpus || ((*gpus)->gpus.empty() && !(*gpus)->partial)) &&
                       !report.has_unreachable_gpus && state.meter.gpus.empty() &&
                       !hardware_.has_gpus_installed();
  NodeView view{.state = state,
                .gpus = gpus ? **gpus : no_gpus,
                .config = config_,
                .now = now,
                .report = report};

  follow_node_name(state, config_);
  handle_reboot(state, now);
  for (NodeJob& job : state.jobs) {
    if (job.handle.has_lost_its_process()) finish_job(state, job, Ending::estimated);
  }
  if (state.agent && identify_process(state.agent->pid) != state.agent)
    set_agent(state, std::nullopt);
  if (auto edited = edit ? edit(view) : Result<void>{}; !edited) {
    return Failure(gpus ? edited.error() : gpus.error());
  }
  lift_idle_clocks(view);
  follow_lease(view, storage_.contact());
  Reconciliation(view, pass, hardware_, storage_).run();

  for (const GpuStatus& status : report.gpus) {
    if (status.error) report.failures.push_back(status.failure());
  }
  report.tracked_since = state.tracked_since;
  report.readings_left_out = state.meter.readings_left_out;
  report.jobs = std::move(state.jobs);
  report.waste_actions = std::move(state.waste_actions);
  report.budget_lifted = state.budget_lifted;
  return report;
}

}  // namespace joulepod
