#include "planning/plan/launch.hpp"
#include "planning/plan/views/json_parts.hpp"
#include "planning/plan/views/outcome_json.hpp"
#include "planning/plan/views/views.hpp"

namespace joulepod {
namespace {

Json plan_outcome_json(const PlanOutcome& outcome, const PlanView& view) {
  const Option& option = outcome.option;
  const Job& job = view.request.job;
  const Cluster& cluster = view.request.cluster;
  const Footprint& total = outcome.footprint;
  const auto& layout = option.configuration.layout;
  const double tokens = job.steps * job.tokens_per_step.value_or(0);
  Json json = outcome_json(outcome, view.request.site, option.contender(), cluster);
  json["duration_s_low"] = option.shortest / units::s;
  json["duration_s_high"] = option.longest / units::s;
  json["step_s"] = option.load.step.total() / units::s;
  json["duty_cycle"] = option.load.duty_cycle();
  json["energy_per_step_kwh"] = total.facility / job.steps / units::kWh;
  json["carbon_per_step_kg"] = or_null(total.carbon, job.steps * units::kg);
  json["energy_per_token_j"] = tokens > 0 ? Json(total.facility / tokens / units::J) : Json();
  json["carbon_per_token_g"] = tokens > 0 ? or_null(total.carbon, tokens * units::g) : Json();
  json["layout"] = layout_json(layout);
  json["local_steps"] = local_steps_json(job, option.configuration);
  json["memory"] = memory_json(option.configuration.memory);
  json["load"] = load_json(option.load, cluster);
  json["sbatch_options"] = sbatch_options(outcome, cluster, view.now);
  json["megatron_flags"] =
      layout ? Json(megatron_flags(job, *layout, option.load.step.steps_factor)) : Json();
  return json;
}

}  // namespace

Json local_steps_json(const Job& job, const Configuration& configuration) {
  if (!configuration.layout || configuration.layout->sync_interval == 1) return nullptr;
  return {{"sync_interval", configuration.layout->sync_interval},
          {"convergence_cost", configuration.step.steps_factor - 1},
          {"steps", steps_to_run(job, configuration.step.steps_factor)}};
}

std::string plan_json(const PlanView& view, const Warnings& warnings) {
  const PlanRequest& request = view.request;
  const Plan& plan = view.plan;
  const Job& job = request.job;
  Json json = question_json(request.goal, request.site,
                            plan.latest_start + plan.recommended.option.longest);
  json["job"] = {{"name", job.name},
                 {"steps", job.steps},
                 {"tokens", job.tokens_per_step ? Json(job.steps * *job.tokens_per_step) : Json()}};
  json["cluster"] = cluster_json(request.cluster);
  json["calibration"] = or_null(request.calibration);
  json["baseline"] = plan_outcome_json(plan.baseline, view);
  json["recommended"] = plan_outcome_json(plan.recommended, view);
  for (const PlanOutcome& outcome : plan.frontier)
    json["frontier"].push_back(plan_outcome_json(outcome, view));
  for (const PlanLever& lever : levers_of(plan)) json["levers"].push_back(lever_json(lever));
  json["search"] = {{"layouts", view.layouts_costed},
                    {"cpu_seconds", view.search_cpu_time / units::s}};
  json["notes"] = plan_notes(view);
  json["warnings"] = warnings;
  return to_text(json);
}

std::string when_json(const WhenView& view, const Warnings& warnings) {
  const StartAdvice& advice = view.advice;
  Json json =
      question_json(view.goal, view.site, advice.latest_start + advice.baseline.period.length());
  if (view.known_until) json["evidence"] = "forecast";
  json["known_until"] = view.known_until ? Json(format_rfc3339(*view.known_until)) : Json();
  json["baseline"] = outcome_json(advice.baseline, view.site);
  json["recommended"] = outcome_json(advice.recommended, view.site);
  json["notes"] =
      start_notes(advice.baseline, advice.recommended, advice.latest_start, view.goal, view.site);
  json["warnings"] = warnings;
  return to_text(json);
}

}  // namespace joulepod
