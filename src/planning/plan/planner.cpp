#include "planning/plan/planner.hpp"

#include <algorithm>
#include <iterator>

#include "base/core/limits.hpp"
#include "base/formats/human.hpp"
#include "planning/calibrate/calibrated_model.hpp"

namespace joulepod {
namespace {

Option option_of(const Job& job, const Cluster& cluster, const LayoutSearch& search,
                 const Configuration& configuration, Profile profile) {
  const PowerCurve& curve = cluster.system.gpu.curve;
  const LoadModel model(job, configuration.gpus, cluster);
  const JobLoad load = model.load(configuration.step, Pace(curve, throttle_for(profile, curve)));
  const DurationRange range = model.range(load, search.low, search.high);
  return {.configuration = configuration,
          .profile = profile,
          .load = load,
          .shortest = range.shortest,
          .longest = range.longest,
          .checkpoint_every = model.checkpoints_in(load.work()).every,
          .failures = model.outlook(load)};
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
  const PlanOutcome& best = plan.recommended;
  const Option capped = option_of(request.job, request.cluster, search, best.option.configuration,
                                  Profile::max_q_training);
  if (!on_time(capped.longest, request.goal)) return MaxQ::misses_deadline;
  const Objective objective = request.goal.objective;
  if (objective == Objective::time) return MaxQ::does_not_pay;
  const Footprint with_cap = footprint(capped.load.load(), request.site, best.period.begin);
  if (score(with_cap, objective) >= score(best.footprint, objective)) return MaxQ::does_not_pay;
  return best.period.begin > latest_start(request.goal, capped.longest) ? MaxQ::misses_deadline
                                                                        : MaxQ::saves_too_little;
}

std::vector<Contender> contenders_of(const std::vector<Option>& options) {
  std::vector<Contender> contenders;
  std::ranges::transform(options, std::back_inserter(contenders), &Option::contender);
  return contenders;
}

/// Searches ranges that double, so that a large cluster is searched only as far as it must be.
std::optional<int> fewest_gpus_past_range(PlanRequest request, const TrainingConstants& constants,
                                          const Goal& goal) {
  if (!std::holds_alternative<ModelledStep>(request.job.step)) return std::nullopt;
  GpuRange& range = request.job.gpus;
  while (range.most < request.cluster.gpus()) {
    range = {range.most + 1, 2 * range.most};
    const Result<LayoutSearch> search = search_layouts(request.job, request.cluster, constants);
    if (!search) continue;
    if (const auto gpus = fewest_gpus(contenders_of(all_options(request, *search)), goal))
      return gpus;
  }
  return std::nullopt;
}

PlanOutcome outcome_of(const Option& option, const Site& site, Instant start) {
  return {{{start, start + option.load.duration()},
           footprint(option.load.load(), site, start),
           option.load.peak_power()},
          option};
}

Option quickest(const std::vector<Option>& options) {
  return *std::ranges::min_element(options, {},
                                   [](const Option& option) { return option.load.duration(); });
}

/// The fastest plan of `job` with the default profile, started at the earliest time.
Result<PlanOutcome> run_as_given(const Job& job, const PlanRequest& request) {
  Warnings ignored;
  const TrainingConstants constants =
      TRY(calibrated_constants(request.calibration, job, request.cluster, ignored));
  const LayoutSearch search = TRY(search_or_trust_pins(job, request.cluster, constants, ignored));
  return outcome_of(quickest(fastest_options(job, request.cluster, search, Profile::standard)),
                    request.site, request.goal.earliest);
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

std::string_view remedy_for_failures(const Job& job) {
  if (job.checkpoint_at_best) return "check gpu_mtbf, restart_time and checkpoint_pause";
  if (job.checkpoint_steps) return "save after fewer steps, or give --checkpoint-every 1h";
  return "remove checkpoint_every, or set gpu_mtbf = \"never\" to leave failures out";
}

Result<void> check_failures(const Job& job, const std::vector<Option>& options) {
  const Option& soonest = *std::ranges::min_element(options, {}, &Option::longest);
  if (soonest.longest <= limits::planning_window || !soonest.failures ||
      soonest.load.lost_to_failures() < soonest.load.work() ||
      soonest.load.work() > limits::planning_window) {
    return {};
  }
  return bad_input(
      "{}: on {} a failure comes about every {}, so with {} the job's {} of work may not end "
      "within "
      "the limit of {}; {}",
      job.place_of("checkpoint_every"), counted(soonest.configuration.gpus, "GPU"),
      format(soonest.failures->mtbf),
      soonest.checkpoint_every ? "a checkpoint every " + format(soonest.checkpoint_every)
                               : "no checkpoints",
      format(soonest.load.work()), format(limits::planning_window), remedy_for_failures(job));
}

Result<Plan> make_plan(const PlanRequest& request, const LayoutSearch& search,
                       const MoreGpus& more_gpus) {
  const Goal& goal = request.goal;
  const Site& site = request.site;
  const std::vector<Option> options = all_options(request, search);
  TRY(check_failures(request.job, options));
  const Choice choice = TRY(choose(contenders_of(options), site, goal, more_gpus));

  const auto outcome = [&](const Option& option, Instant start) {
    return outcome_of(option, site, start);
  };
  const auto picked = [&](const Pick& pick) {
    return outcome(options[pick.index], pick.period.begin);
  };
  Plan plan{.recommended = picked(choice.recommended),
            .start_now = picked(choice.start_now),
            .least = picked(choice.least)};
  std::ranges::transform(choice.frontier, std::back_inserter(plan.frontier), picked);
  std::ranges::transform(choice.by_gpu_count, std::back_inserter(plan.by_gpu_count), picked);

  const Option& chosen = plan.recommended.option;
  const auto at_once = [&](const Configuration& configuration, Profile profile) {
    return outcome(option_of(request.job, request.cluster, search, configuration, profile),
                   goal.earliest);
  };
  const std::vector<Option> fastest =
      fastest_options(request.job, request.cluster, search, Profile::standard);
  const auto gpus = [](const Option& option) { return option.configuration.gpus; };
  plan.baseline = outcome(quickest(fastest), goal.earliest);
  plan.with_gpus = outcome(*std::ranges::find(fastest, gpus(chosen), gpus), goal.earliest);
  plan.with_layout = at_once(chosen.configuration, Profile::standard);
  plan.with_profile = at_once(chosen.configuration, chosen.profile);
  plan.max_q = verdict_on_max_q(request, search, plan);
  plan.latest_start = latest_start(goal, chosen.longest);
  plan.layouts_costed = search.layouts_costed;
  return plan;
}

Result<Plan> plan_job(const PlanRequest& request, Warnings& warnings, CpuClock cpu_clock) {
  TRY(check_objective(request.goal.objective, request.site));
  Warnings on_step;
  const TrainingConstants constants =
      TRY(calibrated_constants(request.calibration, request.job, request.cluster, on_step));
  warnings.insert(warnings.end(), on_step.begin(), on_step.end());
  const Duration before = cpu_clock();
  const LayoutSearch search =
      TRY(search_or_trust_pins(request.job, request.cluster, constants, warnings));
  const Duration searching = cpu_clock() - before;
  const MoreGpus more_gpus = [&](const Goal& goal) {
    return fewest_gpus_past_range(request, constants, goal);
  };
  Plan plan = TRY(make_plan(request, search, more_gpus));
  plan.step_warnings = std::move(on_step);
  plan.search_cpu_time = searching;
  return plan;
}

void compare_with_own(Plan& plan, const PlanRequest& request, Job own) {
  const Result<PlanOutcome> baseline = run_as_given(own, request);
  if (!baseline) return;
  plan.baseline = *baseline;
  plan.baseline_is_own = true;
  // Where the pins do not suit the recommended count, its fastest layout stands in.
  const int gpus = plan.recommended.option.configuration.gpus;
  own.gpus = {gpus, gpus};
  plan.with_gpus = run_as_given(own, request).value_or(plan.with_gpus);
}

}  // namespace joulepod
