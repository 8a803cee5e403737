#include "operation/node/logged_activity.hpp"

#include <algorithm>

namespace joulepod {

std::optional<GpuHold> hold_on(const std::string& gpu, std::span<const NodeJob> jobs) {
  for (const bool nested : {false, true}) {
    std::optional<GpuHold> hold;
    for (const NodeJob& job : jobs) {
      if (job.is_new || job.is_nested() != nested || !job.has(gpu)) continue;
      const Duration since = hold ? std::max(hold->since, job.start_uptime) : job.start_uptime;
      hold = GpuHold{.since = since, .is_shared = hold && !nested};
    }
    if (hold) return hold;
  }
  return std::nullopt;
}

const LoggedGpu* logged_gpu(const std::string& gpu, std::span<const NodeJob> jobs,
                            const ActivityLog& log) {
  const std::optional<GpuHold> hold = hold_on(gpu, jobs);
  return hold ? log.find(gpu, hold->since) : nullptr;
}

CurrentActivity current_activity(const std::string& gpu, std::span<const NodeJob> jobs,
                                 const ActivityLog& log, Duration uptime) {
  const LoggedGpu* logged = logged_gpu(gpu, jobs, log);
  return logged == nullptr ? CurrentActivity{} : logged->current(uptime);
}

std::vector<OpenRow> split_by_activity(const UsageRow& whole, Duration begin,
                                       const std::string& gpu, const LoggedGpu* logged) {
  const Duration length = whole.period.length();
  std::vector<Spell> spells =
      logged == nullptr ? std::vector<Spell>{} : logged->spells_between(begin, begin + length);
  if (spells.empty()) return {OpenRow{whole}};

  Duration time_left;
  Energy energy_left;
  for (const Spell& spell : spells) {
    time_left += spell.length();
    energy_left += spell.mean_power * spell.length();
  }
  // Periods are in whole milliseconds, and uptimes are not.
  if (const Duration unseen = length - time_left; unseen > 0.005 * units::s) {
    const Power mean = energy_left / time_left;
    spells.push_back({.end = unseen, .activity = Activity::unknown, .mean_power = mean});
    time_left += unseen;
    energy_left += mean * unseen;
  }

  Amounts by_time = whole.amounts;
  by_time.gpu_mj = 0;
  Amounts by_energy{.gpu_mj = whole.amounts.gpu_mj};
  std::vector<OpenRow> parts;
  for (const Spell& spell : spells) {
    const bool is_last = &spell == &spells.back();
    const Energy energy = spell.mean_power * spell.length();
    const double time_share = is_last ? 1 : spell.length() / time_left;
    const double energy_share =
        is_last || energy_left <= Energy{} ? time_share : energy / energy_left;
    OpenRow& part = parts.emplace_back(OpenRow{whole});
    part.kind.activity = spell.counts_as();
    if (spell.is_pause) part.pause = PauseId{.gpu = gpu, .begin = logged->spells.back().begin};
    part.amounts = take_share(by_time, time_share);
    part.amounts += take_share(by_energy, energy_share);
    time_left -= spell.length();
    energy_left -= energy;
  }
  return parts;
}

void note_gpu_use(std::vector<NodeJob>& jobs, const ActivityLog& log) {
  for (NodeJob& job : jobs) {
    std::vector<GpuUse>& uses = job.stay.gpu_use;
    for (const Claim& claim : job.claims) {
      const LoggedGpu* logged = log.find(claim.gpu, job.start_uptime);
      if (logged == nullptr) continue;
      auto use = std::ranges::find(uses, claim.index, &GpuUse::index);
      if (use == uses.end()) use = uses.emplace(use);
      *use = logged->use;
      use->index = claim.index;
    }
  }
}

}  // namespace joulepod
