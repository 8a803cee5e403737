#include "operation/node/arbitration.hpp"

#include <cmath>

#include "base/formats/human.hpp"
#include "operation/node/slowdown_bound.hpp"

namespace joulepod {
namespace {

void hold_back(const Throttle& throttle, bool above_baseline, const GpuFacts& gpu, Realised& made) {
  const GpuSetting& baseline = gpu.baseline;
  const auto& range = gpu.abilities.power;
  if (throttle.cap && range && baseline.limit) {
    const Power cap =
        std::clamp(std::round(*throttle.cap / units::W) * units::W, range->lowest, range->highest);
    made.setting.limit = above_baseline ? cap : std::min(cap, *baseline.limit);
    if (*made.setting.limit < *throttle.cap - units::W || cap > *throttle.cap + units::W) {
      made.reasons.push_back(fmt::format("the nearest cap to {} that this GPU may have is {}",
                                         format(*throttle.cap), format(*made.setting.limit)));
    }
  } else if (throttle.cap) {
    made.reasons.emplace_back("this GPU's power limit cannot be set");
  }

  if (throttle.clock && gpu.abilities.locks_clocks) {
    Frequency high = std::min(*throttle.clock, gpu.abilities.top_clock.value_or(*throttle.clock));
    if (baseline.clock && !above_baseline) high = std::min(high, baseline.clock->high);
    made.setting.clock = {std::min(high, baseline.clock.value_or(ClockRange{}).low), high};
  } else if (throttle.clock) {
    made.reasons.emplace_back("this GPU's clock cannot be locked");
  }
}

/// False if the GPU offers none of them, or not the one that says whether to save or to spend.
bool use_native(const NativeIds& ids, const GpuFacts& gpu, Realised& made) {
  if (gpu.abilities.native.empty()) return false;
  NativeIds offered;
  for (const NativeProfile& each : gpu.abilities.native) {
    if (ids.contains(each.id)) offered.insert(each.id);
  }
  const Arbitrated arbitrated = arbitrate_native(ids, gpu.abilities.native);
  made.reasons = arbitrated.reasons;
  if (offered.empty() || is_max_q(emulation_of(offered)) != is_max_q(emulation_of(ids)))
    return false;
  made.setting.profiles = arbitrated.kept;
  made.method = "native";
  return true;
}

void emulate(const NativeIds& ids, const GpuFacts& gpu, Realised& made) {
  Profile profile = emulation_of(ids);
  made.method = "emulated";
  if (profile == Profile::standard && made.reasons.empty()) {
    made.reasons.push_back(native_names(ids) + " needs a GPU with NVIDIA's workload profiles");
  }
  if (!is_max_q(profile)) return;
  if (!gpu.abilities.locks_clocks) profile = Profile::max_q_training;
  hold_back(throttle_for(profile, gpu.curve(), gpu.baseline.limit), false, gpu, made);
}

void follow_recipe(const DefinedProfile& profile, const GpuFacts& gpu, Realised& made) {
  const Recipe* recipe = closest_to_device(profile.recipes, gpu.identity.name);
  if (recipe == nullptr) {
    made.reasons.push_back(
        fmt::format("{} is not defined for {}", profile.name, gpu.identity.name));
    return;
  }
  Throttle throttle{recipe->cap, recipe->clock};
  if (recipe->cap_share) throttle.cap = *recipe->cap_share * gpu.curve().limit;
  const bool native = !recipe->native.empty() && use_native(recipe->native, gpu, made);
  if (throttle == Throttle{}) {
    if (!native) emulate(recipe->native, gpu, made);
    return;
  }
  made.method = "defined";
  hold_back(throttle, recipe->above_baseline, gpu, made);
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
std::vector<ProfileRequest> standing_requests(const NodeState& state, const Config& config,
                                              const std::string& gpu) {
  std::vector<ProfileRequest> requests;
  for (const std::string& key : {gpu, std::string(every_gpu)}) {
    if (requests.empty() && state.profiles.contains(key))
      requests.push_back(state.profiles.at(key));
  }
  if (state.restored.contains(gpu)) return requests;
  if (state.policy.node) requests.push_back(*state.policy.node);
  if (config.default_profile) {
    requests.push_back({*config.default_profile, "the node's config", config.default_locked});
  }
  if (state.policy.group) requests.push_back(*state.policy.group);
  std::stable_partition(requests.begin(), requests.end(), std::mem_fn(&ProfileRequest::locked));
  return requests;
}

/// What each live job on the GPU wants. One that asks for nothing wants what it would get alone.
std::vector<RivalRequest> job_requests(const NodeState& state, const std::string& gpu,
                                       const ProfileRequest& unasked) {
  const auto counts = [&](const NodeJob& job) {
    return job.has(gpu) && !job.stay.finished && !job.observes;
  };
  std::vector<RivalRequest> requests;
  bool any_asked = false;
  for (const NodeJob& job : state.jobs) {
    const auto speaks_for_it = [&](const NodeJob& inner) {
      return counts(inner) && inner.parent == job.id() && inner.request;
    };
    if (!counts(job) || std::ranges::any_of(state.jobs, speaks_for_it)) continue;
    if (!job.request && !job.parent.empty()) continue;
    any_asked = any_asked || job.request;
    const ProfileRequest& request = job.request ? *job.request : unasked;
    requests.push_back(
        {{request.profile, fmt::format("job {} ({})", job.id(), request.origin)}, job.id()});
  }
  return any_asked ? requests : std::vector<RivalRequest>{};
}

void keep_slowdown_bounds(const NodeState& state, const GpuFacts& gpu, Decision& decision) {
  const RivalRequest& winner = decision.winner;
  for (const NodeJob& job : state.jobs) {
    if (!job.max_slowdown || job.stay.finished || !job.has(gpu.identity.uuid)) continue;
    // Only a profile that the job has asked for says what its work is.
    const bool is_its_own = winner.job_id == job.id() && decision.is_users_choice;
    const Work work = is_its_own ? work_under(winner.profile) : Work::compute_bound;
    const GpuSetting eased = eased_to_bound(decision.setting, *job.max_slowdown, work, gpu);
    if (std::exchange(decision.setting, eased) == eased) continue;
    decision.eased =
        fmt::format("{} from {} is eased to {}, for --max-slowdown={} of job {}", winner.profile,
                    winner.origin, describe(eased), format_share(*job.max_slowdown), job.id());
  }
}

}  // namespace

std::string describe(const GpuSetting& setting) {
  std::vector<std::string> parts;
  if (setting.profiles && !setting.profiles->empty())
    parts.push_back(native_names(*setting.profiles));
  if (setting.limit) parts.push_back(fmt::format("{:g} W", *setting.limit / units::W));
  if (setting.clock)
    parts.push_back(fmt::format("up to {:g} MHz", setting.clock->high / units::MHz));
  return parts.empty() ? "nothing set" : join(parts, ", ");
}

Realised realise(const std::string& profile, const ProfileBook& book, const GpuFacts& gpu) {
  Realised made{gpu.baseline};
  const auto ids = native_ids_in(profile);
  if (const auto defined = book.definition_of(profile)) {
    follow_recipe(*defined, gpu, made);
  } else if (!ids) {
    made.reasons.push_back(quote(profile) + " is not in this node's config");
  } else if (!ids->empty() && !use_native(*ids, gpu, made)) {
    emulate(*ids, gpu, made);
  }
  return made;
}

Decision arbitrate(const NodeState& state, const Config& config, const GpuFacts& gpu) {
  Decision decision;
  const std::vector<ProfileRequest> standing = standing_requests(state, config, gpu.identity.uuid);
  if (!standing.empty()) decision.winner = {standing.front()};
  const std::vector<RivalRequest> jobs = job_requests(state, gpu.identity.uuid, decision.winner);
  const bool job_wins = !jobs.empty() && !decision.winner.locked;
  if (job_wins) {
    decision.winner = *std::ranges::max_element(jobs, {}, [&](const ProfileRequest& request) {
      return speed_with(realise(request.profile, config.profiles, gpu).setting, gpu.curve());
    });
  }
  static_cast<Realised&>(decision) = realise(decision.winner.profile, config.profiles, gpu);
  const auto asker = std::ranges::find_if(state.jobs, [&](const NodeJob& job) {
    return job.id() == decision.winner.job_id && !job.stay.finished;
  });
  const bool was_asked = job_wins && asker != state.jobs.end() && asker->request;
  const bool by_run = was_asked && asker->process;
  decision.is_users_choice = by_run || (was_asked && asker->chose_profile);
  // A `run` inside a job is its owner's later word.
  if (!decision.winner.locked && !by_run) keep_slowdown_bounds(state, gpu, decision);

  const ProfileRequest& winner = decision.winner;
  const auto lose = [&](const RivalRequest& request, std::string_view why) {
    if (request.profile == winner.profile) return;
    decision.losses.push_back(
        {fmt::format("{} from {} gives way to {} from {}, {}", request.profile, request.origin,
                     winner.profile, winner.origin, winner.locked ? "which is locked" : why),
         request.job_id});
  };
  for (const RivalRequest& request : jobs) lose(request, "which shares the GPU and is faster");
  for (const ProfileRequest& request : standing) lose({request}, "which is more specific");
  if (state.restored.contains(gpu.identity.uuid) &&
      (config.default_profile || state.policy.node || state.policy.group)) {
    decision.losses.push_back(
        {"profile restore put the default aside; profile clear or a reboot brings it back"});
  }
  return decision;
}

}  // namespace joulepod
