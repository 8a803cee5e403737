#include "apps/server/preview.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "apps/server/overrides.hpp"
#include "base/formats/human.hpp"
#include "operation/node/arbitration.hpp"

namespace joulepod {
namespace {

/// A profile on one kind of GPU.
struct PreviewedProfile {
  PowerCurve curve;
  Power idle_power;
  Throttle throttle;
  Work work = Work::compute_bound;
};

/// One GPU's profile now and after the change.
struct PreviewedGpu {
  const ReportedGpu* gpu = nullptr;
  const PreviewedProfile* present = nullptr;
  const PreviewedProfile* next = nullptr;
  Work work = Work::compute_bound;

  [[nodiscard]] bool changes() const { return present != next; }
};

/// Holds what GPUs of one kind share.
class ProfileEstimates {
 public:
  explicit ProfileEstimates(const ClusterService& service) : service_(service) {}

  /// Where the counters do not show the work, it is taken to be what the present profile is for,
  /// or failing that the next.
  PreviewedGpu change_to(const ProfileName& profile, const ReportedGpu& gpu) {
    const PreviewedProfile& next = resolved(profile, gpu);
    return {.gpu = &gpu,
            .present = &resolved(gpu.profile, gpu),
            .next = &next,
            .work = gpu.seen_work.value_or(gpu.profile.is_default() ? next.work : gpu.work)};
  }

  const SpeedLadder& next_ladder(const PreviewedGpu& each) {
    PowerCurve curve = each.next->curve;
    curve.limit = std::max(curve.limit, each.next->throttle.cap.value_or(curve.limit));
    return ladders_.try_emplace({each.next, each.work}, curve, each.work, each.next->throttle)
        .first->second;
  }

 private:
  const PreviewedProfile& resolved(const ProfileName& profile, const ReportedGpu& gpu) {
    const std::tuple key{gpu.identity.name, describe(gpu.baseline), profile.text()};
    if (const auto found = profiles_.find(key); found != profiles_.end()) return found->second;
    const GpuModel model = model_of(service_.catalog, gpu.identity.name, {gpu.range});
    const PowerCurve& curve = model.curve;
    // As if it were emulated, which is also the estimate for a native profile.
    const Abilities abilities{.power = PowerRange{.lowest = curve.lowest_limit,
                                                  .highest = curve.limit,
                                                  .factory = curve.limit},
                              .top_clock = curve.top_clock,
                              .locks_clocks = true};
    const GpuFacts facts{gpu.identity, abilities, gpu.baseline, [&] { return curve; }};
    const ResolvedProfile made = resolve_profile(profile, service_.config.profiles, facts);
    Throttle throttle{.cap = made.setting.limit};
    if (made.setting.clock) throttle.clock = made.setting.clock->high;
    return profiles_[key] = {curve, model.idle_power, throttle, made.work};
  }

  const ClusterService& service_;
  std::map<std::tuple<std::string, std::string, std::string>, PreviewedProfile> profiles_;
  std::map<std::pair<const PreviewedProfile*, Work>, SpeedLadder> ladders_;
};

/// Under the lowest of the profile's cap, the budget's and the BMC's.
OperatingPoint point_with(const PreviewedProfile& profile, const PreviewedGpu& each,
                          const GpuCaps& budget_caps) {
  Throttle throttle = profile.throttle;
  const auto hold_to = [&](Power cap) { throttle.cap = std::min(cap, throttle.cap.value_or(cap)); };
  if (const auto cap = budget_caps.find(each.gpu->identity.uuid); cap != budget_caps.end())
    hold_to(cap->second);
  if (each.gpu->is_held_from_outside()) hold_to(each.gpu->enforced_limit.value());
  return profile.curve.operate(each.work, throttle);
}

/// No profile changes a GPU that a job holds and does not use.
bool does_work(const PreviewedGpu& each) {
  const std::optional<Power> drawn = each.gpu->power;
  return !drawn || *drawn >= 2 * each.present->idle_power;
}

struct PreviewSums {
  int changed_gpus = 0;
  /// Of those, the ones whose cap a power limit lowers.
  int limited_gpus = 0;
  std::optional<Power> before;
  Power after;
  double slowdown_sum = 0;

