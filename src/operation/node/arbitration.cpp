#include "operation/node/arbitration.hpp"

#include <cmath>

#include "base/formats/human.hpp"
#include "operation/node/slowdown_limit.hpp"
#include "operation/node/steering.hpp"

namespace joulepod {
namespace {

void apply_throttle(const Throttle& throttle, bool above_baseline, const GpuFacts& gpu,
                    ResolvedProfile& resolved) {
  const GpuSetting& baseline = gpu.baseline;
  const auto& range = gpu.abilities.power;
  if (throttle.cap && range && baseline.limit) {
    const Power cap =
        std::clamp(std::round(*throttle.cap / units::W) * units::W, range->lowest, range->highest);
    resolved.setting.limit = above_baseline ? cap : std::min(cap, *baseline.limit);
    if (*resolved.setting.limit < *throttle.cap - units::W || cap > *throttle.cap + units::W) {
      resolved.reasons.push_back(fmt::format("the nearest cap to {} that this GPU may have is {}",
                                             format(*throttle.cap),
                                             format(*resolved.setting.limit)));
    }
  } else if (throttle.cap) {
    resolved.reasons.emplace_back("this GPU's cap cannot be set");
  }

  if (throttle.clock && gpu.abilities.locks_clocks) {
    Frequency high = std::min(*throttle.clock, gpu.abilities.top_clock.value_or(*throttle.clock));
    if (baseline.clock && !above_baseline) high = std::min(high, baseline.clock->high);
    resolved.setting.clock = {std::min(high, baseline.clock.value_or(ClockRange{}).low), high};
  } else if (throttle.clock) {
    resolved.reasons.emplace_back("this GPU's clock cannot be locked");
  }
}

/// False if the GPU offers none of the ids, or if those that it offers would change whether the
/// profile is MAX-Q.
bool use_native(const NativeIds& ids, const GpuFacts& gpu, ResolvedProfile& resolved) {
  if (gpu.abilities.native.empty()) return false;
  NativeIds offered;
  for (const NativeProfile& each : gpu.abilities.native) {
    if (ids.contains(each.id)) offered.insert(each.id);
  }
  const Arbitrated arbitrated = arbitrate_native(ids, gpu.abilities.native);
  resolved.reasons = arbitrated.reasons;
  if (offered.empty() || is_max_q(emulation_of(offered)) != is_max_q(emulation_of(ids)))
    return false;
  resolved.setting.profiles = arbitrated.kept;
  resolved.method = ProfileMethod::native;
  return true;
}

void emulate(const NativeIds& ids, const GpuFacts& gpu, ResolvedProfile& resolved) {
  Profile profile = emulation_of(ids);
  resolved.method = ProfileMethod::emulated;
  if (profile == Profile::standard && resolved.reasons.empty()) {
    resolved.reasons.push_back(native_names(ids) + " needs a GPU with NVIDIA's workload profiles");
  }
  if (!is_max_q(profile)) return;
  if (!gpu.abilities.locks_clocks) profile = Profile::max_q_training;
  apply_throttle(throttle_for(profile, gpu.curve(), gpu.baseline.limit), /*above_baseline=*/false,
                 gpu, resolved);
}

void follow_recipe(const DefinedProfile& profile, const GpuFacts& gpu, ResolvedProfile& resolved) {
  const Recipe* recipe = closest_to_device(profile.recipes, gpu.identity.name);
  if (recipe == nullptr) {
    resolved.reasons.push_back(
        fmt::format("{} is not defined for {}", profile.name, gpu.identity.name));
    return;
  }
  resolved.work = work_of(recipe->native);
  Throttle throttle{recipe->cap, recipe->clock};
  if (recipe->cap_share) throttle.cap = *recipe->cap_share * gpu.curve().limit;
  const bool native = !recipe->native.empty() && use_native(recipe->native, gpu, resolved);
  if (throttle == Throttle{}) {
    if (!native) emulate(recipe->native, gpu, resolved);
    return;
  }
  resolved.method = ProfileMethod::defined;
  apply_throttle(throttle, recipe->above_baseline, gpu, resolved);
}

/// Only to rank settings: the mean speed of the two kinds of work.
double speed_with(const GpuSetting& setting, const PowerCurve& curve) {
  const Profile native = emulation_of(setting.profiles.value_or(NativeIds{}));
  const double max_p_gain = native == Profile::standard || is_max_q(native) ? 0 : 0.02;
  return max_p_gain + (speed_under(setting, curve, Work::compute_bound) +
                       speed_under(setting, curve, Work::memory_bound)) /
                          2;
}

/// The administrators' requests, strongest first.
std::vector<ProfileRequest> standing_requests(const NodeState& state, const NodeConfig& config,
                                              const std::string& gpu) {
  std::vector<ProfileRequest> requests;
  for (const std::string& key : {gpu, std::string(every_gpu)}) {
    if (requests.empty() && state.profiles.contains(key))
      requests.push_back(state.profiles.at(key));
  }
  if (state.restored.contains(gpu)) return requests;
  if (state.policy.node) requests.push_back(*state.policy.node);
  if (config.default_profile) {
    requests.push_back({.profile = *config.default_profile,
                        .origin = {OriginKind::node_config},
                        .locked = config.default_locked});
  }
  if (state.policy.group) requests.push_back(*state.policy.group);
  std::stable_partition(requests.begin(), requests.end(), std::mem_fn(&ProfileRequest::locked));
  return requests;
}

/// What each live job on the GPU wants. One that asks for nothing wants what it would get alone.
std::vector<ProfileRequest> job_requests(const NodeState& state, const std::string& gpu,
                                         const ProfileRequest& unasked) {
  const auto counts = [&](const NodeJob& job) {
    return job.has(gpu) && !job.stay.finished && !only_observes(job.kind);
  };
  std::vector<ProfileRequest> requests;
  bool any_asked = false;
  for (const NodeJob& job : state.jobs) {
    const auto overrides_it = [&](const NodeJob& inner) {
      return counts(inner) && inner.parent == job.id() && inner.request;
    };
    if (!counts(job) || std::ranges::any_of(state.jobs, overrides_it)) continue;
    if (!job.request && job.kind == JobKind::nested_run) continue;
    any_asked = any_asked || job.request;
    ProfileRequest request = job.request.value_or(unasked);
    request.origin.job_id = job.id();
    request.locked = false;
    requests.push_back(std::move(request));
  }
  return any_asked ? requests : std::vector<ProfileRequest>{};
}

/// A `joulepod run` inside a job is the owner's more recent choice, so where its request has won,
/// `by_run`, only its own limit counts.
void keep_slowdown_limits(const NodeState& state, const GpuFacts& gpu, bool by_run,
                          Decision& decision) {
  const ProfileRequest& winner = decision.winner;
  for (const NodeJob& job : state.jobs) {
    if (!job.max_slowdown || job.stay.finished || !job.has(gpu.identity.uuid)) continue;
    if (by_run && winner.origin.job_id != job.id()) continue;
    // Only a profile that the job has asked for says what its work is.
    const bool is_its_own = winner.origin.job_id == job.id() && decision.is_users_choice;
    const Work work = is_its_own ? decision.work : Work::compute_bound;
    const GpuSetting eased = eased_to_limit(decision.setting, *job.max_slowdown, work, gpu);
    if (eased == decision.setting) continue;
    decision.setting = eased;
    decision.eased =
        fmt::format("{} is eased to {}, for --max-slowdown={} of job {}", describe(winner),
                    describe(eased), format_share(*job.max_slowdown), job.id());
  }
}

void follow_steering(const NodeState& state, const GpuFacts& gpu, Decision& decision) {
  const ProfileRequest& winner = decision.winner;
  const NodeJob* job = sole_job_on(state.jobs, gpu.identity.uuid);
  if (job == nullptr || (winner.locked && !winner.profile.is_auto())) return;
  if (!job->steering || job->steering->profile != winner.profile) return;
  decision.is_steered = true;
  const Steering& steering = job->steering->setting;
  if (steering.kind == Steering::Kind::profile) return;
  decision.setting = gpu.baseline;
  if (winner.profile.is_auto()) {
    decision.method = ProfileMethod::emulated;
    decision.eased.reset();
  }
  Throttle throttle;
  if (steering.kind == Steering::Kind::cap) throttle.cap = steering.value * units::W;
  if (steering.kind == Steering::Kind::clock) throttle.clock = steering.value * units::MHz;
  apply_throttle(throttle, /*above_baseline=*/false, gpu, decision);
}

void explain_fixed_max_q(const NodeState& state, const GpuFacts& gpu, Decision& decision) {
  if (!decision.winner.profile.is_auto() || decision.is_steered) return;
  const NodeJob* job = sole_job_on(state.jobs, gpu.identity.uuid);
  const auto has_it = [&](const NodeJob& each) {
    return each.has(gpu.identity.uuid) && !each.stay.finished && !only_observes(each.kind);
  };
  std::optional<std::string> why;
  if (job != nullptr) {
    why = why_not_governed(state, *job);
  } else if (std::ranges::any_of(state.jobs, has_it)) {
    why = "other jobs share the GPU";
  }
  if (why)
    decision.reasons.push_back(
        fmt::format("{} is the fixed MAX-Q while {}", auto_profile_name, *why));
}

void lower_idle_clock(const NodeState& state, const GpuFacts& gpu, Decision& decision) {
  // Above the lowest clock of every data-centre GPU, and low enough for the lowest voltage.
  constexpr double idle_clock_share = 0.25;
  const auto has_lowered_it = [&](const NodeJob& job) {
    return !job.stay.finished && job.waste.lowered_clocks.contains(gpu.identity.uuid);
  };
  if (!gpu.abilities.locks_clocks || std::ranges::none_of(state.jobs, has_lowered_it)) return;
  Frequency high = std::round(idle_clock_share * gpu.curve().top_clock / units::MHz) * units::MHz;
  if (decision.setting.clock) high = std::min(high, decision.setting.clock->high);
  decision.setting.clock = {.low = {}, .high = high};
  decision.is_clock_lowered = true;
}

}  // namespace

ResolvedProfile resolve_profile(const ProfileName& profile, const ProfileBook& book,
                                const GpuFacts& gpu) {
  ResolvedProfile resolved{gpu.baseline};
  if (const auto defined = book.definition_of(profile.text())) {
    follow_recipe(*defined, gpu, resolved);
    return resolved;
  }
  const std::optional<NativeIds> ids =
      profile.is_auto() ? native_ids_of(Profile::max_q_training) : native_ids_in(profile.text());
  if (!ids) {
    resolved.reasons.push_back(quote(profile.text()) + " is not in this node's config");
    return resolved;
  }
  resolved.work = work_of(*ids);
  if (!ids->empty() && !use_native(*ids, gpu, resolved)) emulate(*ids, gpu, resolved);
  return resolved;
}

bool has_locked_profile(const NodeState& state, const NodeConfig& config, const std::string& gpu) {
  const std::vector<ProfileRequest> standing = standing_requests(state, config, gpu);
  return !standing.empty() && standing.front().locked;
}

Decision arbitrate(const NodeState& state, const NodeConfig& config, const GpuFacts& gpu) {
  Decision decision;
  const std::vector<ProfileRequest> standing = standing_requests(state, config, gpu.identity.uuid);
  if (!standing.empty()) decision.winner = standing.front();
  const std::vector<ProfileRequest> jobs = job_requests(state, gpu.identity.uuid, decision.winner);
  const bool job_wins = !jobs.empty() && !decision.winner.locked;
  if (job_wins) {
    decision.winner = *std::ranges::max_element(jobs, {}, [&](const ProfileRequest& request) {
      return speed_with(resolve_profile(request.profile, config.profiles, gpu).setting,
                        gpu.curve());
    });
  }
  static_cast<ResolvedProfile&>(decision) =
      resolve_profile(decision.winner.profile, config.profiles, gpu);
  const auto asker = std::ranges::find_if(state.jobs, [&](const NodeJob& job) {
    return job.id() == decision.winner.origin.job_id && !job.stay.finished;
  });
  const bool was_asked = job_wins && asker != state.jobs.end() && asker->request;
  const bool by_run = was_asked && !asker->is_scheduled();
  decision.is_users_choice = by_run || (was_asked && asker->chose_profile);
  if (!decision.winner.locked) keep_slowdown_limits(state, gpu, by_run, decision);
  follow_steering(state, gpu, decision);
  explain_fixed_max_q(state, gpu, decision);
  if (!decision.winner.locked) lower_idle_clock(state, gpu, decision);

  const ProfileRequest& winner = decision.winner;
  const auto record_loss = [&](const ProfileRequest& request, std::string_view why) {
    if (request.profile == winner.profile) return;
    decision.losses.push_back(
        {.text = fmt::format("{} gives way to {}, {}", describe(request), describe(winner),
                             winner.locked ? "which is locked" : why),
         .job_id = request.origin.job_id});
  };
  for (const ProfileRequest& request : jobs)
    record_loss(request, "which shares the GPU and is faster");
  for (const ProfileRequest& request : standing) record_loss(request, "which is more specific");
  if (state.restored.contains(gpu.identity.uuid) &&
      (config.default_profile || state.policy.node || state.policy.group)) {
    decision.losses.push_back(
        {"profile restore put the default aside; profile clear or a reboot brings it back"});
  }
  return decision;
}

}  // namespace joulepod
