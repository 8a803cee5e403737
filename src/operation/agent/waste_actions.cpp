#include "operation/agent/waste_actions.hpp"

#include <algorithm>

#include "base/formats/host_list.hpp"
#include "base/formats/human.hpp"
#include "base/os/users.hpp"
#include "operation/activity/views/activity_views.hpp"
#include "operation/node/arbitration.hpp"
#include "operation/node/logged_activity.hpp"

namespace joulepod {
namespace {

constexpr Duration retry_after = 10 * units::min;
/// The journal keeps this much for a server that is down.
constexpr std::size_t most_actions_kept = 32;
constexpr Duration actions_kept_for = units::day;

bool names(const std::vector<std::string>& list, const std::string& name) {
  return std::ranges::count(list, name) > 0 || std::ranges::count(list, "*") > 0;
}

bool is_for(const ActionRule& rule, const NodeJob& job) {
  const JobOwner& owner = job.stay.owner;
  return names(rule.partitions, owner.partition) && !names(rule.exempt_accounts, owner.account) &&
         !is_listed(rule.exempt_users, job.uid.value_or(-1), owner.user);
}

class WasteResponder {
 public:
  WasteResponder(NodeView& view, const WasteConfig& config, const WasteEvents& events)
      : view_(view), config_(config), events_(events), now_(view.now.uptime) {}

  WasteDecision respond() {
    std::vector<WasteAction>& kept = view_.state.waste_actions;
    std::erase_if(kept, [&](const WasteAction& action) {
      return action.time + actions_kept_for < view_.now.wall;
    });
    for (const WasteOrder& order : events_.answered) take_answer(order, true);
    for (NodeJob& job : view_.state.jobs) {
      if (!job.is_scheduled() || job.stay.finished || job.suspended_for) continue;
      lower_clocks(job);
      if (events_.holds_back || !job.is_first_node || now_ < job.waste.wait_until) continue;
      const JobActivity activity = activity_of(job);
      if (!activity.main_waste()) continue;
      if (!step_towards_cancelling(job, activity)) notify(job, activity);
    }
    return std::move(decision_);
  }

 private:
  [[nodiscard]] CurrentActivity current(const Claim& claim) const {
    return current_activity(claim.gpu, view_.state.jobs, view_.report.activity, now_);
  }

  /// The server's word is some seconds old, so it is taken only where this node does not gainsay
  /// it.
  [[nodiscard]] JobActivity activity_of(const NodeJob& job) const {
    JobActivity here;
    for (const Claim& claim : job.claims) here.add(current(claim));
    here.has_all_nodes =
        expand_hosts(job.stay.node_list).value_or(std::vector<std::string>{}).size() == 1;
    for (const WideJob& wide : events_.wide_jobs) {
      if (here.has_all_nodes || wide.job_id != job.id() || wide.attempt != job.stay.attempt)
        continue;
      const bool still_holds = here.wasted_gpus() == here.all_gpus() ||
                               wide.activity.wasted_gpus() < wide.activity.all_gpus();
      if (still_holds) return wide.activity;
    }
    return here;
  }

  void audit(WasteAction action) {
    std::vector<WasteAction>& kept = view_.state.waste_actions;
    action.time = view_.now.wall;
    if (!kept.empty())
      action.time = std::max(action.time, instant_at_ms(to_ms(kept.back().time) + 1));
    if (kept.size() >= most_actions_kept) kept.erase(kept.begin());
    kept.push_back(action);
    decision_.actions.push_back(std::move(action));
  }

  [[nodiscard]] bool is_dry(const ActionRule& rule) const {
    return rule.dry_run || view_.config.observe;
  }

  void record(NodeJob& job, WasteActionKind kind, const std::string& message,
              const ActionRule& rule) {
    audit({.kind = kind,
           .job_id = job.id(),
           .user = job.stay.owner.user,
           .message = message,
           .dry_run = is_dry(rule)});
    if (!is_dry(rule)) job.note(message);
  }

  void give_order(NodeJob& job, WasteActionKind kind, const JobActivity& activity,
                  const std::string& message, const ActionRule& rule) {
    record(job, kind, message, rule);
    const WasteOrder order{.kind = kind,
                           .job = job.on_node(view_.config.node_name),
                           .stay = job.stay.key(),
                           .cause = activity.main_waste().value(),
                           .message = message};
    if (is_dry(rule)) return take_answer(order, is_dry(config_.notify));
    job.waste.wait_until = now_ + retry_after;
    decision_.orders.push_back(order);
  }

  /// A warning counts only once the scheduler has taken it. One that nobody saw, in a dry run,
  /// cannot stand for a real notice.
  void take_answer(const WasteOrder& order, bool stands_for_notice) {
    const auto job = std::ranges::find(view_.state.jobs, order.stay,
                                       [](const NodeJob& each) { return each.stay.key(); });
    const bool is_here = job != view_.state.jobs.end();
    if (order.error) {
      audit({.kind = order.kind,
             .job_id = order.job.job_id,
             .user = is_here ? job->stay.owner.user : "",
             .message = order.message,
             .error = order.error});
      if (is_here) std::erase(job->stay.notes, order.message);
    }
    if (order.error || !is_here) return;
    job->waste.wait_until = {};
    if (stands_for_notice) job->waste.notified.insert(order.cause);
    if (order.kind == WasteActionKind::notify) return;
    ++job->waste.cancel_steps;
    job->waste.last_cancel_step = now_;
  }

