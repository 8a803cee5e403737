#include "planning/plan/planner.hpp"

#include <algorithm>

#include "planning/calibrate/calibrated_model.hpp"

namespace joulepod {
namespace {

Option option_of(const Job& job, const Cluster& cluster, const LayoutSearch& search,
                 const Configuration& configuration, Profile profile) {
  const PowerCurve& curve = cluster.system.gpu.curve;
  const JobLoad load = job_load(job, configuration.step, configuration.gpus, cluster,
                                Pace(curve, throttle_for(profile, curve)));
  return {.configuration = configuration,
          .profile = profile,
          .load = load,
          .shortest = ceil_to(search.low * load.duration(), units::s),
          .longest = ceil_to(search.high * load.duration(), units::s)};
}

std::vector<Option> all_options(const PlanRequest& request, const LayoutSearch& search) {
  // MAX-P is the same point on the curve as the default, so it could never win.
  const auto profiles = request.profile ? std::vector{*request.profile}
                                        : std::vector{Profile::standard, Profile::max_q_training};
  std::vector<Option> options;
  for (const Configuration& configuration : search.configurations) {
    for (const Profile profile : profiles) {
      options.push_back(option_of(request.job, request.cluster, search, configuration, profile));
    }
  }
  return options;
}

MaxQ verdict_on_max_q(const PlanRequest& request, const LayoutSearch& search, const Plan& plan) {
  if (request.profile) return MaxQ::not_searched;
  if (plan.recommended.option.profile == Profile::max_q_training) {
    return within_power_limit(plan.with_layout.peak, request.goal) ? MaxQ::pays
                                                                   : MaxQ::needed_for_power_limit;
  }
  const Option capped = option_of(request.job, request.cluster, search,
                                  plan.baseline.option.configuration, Profile::max_q_training);
  return on_time(capped.longest, request.goal) ? MaxQ::does_not_pay : MaxQ::misses_deadline;
}

}  // namespace

std::vector<Option> fastest_options(const Job& job, const Cluster& cluster,
                                    const LayoutSearch& search, Profile profile) {
  std::vector<Option> options;
  for (const Configuration& configuration : search.configurations) {
    if (!options.empty() && options.back().configuration.gpus == configuration.gpus) continue;
    options.push_back(option_of(job, cluster, search, configuration, profile));
  }
  return options;
}

Result<Plan> make_plan(const PlanRequest& request, const LayoutSearch& search) {
  const Goal& goal = request.goal;
  const Site& site = request.site;
  const std::vector<Option> options = all_options(request, search);
  std::vector<Contender> contenders;
  std::ranges::transform(options, std::back_inserter(contenders), &Option::contender);
  const Choice choice = TRY(choose(contenders, site, goal));

  const auto outcome = [&](const Option& option, Instant start) {
    return PlanOutcome{{{start, start + option.load.duration()},
                        footprint(option.load.load(), site, start),
                        option.load.peak_power()},
                       option};
  };
  const auto picked = [&](const Pick& pick) {
    return outcome(options[pick.index], pick.period.begin);
  };
  Plan plan{.recommended = picked(choice.recommended)};
  std::ranges::transform(choice.frontier, std::back_inserter(plan.frontier), picked);
  std::ranges::transform(choice.by_gpu_count, std::back_inserter(plan.by_gpu_count), picked);

  const Option& chosen = plan.recommended.option;
  const auto at_once = [&](const Configuration& configuration, Profile profile) {
    return outcome(option_of(request.job, request.cluster, search, configuration, profile),
                   goal.earliest);
  };
  plan.baseline = at_once(
      *std::ranges::find(search.configurations, chosen.configuration.gpus, &Configuration::gpus),
      Profile::standard);
  plan.with_layout = at_once(chosen.configuration, Profile::standard);
  plan.with_profile = at_once(chosen.configuration, chosen.profile);
  plan.max_q = verdict_on_max_q(request, search, plan);
  plan.latest_start = latest_start(goal, chosen.longest);
  plan.layouts_costed = search.layouts_costed;
  return plan;
}

Result<Plan> plan_job(const PlanRequest& request, Warnings& warnings, CpuClock cpu_clock) {
  TRY(check_objective(request.goal.objective, request.site));
  const TrainingConstants constants =
      TRY(calibrated_constants(request.calibration, request.job, request.cluster, warnings));
  const Duration before = cpu_clock();
  const LayoutSearch search =
      TRY(search_or_trust_pins(request.job, request.cluster, constants, warnings));
  const Duration searching = cpu_clock() - before;
  Plan plan = TRY(make_plan(request, search));
  plan.search_cpu_time = searching;
  return plan;
}

}  // namespace joulepod
