#include "node/node.hpp"

#include "formats/human.hpp"
#include "node/meter.hpp"
#include "node/requests.hpp"

namespace joulepod {
namespace {

/// Past this many rows, even a pass that is in a hurry stores them.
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
    if (pass_.meter || !state_.unsettled.empty() ||
        std::ranges::any_of(state_.jobs, has_finished)) {
      read_meter(state_, take_sample(hardware_, view_.gpus, view_.now), view_.config.meter);
    }
    std::vector<NodeJob> finished;
    std::ranges::copy_if(state_.jobs, std::back_inserter(finished), has_finished);
    std::erase_if(state_.jobs, has_finished);
    examine_gpus();
    if (pass_.all_gpus) report_.host_power = host_power();
    if (pass_.dry_run) return;

    const bool journalled = succeeds(storage_.save(state_));
    // The server counts on a ceiling that is reported, so it must be one that will last.
    if (journalled) report_.policy = state_.policy;
    for (std::size_t i = 0; i < examined_.size(); ++i) {
      set_gpu(*examined_[i], report_.gpus[i], journalled);
    }
    for (NodeJob& job : state_.jobs) tell(job);
    for (const NodeJob& job : finished) {
      if (job.stay.end_estimated)
        storage_.log(fmt::format("job {} is gone, and was closed", job.id()));
      if (state_.live_job(job.id()) == nullptr) succeeds(storage_.publish(job));
    }
    if (!journalled) return;
    deliver_usage();
    succeeds(storage_.save(state_));
  }

 private:
  static bool has_finished(const NodeJob& job) { return job.stay.finished; }

  bool succeeds(const Result<void>& outcome) {
    if (!outcome) report_.failures.push_back(outcome.error().message);
    return outcome.has_value();
  }

  void examine_gpus() {
    std::set<std::string> present;
    for (const auto& gpu : view_.gpus.gpus) {
      const std::string& uuid = gpu->identity().uuid;
      present.insert(uuid);
      if (!pass_.all_gpus && !state_.unsettled.contains(uuid)) continue;
      GpuStatus status =
          examine(*gpu, state_, view_.config, [&] { return hardware_.model_of(*gpu).curve; });
      if (pass_.all_gpus) {
        GpuReading reading = gpu->read();
        status.power = reading.power;
        status.throttle_reasons = std::move(reading.throttle_reasons);
      }
      if (!status.error && !report_.observing && needs_writing(status, state_.gpus[uuid])) {
        state_.gpus[uuid].intent = status.wanted;
        state_.unsettled.insert(uuid);
      }
      examined_.push_back(gpu.get());
      report_.gpus.push_back(std::move(status));
    }
    account_for_missing(present);
  }

  std::optional<Power> host_power() {
    const MeterState& meter = state_.meter;
    std::optional<Power> measured;
    if (view_.now.uptime - meter.host_read_at <= view_.config.meter.bucket)
      measured = meter.host.node_power;
    for (const auto& [uuid, mark] : meter.gpus) {
      measured = measured && mark.power ? std::optional(*measured - *mark.power) : std::nullopt;
    }
    if (measured > Power{}) return measured;
    if (view_.config.meter.host_power || examined_.empty()) return view_.config.meter.host_power;
    const std::optional<Power> each = hardware_.model_of(*examined_.front()).host_power;
    return each ? std::optional(*each * static_cast<double>(examined_.size())) : std::nullopt;
  }

