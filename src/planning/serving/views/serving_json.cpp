#include "planning/serving/views/serving_json.hpp"
#include "model/pod/cluster_views.hpp"
#include "planning/plan/views/outcome_json.hpp"
#include "planning/serving/launch.hpp"
#include "planning/serving/views/serving_sections.hpp"

namespace joulepod {
namespace {

Json inference_job_json(const InferenceJob& job) {
  return {{"name", job.name},
          {"kind", "inference"},
          {"model", job.inference.model.name},
          {"precision", name_of(job.inference.weights)},
          {"kv_cache", name_of(job.inference.cache)},
          {"engine", job.inference.engine},
          {"input_len", job.inference.input_len},
          {"output_len", job.inference.output_len},
          {"prefix_cache", job.inference.prefix_share},
          {"percentile", name_in(statistic_names, job.percentile)},
          {"first_token_limit_s", or_null(job.first_token, units::s)},
          {"per_token_limit_s", or_null(job.per_token, units::s)},
          {"peak_requests_per_s", job.demand ? Json(job.demand->peak_per_s()) : Json()}};
}

Json workers_json(const WorkerLayout& worker, int workers) {
  return {{"tp", worker.tp}, {"dp", worker.dp}, {"ep", worker.ep}, {"workers", workers}};
}

Json layout_json(const ServingLayout& layout) {
  Json json = workers_json(layout.worker, layout.workers);
  json["prefill"] =
      layout.has_pools() ? workers_json(layout.prefill, layout.prefill_workers) : Json();
  json["gpus_per_replica"] = layout.gpus();
  json["description"] = describe(layout);
  return json;
}

Json setup_json(const ReplicaSetup& setup, const ReplicaSearch& search, const Cluster& cluster) {
  Json json =
      replica_json(fmt::format("{}, {}", describe(setup.replica.layout()), name_of(setup.profile)),
                   setup.replica, setup.full, setup.pace, search.ranges);
  json["profile"] = name_of(setup.profile);
  json["layout"] = layout_json(setup.replica.layout());
  json["layout"]["kind"] = name_in(layout_kind_names, setup.kind());
  json["batch_bound"] = name_in(batch_limit_names, setup.limited_by);
  json["it_energy_per_token_j"] = energy_per_token(setup, cluster) / units::J;
  return json;
}

Json schedule_json(const ServingOutcome& outcome) {
  Json json = Json::array();
  Instant from = outcome.period.begin;
  for (const ServingStretch& stretch : outcome.deployment.stretches) {
    json.push_back({{"from", format_rfc3339(from)},
                    {"duration_s", stretch.duration / units::s},
                    {"requests_per_s", stretch.requests_per_s},
                    {"replicas", stretch.replicas_serving},
                    {"it_power_kw", stretch.it_power / units::kW}});
    from = from + stretch.duration;
  }
  return json;
}

Json serving_outcome_json(const ServingOutcome& outcome, const ServingView& view) {
  const Deployment& deployment = outcome.deployment;
  const ReplicaSetup& setup = *deployment.setup;
  const Footprint& total = outcome.footprint;
  const double tokens = deployment.output_tokens();
  Json json =
      outcome_json(outcome, view.request.site, deployment.contender(), view.request.cluster);
  json["duration_s_low"] = deployment.shortest / units::s;
  json["duration_s_high"] = deployment.longest / units::s;
  json["layout"] = layout_json(setup.replica.layout());
  json["layout"]["kind"] = name_in(layout_kind_names, setup.kind());
  json["layout"]["replicas"] = deployment.replicas;
  json["layout"]["batch"] = setup.batch;
  json["first_token_s"] = deployment.busiest.first_token / units::s;
  json["per_token_s"] = or_null(deployment.busiest.per_token, units::s);
  for (const Statistic statistic : {Statistic::p90, Statistic::p99}) {
    const Latency latency = deployment.latency(statistic);
    const std::string_view name = name_in(statistic_names, statistic);
    json[fmt::format("first_token_{}_s", name)] = latency.first_token / units::s;
    json[fmt::format("per_token_{}_s", name)] = or_null(latency.per_token, units::s);
  }
  const double joules = deployment.gpu_energy_per_token() / units::J;
  json["gpu_energy_per_token_j"] = joules;
  json["gpu_energy_per_token_j_low"] = view.plan.search->ranges.energy_low * joules;
  json["gpu_energy_per_token_j_high"] = view.plan.search->ranges.energy_high * joules;
  json["energy_per_token_j"] = total.facility / tokens / units::J;
  json["carbon_per_token_g"] = or_null(total.carbon, tokens * units::g);
  json["energy_per_request_j"] = total.facility / deployment.requests / units::J;
  json["carbon_per_request_g"] = or_null(total.carbon, deployment.requests * units::g);
  json["schedule"] = schedule_json(outcome);
  json["sbatch_options"] = sbatch_options(outcome, view.request, view.now);
  for (const EngineLaunch& launch : engine_launch(setup)) {
    json["launch"].push_back({{"command", launch.command},
                              {"role", launch.role},
                              {"workers", launch.workers},
                              {"flags", launch.flags}});
  }
  json["launch_notes"] = launch_notes(setup);
  const auto flags_or_null = [](const std::vector<std::string>& flags) {
    return flags.empty() ? Json() : Json(flags);
  };
  json["trtllm_flags"] = flags_or_null(trtllm_flags(setup));
  json["vllm_flags"] = flags_or_null(vllm_flags(setup));
  return json;
}

Json ceiling_json(const CeilingEffect& effect) {
  const auto costs = [](const TokenCost& without, const TokenCost& with) {
    return Json{{"gpu_energy_per_token_j", without.energy / units::J},
                {"capped_gpu_energy_per_token_j", with.energy / units::J},
                {"per_token_s", without.time / units::s},
                {"capped_per_token_s", with.time / units::s}};
  };
  return {{"clock_mhz", effect.clock / units::MHz},
          {"decoding", costs(effect.decoding, effect.decoding_capped)},
          {"with_prompts", costs(effect.serving, effect.serving_capped)},
          {"from_site_sweep", effect.is_from_site_sweep},
          {"basis", ceiling_basis(effect)}};
}

}  // namespace

Json replica_json(const std::string& id, const Replica& replica, const Operation& state,
                  const ServingPace& pace, const ServingRanges& ranges) {
  const double rate = state.tokens_per_s();
  const double low = ranges.low;
  const double high = ranges.high;
  const double joules = gpu_energy_per_token(replica, state) / units::J;
  const ServingLayout& layout = replica.layout();
  const WorkerMemory& memory = replica.worker().memory();
  const Latency p90 = latency_of(replica, state, pace, Statistic::p90);
  const Latency p99 = latency_of(replica, state, pace, Statistic::p99);
  const auto per_token_times = [&](double factor) {
    return state.per_token ? Json(factor * *state.per_token / units::s) : Json();
  };
  return {{"id", id},
          {"step_s", state.step / units::s},
          {"step_s_low", low * state.step / units::s},
          {"step_s_high", high * state.step / units::s},
          {"out_tokens_per_s", rate},
          {"out_tokens_per_s_low", rate / high},
          {"out_tokens_per_s_high", rate / low},
          {"out_tokens_per_s_per_gpu", rate / replica.gpus()},
          {"requests_per_s", state.requests_per_s()},
          {"engine", replica.inference().engine},
          {"gpus", replica.gpus()},
          {"tp", layout.worker.tp},
          {"dp", layout.worker.dp},
          {"ep", layout.worker.ep},
          {"batch", state.batch},
          {"first_token_s", state.first_token / units::s},
          {"first_token_p90_s", p90.first_token / units::s},
          {"first_token_p99_s", p99.first_token / units::s},
          {"per_token_s", per_token_times(1)},
          {"per_token_s_low", per_token_times(low)},
          {"per_token_s_high", per_token_times(high)},
          {"per_token_p90_s", or_null(p90.per_token, units::s)},
          {"per_token_p99_s", or_null(p99.per_token, units::s)},
          {"gpu_energy_per_token_j", joules},
          {"gpu_energy_per_token_j_low", ranges.energy_low * joules},
          {"gpu_energy_per_token_j_high", ranges.energy_high * joules},
          {"gpu_power_w", state.gpu_power / units::W},
          {"breakdown",
           {{"prefill_s", state.prefill.total() / units::s},
            {"decode_s", state.decode.total() / units::s}}},
          {"memory",
           {{"weights_gib", memory.weights / units::GiB},
            {"kv_cache_gib", state.batch / layout.workers * memory.cache_per_request / units::GiB},
            {"overhead_gib", memory.reserved / units::GiB}}}};
}

std::string serving_plan_json(const ServingView& view, const Warnings& warnings) {
  const ServingRequest& request = view.request;
  const ServingPlan& plan = view.plan;
  const Deployment& chosen = plan.recommended.deployment;
  Json json = question_json(request.goal, request.site, plan.latest_start + chosen.longest);
  json["job"] = inference_job_json(request.job);
  json["job"]["requests"] = chosen.requests;
  json["job"]["tokens"] = chosen.output_tokens();
  json["cluster"] = cluster_json(request.cluster);
  json["calibration"] = or_null(request.calibration.file());
  json["gpus_needed"] = plan.gpus_needed;
  json["baseline"] = serving_outcome_json(plan.baseline, view);
  json["recommended"] = serving_outcome_json(plan.recommended, view);
  json["start_now"] =
      serving_outcome_json(view.is_service() ? plan.recommended : plan.start_now, view);
  for (const ServingOutcome& outcome : plan.frontier)
    json["frontier"].push_back(serving_outcome_json(outcome, view));
  for (const PlanLever& lever : levers_of(view)) json["levers"].push_back(lever_json(lever));
  for (const ReplicaSetup& setup : view.plan.search->setups)
    json["replicas"].push_back(setup_json(setup, *view.plan.search, request.cluster));
  json["clock_ceiling"] = plan.ceiling ? ceiling_json(*plan.ceiling) : Json();
  json["search"] = {{"layouts", view.plan.search->layouts_costed},
                    {"cpu_seconds", plan.search_cpu_time / units::s}};
  json["caveats"] = {
      {"result", result_caveats(view)},
      {"profile", profile_caveats(chosen.setup->profile, request.cluster.system.gpu)}};
  json["notes"] = serving_notes(view);
  json["warnings"] = warnings;
  return to_text(json);
}

std::string serving_prediction_json(const ServingRequest& request, const ReplicaSearch& search,
                                    const Warnings& warnings) {
  Json json{{"evidence", "estimated"},
            {"job", inference_job_json(request.job)},
            {"cluster", cluster_json(request.cluster)},
            {"calibration", or_null(request.calibration.file())}};
  const auto ranked = search.ranked(request.profile.value_or(Profile::standard));
  for (const ReplicaSetup* setup : ranked)
    json["runs"].push_back(setup_json(*setup, search, request.cluster));
  json["caveats"] = {{"result", replica_caveats(request, *ranked.front())}};
  json["warnings"] = warnings;
  return to_text(json);
}

}  // namespace joulepod