  [[nodiscard]] double slowdown() const { return slowdown_sum / std::max(1, changed_gpus); }
};

PreviewSums sum_effects(const std::vector<PreviewedGpu>& gpus, const CapsTrial& caps,
                        TrialLoad load) {
  PreviewSums sums;
  for (const PreviewedGpu& each : gpus) {
    const OperatingPoint before = point_with(*each.present, each, caps.before);
    const OperatingPoint after = point_with(*each.next, each, caps.after);
    const bool is_busy = load == TrialLoad::full || !each.gpu->jobs.empty();
    const bool works = load == TrialLoad::full || (is_busy && does_work(each));
    if (const auto drawn =
            load == TrialLoad::full ? std::optional(before.power) : each.gpu->power) {
      sums.before = sums.before.value_or(Power{}) + *drawn;
      sums.after += works ? *drawn * (after.power / before.power) : *drawn;
    }
    if (!is_busy || !each.changes()) continue;
    ++sums.changed_gpus;
    if (works) sums.slowdown_sum += before.speed / after.speed - 1;
    const bool is_limited = before.power < point_with(*each.present, each, {}).power ||
                            after.power < point_with(*each.next, each, {}).power;
    if (is_limited) ++sums.limited_gpus;
  }
  return sums;
}

std::vector<std::string> preview_notes(int limited_gpus, int not_reporting) {
  std::vector<std::string> notes;
  if (limited_gpus > 0) {
    notes.push_back(
        fmt::format("Of those that change, a power limit holds back {} when busy. The figures "
                    "include that, and watts that the profile frees go to other jobs under the "
                    "limit.",
                    counted(limited_gpus, "GPU")));
  }
  if (not_reporting > 0) {
    notes.push_back(fmt::format(
        "Nodes that are not reporting ({}) get the change when they are back.", not_reporting));
  }
  notes.emplace_back(
      "This is estimated from the power-speed curve. Hosts draw the same, for as much longer as "
      "jobs take.");
  return notes;
}

}  // namespace

Json preview_of(ClusterService& service, const std::vector<std::string>& nodes,
                const ClusterSettings& next) {
  std::map<std::string, NodePlace> places = places_of(next);
  AgentReports reports;
  for (const std::string& name : nodes) {
    const auto node = service.fleet.node(name);
    if (node && node->reporting()) reports.push_back(node->report);
  }
  ProfileEstimates estimates(service);
  std::vector<PreviewedGpu> gpus;
  GpuLadders ladders;
  int busy = 0;
  for (const auto& report : reports) {
    for (const ReportedGpu& gpu : report->gpus) {
      const ProfileRequest winner = expected_winner(gpu, *report, places[report->node]);
      // A node that only observes applies nothing.
      gpus.push_back(estimates.change_to(report->observing ? gpu.profile : winner.profile, gpu));
      if (gpus.back().changes()) ladders[gpu.identity.uuid] = &estimates.next_ladder(gpus.back());
      if (!gpu.jobs.empty()) ++busy;
    }
  }
  const auto sums_at = [&](TrialLoad load) {
    return sum_effects(gpus, service.preview_caps(ladders, load), load);
  };
  const PreviewSums now = sums_at(TrialLoad::present);
  const PreviewSums full = sums_at(TrialLoad::full);
  Json full_load;
  if (full.changed_gpus > 0) {
    full_load = {{"gpu_power_now_w", or_null(full.before, units::W)},
                 {"gpu_power_after_w", full.after / units::W},
                 {"slowdown", full.slowdown()}};
  }
  const auto not_reporting = static_cast<int>(nodes.size() - reports.size());
  return {{"nodes", nodes.size()},
          {"gpus", gpus.size()},
          {"busy_gpus", busy},
          {"affected_busy_gpus", now.changed_gpus},
          {"gpu_power_now_w", or_null(now.before, units::W)},
          {"gpu_power_after_w", now.before ? Json(now.after / units::W) : Json()},
          {"slowdown", now.slowdown()},
          {"full_load", full_load},
          {"notes", preview_notes(busy > 0 ? now.limited_gpus : full.limited_gpus, not_reporting)}};
}

}  // namespace joulepod