  void account_for_missing(const std::set<std::string>& present) {
    const auto& unreachable = view_.gpus.unreachable;
    if (pass_.all_gpus) std::ranges::copy(unreachable, std::back_inserter(report_.failures));
    for (const auto& [uuid, record] : state_.gpus) {
      if (present.contains(uuid) || !record.held() || record.boot_id != state_.boot_id) continue;
      if (!pass_.all_gpus && !state_.unsettled.contains(uuid)) continue;
      report_.failures.push_back(fmt::format("{} cannot be reached, and may still have {}", uuid,
                                             describe(record.applied)));
    }
    // A board that has not come back after a reboot has been taken out.
    if (present.empty() || !unreachable.empty()) return;
    std::erase_if(state_.gpus, [&](const auto& entry) {
      return !present.contains(entry.first) && entry.second.boot_id != state_.boot_id;
    });
    std::erase_if(state_.unsettled, [&](const std::string& uuid) {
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
      if (status.power) status.power = gpu.read().power;
      storage_.log(fmt::format("GPU {}: {} from {}: now {}, was {}", status.identity.index,
                               status.profile, status.origin, describe(status.applied),
                               describe(status.before)));
    }
    if (view_.config.observe && record.held()) {
      status.error = fmt::format(
          "it still has {} from before the node only observed; set observe = false, and restore",
          describe(record.applied));
    }
    const bool settled = !status.error && !needs_writing(status, record);
    if (settled) record.profile = status.profile;
    if (settled || (report_.observing && !record.held())) state_.unsettled.erase(uuid);
  }

  /// Records on the job what its GPUs have, and why.
  void tell(NodeJob& job) {
    std::set<std::string> applied;
    std::set<std::string> reasons;
    for (const Claim& claim : job.claims) applied.insert(profile_in_force(state_, claim.gpu));
    bool examined = false;
    std::optional<Power> cap;
    for (const GpuStatus& status : report_.gpus) {
      if (!job.has(status.identity.uuid)) continue;
      examined = true;
      if (status.capped_for && status.applied.limit < status.demand)
        cap = std::min(status.applied.limit, cap ? cap : status.applied.limit);
      for (const std::string& drift : status.drift) {
        job.note(fmt::format("GPU {}: {}", status.identity.index, drift));
      }
      if (status.error)
        reasons.insert(fmt::format("GPU {}: {}", status.identity.index, *status.error));
      if (job.request) add_reasons(job, status, reasons);
    }
    if (!examined) return;
    track_cap(job.cap_spells, cap, state_.policy.ceiling.reason, view_.now.wall);
    if (!job.refusal.empty()) reasons.insert(job.refusal);
    if (job.request && view_.config.observe)
      reasons.insert("this node only observes, so no profile is applied");
    job.applied = join(std::vector(applied.begin(), applied.end()), ",");
    job.reasons.assign(reasons.begin(), reasons.end());
    for (const std::string& reason : job.reasons) job.note(reason);
    succeeds(storage_.publish(job));
  }

  /// That other requests lost to the job's is nothing that its owner needs to hear.
  static void add_reasons(const NodeJob& job, const GpuStatus& status,
                          std::set<std::string>& reasons) {
    reasons.insert(status.unmet.begin(), status.unmet.end());
    for (const LostRequest& loss : status.losses) {
      if (loss.job_id == job.id()) reasons.insert(loss.text);
    }
    if (status.enforced_limit && status.enforced_limit < status.applied.limit) {
      reasons.insert(
          fmt::format("the BMC or the board holds the GPU at {}", format(status.enforced_limit)));
    }
  }

  void deliver_usage() {
    UsageBatch& outbox = state_.meter.outbox;
    if (outbox.rows.size() <= (pass_.defer_usage ? most_deferred_rows : 0)) return;
    outbox.node = view_.config.node_name;
    if (succeeds(storage_.store_usage(outbox))) outbox = {};
  }

  NodeView& view_;
  NodeState& state_;
  NodeReport& report_;
  const Pass& pass_;
  Hardware& hardware_;
  Storage& storage_;
  std::vector<Gpu*> examined_;
};

void notice_reboot(NodeState& state, const std::string& boot_id) {
  if (std::exchange(state.boot_id, boot_id) == boot_id) return;
  for (NodeJob& job : state.jobs) {
    job.note("the node rebooted under it");
    finish_job(state, job, Ending::estimated);
  }
  for (const auto& [uuid, record] : state.gpus) {
    if (record.held() || state.restored.contains(uuid)) state.unsettled.insert(uuid);
  }
  state.restored.clear();
  state.ceiling_lifted = false;
}

}  // namespace

Result<NodeReport> Node::update(const Pass& pass, const Edit& edit) {
  // Starting NVML is the slow part, and need not keep other hooks waiting.
  const auto gpus = hardware_.gpus();
  const Descriptor lock = pass.dry_run ? Descriptor() : TRY(storage_.lock());
  NodeState state = TRY(storage_.load());
  const GpuSet no_gpus;
  const Moment now = hardware_.now();
  NodeReport report{.node = config_.node_name,
                    .simulated = gpus && (*gpus)->simulated,
                    .observing = config_.observe || pass.observe,
                    .dry_run = pass.dry_run,
                    .policy = state.policy};
  if (!gpus) report.failures.push_back(gpus.error().message);
  NodeView view{state, gpus ? **gpus : no_gpus, config_, now, report};

  notice_reboot(state, now.boot_id);
  for (NodeJob& job : state.jobs) {
    if (job.process && identify_process(job.process->pid) != job.process)
      finish_job(state, job, Ending::estimated);
  }
  if (auto edited = edit ? edit(view) : Result<void>{}; !edited) {
    return Failure(gpus ? edited.error() : gpus.error());
  }
  Reconciliation(view, pass, hardware_, storage_).run();

  for (const GpuStatus& status : report.gpus) {
    if (status.error)
      report.failures.push_back(fmt::format("GPU {}: {}", status.identity.index, *status.error));
  }
  report.jobs = std::move(state.jobs);
  report.ceiling_lifted = state.ceiling_lifted;
  return report;
}

}  // namespace joulepod
