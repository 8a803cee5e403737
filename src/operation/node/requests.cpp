#include "operation/node/requests.hpp"

#include "base/core/utf8.hpp"
#include "base/os/users.hpp"

namespace joulepod {
namespace {

void mark_pending(NodeState& state, const std::vector<Claim>& claims) {
  for (const Claim& claim : claims) state.pending.insert(claim.gpu);
}

/// Drops the node's own profile from the GPUs, and returns them.
Result<std::vector<Claim>> drop_node_profile(NodeView& view, std::string_view list) {
  std::vector<Claim> claims = TRY(claims_named(view.gpus, list));
  auto& profiles = view.state.profiles;
  if (list.empty()) profiles.clear();
  if (const auto whole = profiles.extract(every_gpu)) {
    for (const auto& gpu : view.gpus.gpus)
      profiles.try_emplace(gpu->identity().uuid, whole.mapped());
  }
  for (const Claim& claim : claims) {
    profiles.erase(claim.gpu);
    view.state.restored.erase(claim.gpu);
  }
  mark_pending(view.state, claims);
  return claims;
}

std::optional<std::string> why_user_may_not_choose(const NodeConfig& config, const NodeJob& job) {
  if (!config.jobs.get_profiles) return "profiles for jobs are switched off on this node";
  if (is_listed(config.jobs.allowed_users, job.uid.value_or(-1), job.stay.owner.user)) return {};
  return fmt::format("{} is not among this node's allowed_users", quote(job.stay.owner.user));
}

const NodeJob& outermost_job(NodeState& state, const NodeJob& job) {
  const NodeJob* outermost = &job;
  while (const NodeJob* parent = state.live_job(outermost->parent)) outermost = parent;
  return *outermost;
}

bool is_same_attempt(const NodeJob& one, const NodeJob& other) {
  return one.stay.attempt == other.stay.attempt && one.stay.owner == other.stay.owner &&
         std::ranges::equal(one.claims, other.claims, {}, &Claim::gpu, &Claim::gpu);
}

/// Whether `old` must have ended unnoticed: its scheduler has given its id or its GPUs to
/// `incoming`, and in the second case the node shows no sign of it.
bool is_displaced(const NodeJob& old, const NodeJob& incoming, const Scheduler& scheduler,
                  const std::string& node) {
  if (old.handle.scheduler != incoming.handle.scheduler) return false;
  if (old.id() == incoming.id()) return true;
  // Jobs on shards of one GPU can start together, before either has a process.
  if (old.shares_gpus && incoming.shares_gpus) return false;
  return claims_overlap(old, incoming) && !scheduler.shows_on_node(old.on_node(node));
}

/// A new journal takes the GPUs' present settings as their baselines, even a cap that joulepod set
/// before the old journal was lost. This restores the baselines that the server remembers.
void recover_baselines(NodeState& state, const KnownBaselines& known) {
  if (known.boot_id != state.boot_id || known.tracked_since == state.tracked_since) return;
  state.tracked_since = known.tracked_since;
  for (auto& [uuid, record] : state.gpus) {
    const auto found = known.gpus.find(uuid);
    if (found == known.gpus.end()) continue;
    record.baseline.limit = found->second.limit;
    record.baseline.profiles = found->second.profiles;
    // A lock cannot be read, and may have been set since the last report.
    record.clock_in_doubt = true;
  }
}

}  // namespace

void give_way_to_job(NodeState& state, NodeJob& run, const NodeJob& scheduled) {
  if (run.kind == JobKind::onlooker || !claims_overlap(run, scheduled)) return;
  // A `joulepod run` inside a scheduled job that shares the GPU keeps its request, as part of that
  // job.
  const NodeJob& outermost = outermost_job(state, run);
  if (outermost.is_scheduled() && claims_overlap(outermost, scheduled)) return;
  run.kind = JobKind::onlooker;
  run.request.reset();
  run.note(fmt::format("{} gave its GPUs to job {}, so from then on it only observed",
                       title_of(scheduled.handle.scheduler), scheduled.id()));
  mark_pending(state, run.claims);
}

void admit_job(NodeView& view, NodeJob job, const Scheduler& scheduler) {
  NodeJob* known = view.state.live_job(job.id());
  if (known != nullptr && is_same_attempt(*known, job)) {
    known->request = job.request;
    known->chose_profile = job.chose_profile;
    known->asked = job.asked;
    known->refusal = job.refusal;
    return;
  }
  for (NodeJob& old : view.state.jobs) {
    if (!old.is_scheduled()) {
      give_way_to_job(view.state, old, job);
    } else if (is_displaced(old, job, scheduler, view.config.node_name)) {
      finish_job(view.state, old, Ending::estimated);
    }
  }
  start_job(view, std::move(job));
}

void start_job(NodeView& view, NodeJob job) {
  job.stay.start = view.now.wall;
  job.stay.end = view.now.wall;
  job.start_uptime = view.now.uptime;
  if (job.stay.node.empty()) job.stay.node = view.state.meter.node;
  for (Claim& claim : job.claims) {
    job.stay.gpus += claim.share;
    claim.index = -1;
    for (const auto& gpu : view.gpus.gpus) {
      const GpuIdentity& identity = gpu->identity();
      if (identity.uuid != claim.gpu) continue;
      // A cgroup may renumber the GPUs. The minor number is most often the node's own index.
      claim.index = view.gpus.partial ? identity.minor.value_or(-1) : identity.index;
    }
  }
  mark_pending(view.state, job.claims);
  view.report.job_id = job.id();
  job.is_new = true;
  view.state.jobs.push_back(std::move(job));
}

void finish_job(NodeState& state, NodeJob& job, Ending ending) {
  if (job.stay.finished) return;
  job.stay.finished = true;
  job.stay.end_estimated = ending == Ending::estimated;
  mark_pending(state, job.claims);
  for (NodeJob& inner : state.jobs) {
    if (inner.parent == job.id()) finish_job(state, inner, Ending::estimated);
  }
}

void request_for_job(NodeView& view, NodeJob& job, std::string_view profile, OriginKind origin,
                     bool by_user) {
  const auto name = view.config.profiles.canonical(profile);
  job.asked = name ? name->text() : printable(trim(cut_text(profile, 64)));
  job.refusal = name ? "" : name.error().message;
  if (by_user) job.refusal = why_user_may_not_choose(view.config, job).value_or(job.refusal);
  if (job.refusal.empty()) {
    job.request = {.profile = *name, .origin = {origin}};
    job.chose_profile = by_user;
  } else {
    job.refusal = fmt::format("{} is not followed: {}", describe(Origin{origin}), job.refusal);
  }
  mark_pending(view.state, job.claims);
}

void drop_request(NodeState& state, NodeJob& job) {
  job.request.reset();
  job.chose_profile = false;
  job.asked.clear();
  job.refusal.clear();
  mark_pending(state, job.claims);
}

Result<void> set_node_profile(NodeView& view, std::string_view gpus, const ProfileName& profile,
                              bool locked) {
  const ProfileRequest request{
      .profile = profile, .origin = {OriginKind::profile_set}, .locked = locked};
  const std::vector<Claim> claims = TRY(drop_node_profile(view, gpus));
  if (gpus.empty()) {
    view.state.profiles[every_gpu] = request;
  } else {
    for (const Claim& claim : claims) view.state.profiles[claim.gpu] = request;
  }
  return {};
}

Result<void> clear_node_profile(NodeView& view, std::string_view gpus) {
  TRY(drop_node_profile(view, gpus));
  if (gpus.empty()) view.state.budget_lifted = false;
  return {};
}

Result<void> restore_baseline(NodeView& view, std::string_view gpus) {
  NodeJob everything{.claims = TRY(drop_node_profile(view, gpus))};
  if (gpus.empty()) {
    for (const auto& [uuid, record] : view.state.gpus) everything.claims.push_back({uuid});
  }
  for (const Claim& claim : everything.claims) view.state.restored.insert(claim.gpu);
  mark_pending(view.state, everything.claims);
  for (NodeJob& job : view.state.jobs) {
    if (!job.request || !claims_overlap(job, everything)) continue;
    job.request.reset();
    job.refusal = "an administrator restored the job's GPUs to their baseline";
    mark_pending(view.state, job.claims);
  }
  return {};
}

Result<void> reset_baseline(NodeView& view, std::string_view gpus) {
  for (const Claim& claim : TRY(claims_named(view.gpus, gpus))) {
    view.state.to_default.insert(claim.gpu);
    view.state.pending.insert(claim.gpu);
  }
  return {};
}

void mark_all_pending(NodeView& view) {
  for (const auto& gpu : view.gpus.gpus) view.state.pending.insert(gpu->identity().uuid);
}

void lift_budget(NodeView& view) {
  view.state.policy.budget_caps = {view.state.policy.budget_caps.serial};
  view.state.budget_lifted = true;
}

void adopt_policy(NodeView& view, const NodePolicy& policy) {
  NodeState& state = view.state;
  const NodePolicy old = state.policy;
  state.policy = policy;
  if (state.budget_lifted || policy.budget_caps.serial <= old.budget_caps.serial)
    state.policy.budget_caps = old.budget_caps;
  if (!old.same_profiles(policy)) state.restored.clear();
  if (old == state.policy) return;
  if (policy.baselines) recover_baselines(state, *policy.baselines);
  mark_all_pending(view);
}

ProfileName profile_in_force(const NodeState& state, const std::string& gpu) {
  const auto found = state.gpus.find(gpu);
  return found == state.gpus.end() ? ProfileName() : found->second.profile;
}

}  // namespace joulepod
