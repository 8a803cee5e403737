#include "planning/serving/views/serving_sections.hpp"

#include <algorithm>

#include "base/formats/human.hpp"
#include "model/hardware/gpu_views.hpp"
#include "planning/serving/launch.hpp"

namespace joulepod {
namespace {

std::string replica_count_words(const Deployment& deployment) {
  return fmt::format("{} replica{}", deployment.replicas, deployment.replicas == 1 ? "" : "s");
}

Energy token_energy(const ServingOutcome& outcome) {
  return outcome.footprint.facility / outcome.deployment.output_tokens();
}

std::optional<Mass> token_carbon(const ServingOutcome& outcome) {
  if (!outcome.footprint.carbon) return std::nullopt;
  return *outcome.footprint.carbon / outcome.deployment.output_tokens();
}

int fewest_serving(const Deployment& deployment) {
  return std::ranges::min(deployment.stretches, {}, &ServingStretch::replicas_serving)
      .replicas_serving;
}

std::string routing_words(const ServingView& view) {
  const Deployment& chosen = view.plan.recommended.deployment;
  const int fewest = fewest_serving(chosen);
  if (fewest == chosen.replicas) return "every replica serves all day";
  return fmt::format("down to {} of {}; the spare GPUs are {}", fewest, replica_count_words(chosen),
                     name_in(spare_gpus_names, view.request.job.spare_gpus));
}

std::string serving_profile_note(const ServingView& view) {
  const ReplicaSetup& chosen = *view.plan.recommended.deployment.setup;
  if (view.request.profile || chosen.profile != Profile::standard) return "";
  if (view.request.goal.objective == Objective::time)
    return "MAX-Q does not pay here: the objective is time.";
  if (view.plan.search->find(chosen.replica.layout(), Profile::max_q_inference) == nullptr)
    return "MAX-Q does not pay here: its lower clock would break a latency limit.";
  return view.is_service()
             ? "MAX-Q does not pay here: its slower replicas cost more than its lower power saves."
             : "MAX-Q does not pay here: it saves nothing, or too little for the longer run.";
}

}  // namespace

PlanLevers levers_of(const ServingView& view) {
  const ServingPlan& plan = view.plan;
  if (view.is_service()) {
    return {{"layout", "Layout", plan.baseline, plan.with_layout},
            {"profile", "Profile", plan.with_layout, plan.with_profile},
            {"follow_demand", "Follow demand", plan.with_profile, plan.recommended}};
  }
  return {{"gpus", "GPUs", plan.baseline, plan.with_gpus},
          {"layout", "Layout", plan.with_gpus, plan.with_layout},
          {"profile", "Profile", plan.with_layout, plan.with_profile},
          {"start", "Start time", plan.with_profile, plan.recommended}};
}

std::string serving_headline(const ServingView& view) {
  const ServingOutcome& best = view.plan.recommended;
  const Deployment& deployment = best.deployment;
  const Profile profile = deployment.setup->profile;
  return fmt::format("{} on {} ({} of {}) with {}: {}{}.",
                     view.is_service() ? "Serve" : start_words(best, view.request.goal, view.now),
                     counted(deployment.gpus(), "GPU"), replica_count_words(deployment),
                     describe(deployment.setup->replica.layout()),
                     profile == Profile::standard ? "the default profile" : name_of(profile),
                     view.is_service() ? "a day comes to " : "",
                     saving_words(view.plan.baseline, best, view.request.goal, view.request.site));
}

std::vector<std::string> result_caveats(const ServingView& view) {
  const Goal& goal = view.request.goal;
  const ServingOutcome& best = view.plan.recommended;
  std::vector<std::string> caveats =
      result_caveats(goal, view.request.site, {goal.earliest, best.period.end});
  for (std::string& caveat : replica_caveats(view.request, *best.deployment.setup))
    caveats.push_back(std::move(caveat));
  return caveats;
}

std::string start_now_words(const ServingView& view) {
  if (view.is_service()) return "";
  const ServingPlan& plan = view.plan;
  return start_now_words(levers_of(view).back(), plan.start_now,
                         plan.start_now.deployment.contender(), view.traded(), view.request.site);
}

std::string serving_summary(const ServingView& view) {
  const ServingOutcome& best = view.plan.recommended;
  const Deployment& deployment = best.deployment;
  const auto carbon = token_carbon(best);
  return fmt::format(
      "An output token costs an estimated {}{} at the meter. The GPUs themselves take {}. On a "
      "replica at its busiest, {}.{}",
      format(token_energy(best)), carbon ? fmt::format(" and {} CO2e", format(carbon)) : "",
      energy_range_words(deployment.gpu_energy_per_token(), view.plan.search->ranges),
      latency_words(*deployment.setup, deployment.busiest, view.request.job),
      view.is_service()
          ? ""
          : ' ' + timing_words(best, deployment.shortest, deployment.longest, view.request.goal) +
                other_gpus_words(view.plan.baseline, view.plan.baseline.deployment.gpus(),
                                 deployment.gpus()));
}

std::string serving_subtitle(const ServingView& view) {
  const ServingRequest& request = view.request;
  return fmt::format(
      "{}; {} requests{}; on {}{}{}", inference_words(request.job.inference),
      format_count(view.plan.recommended.deployment.requests),
      view.is_service() ? fmt::format(" a day, up to {} a second",
                                      format_number(request.job.demand->peak_per_s()))
                        : "",
      request.cluster.name, request.site.name.empty() ? "" : "; ", request.site.name);
}

Sheet serving_comparison(const ServingView& view) {
  const ServingOutcome& a = view.plan.baseline;
  const ServingOutcome& b = view.plan.recommended;
  Sheet sheet = comparison(a, b, view.request.site);
  const auto add = [&](std::string label, const auto& figure) {
    const std::optional before{figure(a)};
    const std::optional after{figure(b)};
    sheet.rows.push_back(
        {std::move(label), format(before), format(after), change_of(before, after)});
  };
  sheet.rows.push_back(
      {"GPUs", std::to_string(a.deployment.gpus()), std::to_string(b.deployment.gpus())});
  add("First token, mean",
      [](const ServingOutcome& o) { return o.deployment.busiest.first_token; });
  if (b.deployment.busiest.per_token)
    add("Per token, mean", [](const ServingOutcome& o) { return o.deployment.busiest.per_token; });
  add("Energy per token", token_energy);
  add("GPU energy per token",
      [](const ServingOutcome& o) { return o.deployment.gpu_energy_per_token(); });
  add("Carbon per token", token_carbon);
  return sheet;
}

Sheet lever_sheet(const ServingView& view) {
  const ServingOutcome& best = view.plan.recommended;
  const ReplicaSetup& setup = *best.deployment.setup;
  const GpuSpec& gpu = view.request.cluster.system.gpu;
  std::vector<std::string> choices{
      setup_words(setup),
      with_caveats(profile_words(setup.profile, gpu.curve), profile_caveats(setup.profile, gpu)),
      view.is_service() ? routing_words(view) : wait_words(best, view.request.goal)};
  if (!view.is_service()) {
    choices.insert(choices.begin(),
                   gpus_words(view.plan.baseline.deployment.gpus(), best.deployment.gpus()));
  }
  return lever_sheet(levers_of(view), choices, view.traded(), view.request.site);
}

Sheet frontier_sheet(const ServingView& view) {
  const ServingOutcome& best = view.plan.recommended;
  const bool cost = view.traded() == Objective::cost;
  Sheet sheet{{"Start (UTC)", "Finish (UTC)", "GPUs", "Profile", "Energy", cost ? "Cost" : "Carbon",
               "Layout"},
              "llrlrrl"};
  for (const ServingOutcome& outcome : view.plan.frontier) {
    const Deployment& deployment = outcome.deployment;
    if (outcome.period == best.period && deployment.gpus() == best.deployment.gpus())
      sheet.marked_row = static_cast<int>(sheet.rows.size());
    sheet.rows.push_back({format_time(outcome.period.begin), format_time(outcome.period.end),
                          std::to_string(deployment.gpus()),
                          replace_all(name_of(deployment.setup->profile), "-inference", ""),
                          format(outcome.footprint.facility),
                          cost ? format_cost(outcome.footprint.cost, view.request.site)
                               : format(outcome.footprint.carbon),
                          short_words(deployment.setup->replica.layout())});
  }
  if (view.is_service()) {
    // Every plan covers the same day.
    sheet.align.remove_prefix(2);
    sheet.header.erase(sheet.header.begin(), sheet.header.begin() + 2);
    for (auto& row : sheet.rows) row.erase(row.begin(), row.begin() + 2);
  }
  return sheet;
}

Sheet schedule_sheet(const ServingView& view) {
  const ServingOutcome& best = view.plan.recommended;
  std::vector<std::pair<Instant, ServingStretch>> busiest;
  Instant from = best.period.begin;
  for (const ServingStretch& stretch : best.deployment.stretches) {
    if (busiest.empty() || busiest.back().second.replicas_serving != stretch.replicas_serving) {
      busiest.emplace_back(from, stretch);
    } else if (stretch.requests_per_s > busiest.back().second.requests_per_s) {
      busiest.back().second = stretch;
    }
    from = from + stretch.duration;
  }
  Sheet sheet{{"From (UTC)", "Replicas", "GPUs", "Most requests/s", "Most IT power"}, "lrrrr"};
  for (const auto& [start, stretch] : busiest) {
    sheet.rows.push_back({format_time(start), std::to_string(stretch.replicas_serving),
                          std::to_string(stretch.replicas_serving * best.deployment.setup->gpus()),
                          format_number(stretch.requests_per_s), format(stretch.it_power)});
  }
  return sheet;
}

std::vector<std::string> serving_notes(const ServingView& view) {
  const ServingPlan& plan = view.plan;
  const ServingRequest& request = view.request;
  std::vector<std::string> notes = layout_notes(view);
  notes.push_back(serving_profile_note(view));
  std::erase(notes, "");
  if (view.is_service()) {
    notes.push_back(fmt::format(
        "The peak needs at least {}, with {:g}% headroom at the slow end of the 80% range.",
        counted(plan.gpus_needed, "GPU"), 100 * request.job.headroom));
    if (fewest_serving(plan.recommended.deployment) < plan.recommended.deployment.replicas) {
      notes.emplace_back(
          "To follow the demand, your router or autoscaler must send requests to only as many "
          "replicas as the schedule says. The sbatch line starts all of them.");
    }
  } else if (request.goal.deadline) {
    notes.push_back(
        fmt::format("The deadline needs at least {}.", counted(plan.gpus_needed, "GPU")));
  }
  const std::vector<std::string> more =
      view.is_service() ? data_notes(request.site, plan.recommended.period)
                        : start_notes(plan.recommended, plan.least, plan.latest_start, request.goal,
                                      request.site);
  notes.insert(notes.end(), more.begin(), more.end());
  return notes;
}

Sheet serving_sources(const ServingView& view) {
  const ServingRequest& request = view.request;
  return sources_sheet(
      {{"Baseline", view.is_service() ? "the fewest GPUs that keep the limits with the default "
                                        "profile, with the requests spread over all of them all day"
                                      : "the fastest plan within the job's GPUs, with the default "
                                        "profile, started at the earliest time"},
       {"Speed", fmt::format("estimated by a physical model fitted to published serving runs, for "
                             "the engine {}; {} layouts costed",
                             request.job.inference.engine, view.plan.search->layouts_costed)},
       {"Latency",
        "for requests of the stated lengths that arrive at random; the limits are kept at the slow "
        "end of the 80% range; of the percentiles, only those per token are checked against "
        "measurements"}},
      request.cluster.system.gpu, request.calibration.file(), request.site);
}

std::string sbatch_command(const ServingView& view) {
  const ServingOutcome& best = view.plan.recommended;
  return sbatch_command(sbatch_options(best, view.request, view.now), best.period.begin != view.now,
                        "serve.sh");
}

std::string launch_heading(const ServingView& view) {
  return view.plan.recommended.deployment.setup->kind() == LayoutKind::pools
             ? "Each task runs one replica, which is these workers and a router"
             : "Each task runs one replica, with";
}

std::string engine_commands(const ServingView& view) {
  std::string text;
  for (const EngineLaunch& launch : engine_launch(*view.plan.recommended.deployment.setup)) {
    if (!launch.role.empty())
      text += fmt::format("  # {}\n", counted(launch.workers, launch.role + " worker"));
    std::vector<std::string> parts{launch.command + " MODEL"};
    parts.insert(parts.end(), launch.flags.begin(), launch.flags.end());
    text += wrapped_command(parts);
  }
  return text;
}

}  // namespace joulepod
