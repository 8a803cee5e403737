#include "operation/node/requests.hpp"

#include "base/core/utf8.hpp"
#include "base/formats/host_list.hpp"
#include "base/os/users.hpp"

namespace joulepod {
namespace {

/// As in CUDA_VISIBLE_DEVICES, the start of a UUID will do.
Result<Claim> claim_of_uuid(const GpuSet& gpus, std::string_view uuid) {
  std::vector<Claim> matches;
  const auto named = [&](const std::string& full) { return lower(full).starts_with(lower(uuid)); };
  for (const auto& gpu : gpus.gpus) {
    const std::string& board = gpu->identity().uuid;
    if (named(board)) matches.push_back({board});
    if (!uuid.starts_with("MIG-")) continue;
    const std::vector<MigSlice> slices = gpu->slices();
    for (const MigSlice& slice : slices) {
      if (named(slice.uuid)) matches.push_back(claim_of_slice(*gpu, slice));
    }
    // Drivers before 470 wrote MIG-GPU-uuid/instance/instance.
    if (uuid.starts_with("MIG-" + board + '/')) {
      matches.push_back(
          {board, std::string(uuid), 1 / std::max(1.0, static_cast<double>(slices.size()))});
    }
  }
  if (matches.size() == 1) return matches.front();
  return bad_input("{} names {} GPU here; see joulepod profile status", quote(uuid),
                   matches.empty() ? "no" : "more than one");
}

Result<Claim> claim_of_index(const GpuSet& gpus, int index) {
  for (const auto& gpu : gpus.gpus) {
    if (gpu->identity().index == index) return Claim{gpu->identity().uuid};
  }
  if (gpus.partial || index < std::ssize(gpus.gpus) + std::ssize(gpus.unreachable)) {
    return failure("GPU {} cannot be reached", index);
  }
  return bad_input("there is no GPU {}; this node has {}, counted from 0", index, gpus.gpus.size());
}

void unsettle(NodeState& state, const std::vector<Claim>& claims) {
  for (const Claim& claim : claims) state.unsettled.insert(claim.gpu);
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
  unsettle(view.state, claims);
  return claims;
}

std::optional<std::string> why_user_may_not_choose(const Config& config, const NodeJob& job) {
  if (!config.slurm.enabled) return "profiles for jobs are switched off on this node";
  if (is_listed(config.slurm.allowed_users, job.uid.value_or(-1), job.stay.owner.user)) return {};
  return fmt::format("{} is not among this node's allowed_users", quote(job.stay.owner.user));
}

const NodeJob& outermost_job(NodeState& state, const NodeJob& job) {
  const NodeJob* outermost = &job;
  while (const NodeJob* parent = state.live_job(outermost->parent)) outermost = parent;
  return *outermost;
}

/// A new journal takes whatever it finds for the baseline, also a cap that the lost one had set.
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

Claim claim_of_slice(const Gpu& board, const MigSlice& slice) {
  return {.gpu = board.identity().uuid,
          .slice = slice.uuid,
          .share = slice.share,
          .instance = slice.instance};
}

Result<std::vector<Claim>> claims_named(const GpuSet& gpus, std::string_view list) {
  std::vector<Claim> claims;
  const auto add = [&](const Claim& claim) {
    const auto same = [&](const Claim& other) {
      return other.gpu == claim.gpu && other.slice == claim.slice;
    };
    if (std::ranges::none_of(claims, same)) claims.push_back(claim);
  };
  if (list.empty()) {
    for (const auto& gpu : gpus.gpus) add({gpu->identity().uuid});
    return claims;
  }
  for (std::string_view item : split(list, ',')) {
    item = trim(item);
    if (!item.empty() && is_letter(item.front())) {
      add(TRY(claim_of_uuid(gpus, item)));
      continue;
    }
    for (const int index : TRY(expand_numbers(item))) add(TRY(claim_of_index(gpus, index)));
  }
  return claims;
}

bool claims_overlap(const NodeJob& a, const NodeJob& b) {
  return std::ranges::any_of(a.claims, [&](const Claim& x) {
    return std::ranges::any_of(b.claims, [&](const Claim& y) {
      return x.gpu == y.gpu && (x.slice.empty() || y.slice.empty() || x.slice == y.slice);
    });
  });
}

void give_way_to_slurm(NodeState& state, NodeJob& run, const NodeJob& slurm_job) {
  if (!claims_overlap(run, slurm_job)) return;
  // Inside a Slurm job that shares the GPU, it speaks for that job.
  const NodeJob& outermost = outermost_job(state, run);
  if (!outermost.process && claims_overlap(outermost, slurm_job)) return;
  if (run.onlooker && run.observes) return;
  run.onlooker = true;
  run.observes = true;
  run.request.reset();
  run.note(fmt::format("Slurm gave its GPUs to job {}, so from then on it only observed",
                       slurm_job.id()));
  unsettle(state, run.claims);
}

void start_job(NodeView& view, NodeJob job) {
  job.stay.start = job.stay.end = view.now.wall;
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
  unsettle(view.state, job.claims);
  view.report.job_id = job.id();
  job.is_new = true;
  view.state.jobs.push_back(std::move(job));
}

void finish_job(NodeState& state, NodeJob& job, Ending ending) {
  if (job.stay.finished) return;
  job.stay.finished = true;
  job.stay.end_estimated = ending == Ending::estimated;
  unsettle(state, job.claims);
  for (NodeJob& inner : state.jobs) {
    if (inner.parent == job.id()) finish_job(state, inner, Ending::estimated);
  }
}

void request_for_job(NodeView& view, NodeJob& job, std::string_view profile, std::string origin,
                     bool by_user) {
  const auto name = view.config.profiles.canonical(profile);
  job.asked = name.value_or(printable(trim(cut_text(profile, 64))));
  job.refusal = name ? "" : name.error().message;
  if (by_user) job.refusal = why_user_may_not_choose(view.config, job).value_or(job.refusal);
  if (job.refusal.empty()) {
    job.request = {job.asked, std::move(origin)};
    job.chose_profile = by_user;
  } else {
    job.refusal = fmt::format("{} is not followed: {}", origin, job.refusal);
  }
  unsettle(view.state, job.claims);
}

Result<void> set_node_profile(NodeView& view, std::string_view gpus, std::string_view profile,
                              bool locked) {
  const ProfileRequest request{TRY(view.config.profiles.canonical(profile)), "profile set", locked};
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
  if (gpus.empty()) view.state.ceiling_lifted = false;
  return {};
}

Result<void> restore_baseline(NodeView& view, std::string_view gpus) {
  NodeJob everything{.claims = TRY(drop_node_profile(view, gpus))};
  if (gpus.empty()) {
    for (const auto& [uuid, record] : view.state.gpus) everything.claims.push_back({uuid});
  }
  for (const Claim& claim : everything.claims) view.state.restored.insert(claim.gpu);
  unsettle(view.state, everything.claims);
  for (NodeJob& job : view.state.jobs) {
    if (!job.request || !claims_overlap(job, everything)) continue;
    job.request.reset();
    job.refusal = "an administrator restored the job's GPUs to their baseline";
    unsettle(view.state, job.claims);
  }
  return {};
}

Result<void> reset_baseline(NodeView& view, std::string_view gpus) {
  for (const Claim& claim : TRY(claims_named(view.gpus, gpus))) {
    view.state.to_default.insert(claim.gpu);
    view.state.unsettled.insert(claim.gpu);
  }
  return {};
}

void unsettle_all(NodeView& view) {
  for (const auto& gpu : view.gpus.gpus) view.state.unsettled.insert(gpu->identity().uuid);
}

void lift_ceiling(NodeView& view) {
  view.state.policy.ceiling = {view.state.policy.ceiling.serial};
  view.state.ceiling_lifted = true;
}

void adopt_policy(NodeView& view, const NodePolicy& policy) {
  NodeState& state = view.state;
  const NodePolicy old = std::exchange(state.policy, policy);
  if (state.ceiling_lifted || policy.ceiling.serial <= old.ceiling.serial)
    state.policy.ceiling = old.ceiling;
  if (!old.same_profiles(policy)) state.restored.clear();
  if (old == state.policy) return;
  if (policy.baselines) recover_baselines(state, *policy.baselines);
  unsettle_all(view);
}

std::string profile_in_force(const NodeState& state, const std::string& gpu) {
  const auto found = state.gpus.find(gpu);
  return found == state.gpus.end() ? "default" : found->second.profile;
}

}  // namespace joulepod
