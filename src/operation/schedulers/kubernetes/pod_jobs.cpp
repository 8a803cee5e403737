#include "operation/schedulers/kubernetes/pod_jobs.hpp"

#include "base/formats/values.hpp"
#include "operation/node/logged_activity.hpp"
#include "operation/node/requests.hpp"
#include "operation/schedulers/kubernetes/devices.hpp"

namespace joulepod {
namespace {

/// A kubelet is back from a restart in less.
constexpr Duration kubelet_grace = 30 * units::s;
/// A pod's start time is in whole seconds, and the kubelet is asked once a second.
constexpr Duration usual_start_delay = 3 * units::s;

constexpr const char* watched_note =
    "NRI is off, so the agent saw its start and its end by watching, each within 2 s";

bool is_live_pods_job(const NodeJob& job) {
  return job.handle.scheduler == SchedulerKind::kubernetes && !job.stay.finished;
}

auto device_of(const Claim& claim) { return std::tie(claim.gpu, claim.slice); }

/// As under Slinky, where a pod has the node's GPUs and Slurm hands them on. The inner job is
/// charged and sets the profile, so that the GPU counts once.
void leave_to_other_schedulers(const NodeState& state, NodeJob& job) {
  for (const NodeJob& other : state.jobs) {
    if (!other.is_scheduled() || other.stay.finished || is_live_pods_job(other)) continue;
    const auto is_the_others = [&](const Claim& claim) {
      return claims_overlap(other, {.claims = {claim}});
    };
    if (std::erase_if(job.claims, is_the_others) > 0)
      job.note(fmt::format("{}'s jobs are charged for the GPUs that they had at the same time",
                           title_of(other.handle.scheduler)));
  }
}

/// A pod of which the API server has said nothing is charged to its namespace under its own name.
/// After a restart of the agent, though, the journal knows whose its GPUs are.
Owner owner_for_unknown_pod(const NodeState& state, const NodePods& pods, const ObjectName& name,
                            const NodeJob& with_its_claims) {
  for (const NodeJob& job : state.jobs) {
    const bool was_its_job = !pods.scheduled_jobs && is_live_pods_job(job) &&
                             job.stay.owner.account == name.name_space &&
                             claims_overlap(job, with_its_claims);
    if (was_its_job) return owner_with_id(job.id(), job.stay.attempt).value_or(Owner{});
  }
  return {.kind = OwnerKind::pod, .object = name};
}

bool has_no_process(const NodeView& view, const NodeJob& job) {
  return std::ranges::all_of(job.claims, [&](const Claim& claim) {
    return current_activity(claim.gpu, view.state.jobs, view.report.activity, view.now.uptime)
               .activity == Activity::empty;
  });
}

bool has_several_nodes(const NodeJob& job) { return contains(job.stay.node_list, ","); }

/// The meter and the governor take a stay's GPUs, and its part in a wider job, as fixed.
bool is_same_stay(const NodeJob& old, const NodeJob& now) {
  return std::ranges::equal(old.claims, now.claims, {}, device_of, device_of) &&
         has_several_nodes(old) == has_several_nodes(now) && old.is_first_node == now.is_first_node;
}

}  // namespace

Result<Claim> PodJobs::find_device(const NodeView& view, const PodOnNode& pod,
                                   const std::string& device) {
  const std::string id = pod.id_of(device);
  Result<Claim> claim = claims_.contains(id) ? claims_.at(id) : claim_of_device(view.gpus, id);
  if (claim) {
    claim->device = device;
    claims_[id] = *claim;
    // A kubelet that restarts deletes the node's ResourceSlices, and with them the UUIDs.
    claims_[device] = *claim;
    return claim;
  }
  // The agent may have restarted while the API server or the driver is down.
  for (const NodeJob& job : view.state.jobs) {
    const auto known = std::ranges::find(job.claims, std::optional(device), &Claim::device);
    if (known != job.claims.end()) return *known;
  }
  return claim;
}

void PodJobs::add_claims(const NodeView& view, const PodOnNode& pod, NodeJob& job) {
  for (const std::string& device : pod.devices) {
    const Result<Claim> claim = find_device(view, pod, device);
    if (!claim) job.note(claim.error().message);
    // A device that cannot be found is still the job's. Its energy is unknown, and not zero.
    const Claim own = claim.value_or(Claim{device});
    if (std::ranges::count(job.claims, device_of(own), device_of) == 0) job.claims.push_back(own);
    job.shares_gpus = job.shares_gpus || is_replica(device);
  }
  std::ranges::sort(job.claims, {}, device_of);
}

void PodJobs::describe_job(const NodeView& view, Gang& gang) const {
  NodeJob& job = gang.job;
  const std::string& node = view.config.node_name;
  job.handle.scheduler = SchedulerKind::kubernetes;
  job.stay.cluster = config_.cluster;
  job.stay.job_id = gang.owner.job_id();
  job.stay.attempt = gang.owner.attempt();
  job.stay.name = gang.owner.object.name;
  job.stay.owner = {.account = gang.owner.object.name_space, .partition = "kubernetes"};
  job.stay.node = node;

  std::set<std::string> nodes = gang.pods.front()->nodes;
  const NodeJob* known = view.state.live_job(job.id());
  if (nodes.empty() && known != nullptr) {
    job.stay.node_list = known->stay.node_list;
    job.is_first_node = known->is_first_node;
    return;
  }
  nodes.insert(node);
  job.stay.node_list = join(std::vector(nodes.begin(), nodes.end()), ",");
  job.is_first_node = *nodes.begin() == node;
}

PodJobs::Gangs PodJobs::gangs_of(const NodeView& view, const NodePods& pods) {
  Gangs gangs;
  if (!pods.holders) return gangs;
  for (const PodOnNode& pod : *pods.holders) {
    Owner owner;
    if (pod.pod) {
      owner = pod.pod->owner;
    } else {
      NodeJob alone;
      add_claims(view, pod, alone);
      owner = owner_for_unknown_pod(view.state, pods, pod.name, alone);
    }
    Gang& gang = gangs[owner.job_id()];
    gang.owner = owner;
    gang.pods.push_back(&pod);
    add_claims(view, pod, gang.job);
  }
  for (auto& [id, gang] : gangs) {
    leave_to_other_schedulers(view.state, gang.job);
    describe_job(view, gang);
  }
  return gangs;
}

void PodJobs::end_stays(NodeView& view, const NodePods& pods, const Gangs& gangs) const {
  const bool kubelet_is_dead =
      kubelet_silent_since_ && view.now.uptime - *kubelet_silent_since_ > kubelet_grace;
  for (NodeJob& job : view.state.jobs) {
    if (!is_live_pods_job(job)) continue;
    const auto gang = gangs.find(job.id());
    const bool goes_on = pods.holders
                             ? gang != gangs.end() && is_same_stay(job, gang->second.job)
                             : !pods.scheduled_jobs || pods.scheduled_jobs->contains(job.id());
    // With no kubelet and no NRI, nobody tells of a container's end.
    if (goes_on && !(kubelet_is_dead && has_no_process(view, job))) continue;
    if (gang != gangs.end()) {
      for (const std::string& note : gang->second.job.stay.notes) job.note(note);
    }
    finish_job(view.state, job, was_watching_ ? Ending::reported : Ending::estimated);
  }
}

void PodJobs::begin_stay(NodeView& view, const Gang& gang) const {
  NodeJob job = gang.job;
  for (const PodOnNode* each : gang.pods) {
    if (!each->pod) {
      job.note("the API server did not tell of its pod, so no annotation is followed");
    } else if (!was_watching_ &&
               each->pod->started.value_or(view.now.wall) + usual_start_delay < view.now.wall) {
      job.note(
          "the agent saw a pod of it only after its start, and what that used until then may be in "
          "the node's unattributed energy");
    }
  }
  admit_job(view, std::move(job), scheduler_);
}

Warnings PodJobs::ask_for(NodeView& view, NodeJob& job, const PowerAnnotations& annotations) const {
  const std::string& name_space = job.stay.owner.account;
  drop_request(view.state, job);
  job.max_slowdown.reset();
  if (view.config.mistake) return {"this node's config has a mistake, so no profile is applied"};
  if (const auto found = config_.namespace_defaults.find(name_space);
      found != config_.namespace_defaults.end())
    request_for_job(view, job, found->second.text(), OriginKind::account_default, false);
  if (annotations == PowerAnnotations{}) return {};

  const auto is_it = [&](const std::string& each) { return each == "*" || each == name_space; };
  if (std::ranges::none_of(config_.allowed_namespaces, is_it)) {
    return {fmt::format(
        "its annotations are not followed: {} is not among this node's allowed_namespaces; ask "
        "the administrator",
        quote(name_space))};
  }
  Warnings refusals;
  if (annotations.profile) {
    // The config's allowed_users are Slurm's, and do not apply.
    request_for_job(view, job, annotations.profile->text, OriginKind::annotation, false);
    job.chose_profile = job.refusal.empty();
    if (!job.refusal.empty()) refusals.push_back(job.refusal);
  }
  if (annotations.max_slowdown) {
    const Result<double> share = share_in(0, 1)(annotations.max_slowdown->text);
    if (share) {
      job.max_slowdown = *share;
    } else {
      refusals.push_back(
          fmt::format("{} is not followed: {}", annotation::max_slowdown, share.error().message));
    }
  }
  return refusals;
}

void PodJobs::follow_annotations(NodeView& view, NodeJob& job, const Gang& gang,
                                 std::vector<KubernetesEvent>& events) {
  const PodOnNode& first = *gang.pods.front();
  // Until the API server answers, a request from before the agent's restart stands.
  if (!first.pod && job.request) return;
  Followed& followed = followed_[job.id()];
  if (followed.stay != job.stay.key() || followed.annotations != first.annotations) {
    const Warnings refusals = ask_for(view, job, first.annotations);
    job.refusal = join(refusals, "; ");
    if (refusals != followed.refusals) followed.told_pods.clear();
    followed.stay = job.stay.key();
    followed.annotations = first.annotations;
    followed.refusals = refusals;
  }
  if (followed.refusals.empty()) return;
  for (const PodOnNode* each : gang.pods) {
    if (!each->pod || !followed.told_pods.insert(each->pod->itself).second) continue;
    events.push_back({.about = each->pod->itself,
                      .reason = "BadAnnotation",
                      .message = join(followed.refusals, "; "),
                      .is_warning = true});
  }
}

std::vector<KubernetesEvent> PodJobs::follow(NodeView& view, const NodePods& pods) {
  if (pods.kubelet_answers) kubelet_silent_since_.reset();
  if (!pods.kubelet_answers && !kubelet_silent_since_) kubelet_silent_since_ = view.now.uptime;
  const Gangs gangs = gangs_of(view, pods);
  std::erase_if(followed_, [&](const auto& entry) { return !gangs.contains(entry.first); });
  // With no kubelet no pod starts, so a job that was ended for lack of processes stays so.
  std::set<std::string> may_begin;
  for (const auto& [id, gang] : gangs) {
    const NodeJob* old = view.state.live_job(id);
    if (pods.kubelet_answers || (old != nullptr && !is_same_stay(*old, gang.job)))
      may_begin.insert(id);
  }
  end_stays(view, pods, gangs);

  std::vector<KubernetesEvent> events;
  for (const auto& [id, gang] : gangs) {
    if (gang.job.claims.empty()) continue;
    if (view.state.live_job(id) == nullptr && may_begin.contains(id)) begin_stay(view, gang);
    NodeJob* job = view.state.live_job(id);
    if (job == nullptr) continue;
    job->stay.node_list = gang.job.stay.node_list;
    if (!pods.has_nri) job->note(watched_note);
    follow_annotations(view, *job, gang, events);
  }
  was_watching_ = pods.kubelet_answers;
  return events;
}

void drop_pods_profiles(NodeView& view) {
  for (NodeJob& job : view.state.jobs) {
    if (is_live_pods_job(job)) drop_request(view.state, job);
  }
}

void leave_node(NodeView& view) {
  for (NodeJob& job : view.state.jobs) {
    if (!is_live_pods_job(job)) continue;
    job.note("joulepod was removed from the node while it ran");
    finish_job(view.state, job, Ending::reported);
  }
  view.state.profiles.clear();
  view.state.policy = {};
  mark_all_pending(view);
  // That lasts until a reboot, and so is done only where nothing else would help.
  if (view.config.default_profile) static_cast<void>(restore_baseline(view, ""));
}

}  // namespace joulepod