  void notify(NodeJob& job, const JobActivity& activity) {
    const bool is_due = activity.longest_waste >= config_.notify.after &&
                        !job.waste.notified.contains(activity.main_waste().value());
    if (!is_due || !is_for(config_.notify, job)) return;
    const std::string where =
        activity.has_all_nodes ? "" : fmt::format("on {}, ", view_.config.node_name);
    give_order(job, WasteActionKind::notify, activity, where + describe_waste(activity),
               config_.notify);
  }

  /// Each step also waits its full time after the one before, so that a late warning still gives
  /// the notice that it states. Returns whether it took one.
  bool step_towards_cancelling(NodeJob& job, const JobActivity& activity) {
    WasteResponse& response = job.waste;
    if (!can_cancel_jobs(job.handle.scheduler)) return false;
    if (!activity.is_wholly_empty_or_hung() || !is_for(config_.cancel, job)) return false;
    // Warnings were of an earlier spell, or were only a dry run's.
    const bool start_again = activity.shortest_waste < now_ - response.last_cancel_step ||
                             response.steps_were_dry != is_dry(config_.cancel);
    if (start_again) response.cancel_steps = 0;
    response.steps_were_dry = is_dry(config_.cancel);

    std::vector<Duration> times = config_.warn_after;
    times.push_back(config_.cancel.after);
    const auto step = static_cast<std::size_t>(response.cancel_steps);
    if (step >= times.size() || activity.shortest_waste < times[step]) return false;
    if (step > 0 && now_ - response.last_cancel_step < times[step] - times[step - 1]) return false;

    if (step == config_.warn_after.size()) {
      give_order(job, WasteActionKind::cancel, activity,
                 describe_waste(activity) + ", so the job is cancelled", config_.cancel);
    } else {
      give_order(
          job, WasteActionKind::warn, activity,
          fmt::format("{}; unless work resumes, the job will be cancelled in {} (warning {} of {})",
                      describe_waste(activity), format(times.back() - times[step]), step + 1,
                      config_.warn_after.size()),
          config_.cancel);
    }
    return true;
  }

  [[nodiscard]] bool serves(const NodeJob& job) const {
    const auto is_for_inference = [](const std::string& profile) {
      return work_of(native_ids_in(profile).value_or(NativeIds{})) == Work::memory_bound;
    };
    const auto has_inference_profile = [&](const Claim& claim) {
      const auto record = view_.state.gpus.find(claim.gpu);
      return record != view_.state.gpus.end() && is_for_inference(record->second.profile.text());
    };
    return names(config_.serving_partitions, job.stay.owner.partition) ||
           is_for_inference(job.asked) || std::ranges::any_of(job.claims, has_inference_profile);
  }

  [[nodiscard]] bool may_lower(const std::string& uuid) const {
    const auto can_lock = [&](const auto& gpu) {
      return gpu->identity().uuid == uuid && gpu->abilities().locks_clocks;
    };
    return std::ranges::any_of(view_.gpus.gpus, can_lock) && !view_.state.restored.contains(uuid) &&
           !has_locked_profile(view_.state, view_.config, uuid);
  }

  void lower_clocks(NodeJob& job) {
    const ActionRule& rule = config_.lower_clock;
    std::set<std::string> wanted;
    JobActivity idle;
    if (!events_.holds_back && is_for(rule, job) && (job.accepts_idle_clock || !serves(job))) {
      for (const Claim& claim : job.claims) {
        const CurrentActivity gpu = current(claim);
        const bool is_due =
            gpu.activity == Activity::idle && gpu.lasted >= rule.after && may_lower(claim.gpu);
        idle.add(is_due ? gpu : CurrentActivity{});
        if (is_due) wanted.insert(claim.gpu);
      }
    }
    // The node's log has each later change of the clock.
    if (!wanted.empty() && job.waste.lowering_was_dry != is_dry(rule)) {
      job.waste.lowering_was_dry = is_dry(rule);
      record(job, WasteActionKind::lower_clock,
             describe_waste(idle) + ", so the clock is lowered until work returns", rule);
    }
    if (is_dry(rule)) wanted.clear();
    std::ranges::set_symmetric_difference(
        wanted, job.waste.lowered_clocks,
        std::inserter(view_.state.pending, view_.state.pending.end()));
    job.waste.lowered_clocks = std::move(wanted);
  }

  NodeView& view_;
  const WasteConfig& config_;
  const WasteEvents& events_;
  Duration now_;
  WasteDecision decision_;
};

}  // namespace

WasteDecision respond_to_waste(NodeView& view, const WasteConfig& config,
                               const WasteEvents& events) {
  return WasteResponder(view, config, events).respond();
}

std::string describe(const WasteAction& action) {
  std::string how = action.dry_run ? ", as a dry run" : "";
  if (action.error) how = " failed: " + *action.error;
  return fmt::format("job {} of {}: {}{}: {}", action.job_id, action.user,
                     name_in(waste_action_names, action.kind), how, action.message);
}

}  // namespace joulepod
