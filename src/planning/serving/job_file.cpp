#include "planning/serving/job_file.hpp"

#include "base/core/limits.hpp"
#include "base/formats/values.hpp"
#include "inputs/workload/model_file.hpp"

namespace joulepod {
namespace {

constexpr int largest_pin = 1024;
constexpr int most_pinned_workers = 64;

Inference read_inference(const TomlTable& file, const ServingConstants& constants,
                         Warnings& warnings) {
  const TomlTable table = file.table("inference");
  if (!file.has("model")) file.fail("model", "add a [model] table, such as preset = \"llama3-8b\"");
  Inference inference{
      .model = read_model(file.table("model"), warnings),
      .input_len = table.need("input_len", integer_in(1, limits::model_dimension)),
      .output_len = table.need("output_len", integer_in(1, limits::model_dimension))};
  inference.weights = inference.model.precision.value_or(inference.weights);
  table.update("precision", parse_weight_precision, inference.weights);
  table.update("kv_cache", parse_precision, inference.cache);
  const auto engine = table.get("engine", [&](std::string_view name) {
    return find_named(constants.engines, name, "engine");
  });
  inference.engine = engine.value_or(constants.engines.front()).name;
  table.update("prefix_cache", share_in(0, 1), inference.prefix_share);
  inference.release = table.get("release", parse_release);
  return inference;
}

Result<Statistic> parse_percentile(std::string_view text) {
  const std::string name = fold(text);
  if (const auto found = value_named(statistic_names, to_number(name) ? "p" + name : name))
    return *found;
  return bad_input("{} is not a statistic that a limit can be on; use \"mean\", 90 or 99",
                   quote(text));
}

WorkerPins read_worker_pins(const TomlTable& layout, const std::string& prefix, InferenceJob& job) {
  const auto read = [&](const std::string& name) {
    const std::string key = prefix + name;
    job.places[key] = layout.where(key);
    return layout.get(key, integer_in(1, largest_pin));
  };
  return {.tp = read("tp"), .dp = read("dp"), .ep = read("ep")};
}

void read_serving_pins(const TomlTable& layout, InferenceJob& job) {
  job.pins = {.worker = read_worker_pins(layout, "", job),
              .prefill = read_worker_pins(layout, "prefill_", job),
              .pools = layout.get("pools", parse_bool),
              .prefill_workers = layout.get("prefill_workers", integer_in(1, most_pinned_workers)),
              .decode_workers = layout.get("decode_workers", integer_in(1, most_pinned_workers))};
  job.places["pools"] = layout.where("pools");
  for (const char* key :
       {"prefill_workers", "decode_workers", "prefill_tp", "prefill_dp", "prefill_ep"}) {
    if (!layout.has(key) || job.needs_pools()) continue;
    if (job.pins.pools)
      layout.fail(key, fmt::format("{} goes with pools; remove it, or pools = false", key));
    job.pins.pools = true;
    job.places["pools"] = layout.where(key);
  }
}

std::optional<Demand> read_demand(const TomlTable& table, Warnings& warnings) {
  const TimeZone zone = table.get("timezone", TimeZone::parse).value_or(TimeZone());
  if (!table.has("demand")) return std::nullopt;
  const std::vector<std::string> items = table.list("demand");
  const bool is_path = items.size() == 1 && !to_number(items.front());
  auto steps = is_path ? read_demand_file(path_beside(table.file(), items.front()), warnings)
                       : demand_from_rates(items);
  if (steps) return Demand{*std::move(steps), zone};
  table.fail("demand", "demand: " + steps.error().message);
  return std::nullopt;
}

void read_requests(const TomlTable& table, InferenceJob& job, Warnings& warnings) {
  job.requests = table.get("requests", parse_count);
  if (job.requests > limits::batch_requests) {
    table.fail("requests",
               fmt::format("requests: more than the limit of {:g}", limits::batch_requests));
  }
  table.update("startup", duration_in(units::s, units::day), job.startup);
  job.demand = read_demand(table, warnings);
  table.update("headroom", share_in(0, 5), job.headroom);
  table.update("spare_gpus", one_of(spare_gpus_names), job.spare_gpus);

  if (table.has("requests") && table.has("demand"))
    table.fail("demand", "give either requests or demand, not both");
  const auto goes_with = [&](const char* key, const char* other) {
    if (table.has(key) && !table.has(other))
      table.fail(key, fmt::format("{} goes with {}; remove it", key, other));
  };
  goes_with("startup", "requests");
  for (const char* key : {"timezone", "headroom", "spare_gpus"}) goes_with(key, "demand");
}

/// A service never finishes, so neither a deadline nor the objective of time applies.
Result<void> check_service_goal(const GoalSettings& settings, Goal& goal, Warnings& warnings) {
  if (goal.objective == Objective::time) {
    return bad_input("{}: a service has no finish time; choose carbon, energy or cost",
                     settings.objective->place);
  }
  if (settings.deadline) {
    warnings.push_back(
        fmt::format("{}: a service is planned for one day, so the deadline is not used",
                    settings.deadline->place));
  }
  goal.deadline.reset();
  return {};
}

}  // namespace

Result<InferenceJob> read_inference_job(const TomlTable& file, PlanSettings& settings,
                                        const ServingConstants& constants, Warnings& warnings) {
  if (file.has("training")) {
    return bad_input("{}: give either [training] or [inference], not both", file.where("training"));
  }
  const TomlTable table = file.table("inference");
  const TomlTable layout = file.table("layout");
  InferenceJob job{.name = job_name(file),
                   .inference = read_inference(file, constants, warnings),
                   .first_token = table.get("first_token", parse_latency),
                   .per_token = table.get("per_token", parse_latency),
                   .batch = layout.get("batch", integer_in(1, limits::model_dimension)),
                   .startup = constants.scheduler.startup};
  if (table.has("gpus")) job.gpus = read_gpus(table);
  table.update("percentile", parse_percentile, job.percentile);
  read_serving_pins(layout, job);
  read_requests(table, job, warnings);
  for (const char* key : {"first_token", "per_token", "gpus", "precision", "requests", "demand"}) {
    job.places[key] = table.where(key);
  }
  job.places["batch"] = layout.where("batch");
  read_plan_table(file, settings);
  TRY(file.finish());
  if (!table.has("kv_cache")) {
    // A mistake in the cluster is reported by whoever goes on to use it.
    const HardwareSettings hardware{settings.hardware.cluster, settings.hardware.catalog};
    if (const auto cluster = cluster_of(hardware, job.name))
      job.inference.cache = usual_cache_for(job.inference.weights, cluster->system.gpu);
  }
  return job;
}

Result<Cluster> cluster_of(const HardwareSettings& settings, const InferenceJob& job,
                           Warnings& warnings) {
  Cluster cluster = TRY(cluster_of(settings, job.name));
  if (job.gpus && job.gpus->least > cluster.gpus()) {
    return bad_input("{}: the job asks for {} GPUs, but {} has {}; lower gpus, or use {} nodes",
                     job.place_of("gpus"), job.gpus->least, cluster.name, cluster.gpus(),
                     cluster.nodes_for(job.gpus->least));
  }
  // INT4 weights are meant to be widened, on any GPU.
  if (job.inference.weights != Precision::int4 &&
      !multiplies_natively(cluster.system.gpu, job.inference.weights)) {
    warnings.push_back(fmt::format(
        "{}: {} has no {}, so such weights save memory but are multiplied in 16 bits",
        job.place_of("precision"), cluster.system.gpu.name, name_of(job.inference.weights)));
  }
  return cluster;
}

Result<ServingRequest> serving_request(InferenceJob job, const PlanSettings& settings, Instant now,
                                       Warnings& warnings) {
  ServingRequest request = TRY(request_at_site(std::move(job), settings, now, warnings));
  if (request.job.demand) TRY(check_service_goal(settings.goal, request.goal, warnings));
  return request;
}

}  // namespace joulepod
