#include "apps/server/plan_form.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/formats/values.hpp"
#include "inputs/workload/model_file.hpp"
#include "planning/plan/files/job_file.hpp"

namespace joulepod {
namespace {

/// Quarters of an hour. Every step is costed for every layout, on the server's time.
constexpr std::size_t most_form_demand_steps = 96;

std::vector<std::string> form_keys(bool is_inference) {
  std::vector<std::string> keys{"model",    "precision", "gpus_min",  "gpus_max",
                                "deadline", "objective", "min_saving"};
  if (is_inference) {
    keys.insert(keys.end(), {"engine", "input_len", "output_len", "prefix_cache", "first_token",
                             "per_token", "percentile", "requests", "demand", "timezone"});
  } else {
    keys.insert(keys.end(), {"task", "tokens", "seq_len", "global_batch"});
  }
  return keys;
}

/// From a list, a number, or numbers with commas or spaces between them.
std::vector<std::string> rates_in_form(const JsonInput& demand) {
  std::vector<std::string> rates;
  if (demand.is_array()) {
    for (const JsonInput& rate : demand) rates.push_back(json_text(rate));
    return rates;
  }
  const std::string text = replace_all(json_text(demand), ",", " ");
  for (const std::string_view rate : split(text, ' ')) {
    if (!rate.empty()) rates.emplace_back(rate);
  }
  return rates;
}

/// "1,200" could be one rate or two.
bool has_grouped_digits(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ',');
  return parts.size() > 1 && std::all_of(parts.begin() + 1, parts.end(), [](std::string_view part) {
           return part.size() == 3 && std::ranges::all_of(part, is_digit);
         });
}

}  // namespace

Result<PlanForm> PlanForm::parse(const std::string& body) {
  PlanForm form(TRY(parse_json({"the body", body})));
  if (!form.values_.is_object()) return bad_input("the body must be a JSON object");
  const std::vector<std::string> known = form_keys(form.is_inference());
  for (const auto& entry : form.values_.items()) {
    const std::string& key = entry.key();
    if (std::ranges::find(known, key) == known.end()) {
      return bad_input("unknown key {} for {} job; {}", quote(key),
                       form.is_inference() ? "an inference" : "a training", suggest(key, known));
    }
    if (entry.value().is_object() || (entry.value().is_array() && key != "demand"))
      return bad_input("{}: it takes one value; give a number or a text", key);
  }
  return form;
}

bool PlanForm::is_inference() const {
  return std::ranges::any_of(std::array{"input_len", "output_len", "requests", "demand"},
                             [&](const char* key) { return values_.contains(key); });
}

Setting PlanForm::field(const char* key) const { return {json_text(member(values_, key)), key}; }

OptionalSetting PlanForm::if_given(const char* key) const {
  const Setting setting = field(key);
  return trim(setting.text).empty() ? std::nullopt : OptionalSetting(setting);
}

Result<Job> PlanForm::training_job(const Cluster& cluster, Warnings& warnings) const {
  Training training{TRY(field("model").read(model_preset))};
  training.seq_len = TRY(field("seq_len").read(integer_in(1, limits::model_dimension)));
  training.global_batch = TRY(field("global_batch").read(integer_in(1, limits::model_dimension)));
  TRY(update(if_given("precision"), parse_precision, training.precision));
  TRY(update(if_given("task"), parse_task, training.task));
  const double tokens_per_step = 1.0 * training.seq_len * training.global_batch;
  const double steps = std::ceil(TRY(field("tokens").read(parse_count)) / tokens_per_step);
  const int least = TRY(field("gpus_min").read(integer_in(1, cluster.gpus())));
  const int most = TRY(field("gpus_max").read(integer_in(least, cluster.gpus())));
  const Reliability reliability = TRY(load_reliability());
  Job job{.name = training.model.name,
          .step = ModelledStep{training},
          .steps = steps,
          .tokens_per_step = tokens_per_step,
          .gpus = {least, most},
          .checkpoint_every = usual_checkpoint_interval,
          .checkpoint_at_best = true,
          .reliability = reliability};
  job.places = {{"gpus", "gpus_max"}, {"precision", "precision"}, {"task", "task"}};
  if (!if_given("precision")) {
    const TomlTable no_settings = TRY(TomlTable::parse({"the body", ""}));
    default_to_model_precision(no_settings, cluster.system.gpu, job, warnings);
  }
  return job;
}

Result<Inference> PlanForm::inference(const ServingConstants& constants) const {
  Inference served{TRY(field("model").read(model_preset))};
  served.input_len = TRY(field("input_len").read(integer_in(1, limits::model_dimension)));
  served.output_len = TRY(field("output_len").read(integer_in(1, limits::model_dimension)));
  served.weights = served.model.precision.value_or(served.weights);
  TRY(update(if_given("precision"), parse_weight_precision, served.weights));
  TRY(update(if_given("prefix_cache"), share_in(0, 1), served.prefix_share));
  const auto engine_named = [&](std::string_view name) -> Result<std::string> {
    return TRY(find_named(constants.engines, name, "engine")).name;
  };
  served.engine = constants.engines.front().name;
  TRY(update(if_given("engine"), engine_named, served.engine));
  return served;
}

Result<std::optional<Demand>> PlanForm::demand() const {
  const std::vector<std::string> rates = rates_in_form(member(values_, "demand"));
  if (rates.empty()) {
    if (if_given("timezone")) return bad_input("timezone: it goes with demand; remove it");
    return std::nullopt;
  }
  if (has_grouped_digits(field("demand").text))
    return bad_input("demand: write thousands with no comma, and put a space after other commas");
  if (rates.size() > most_form_demand_steps) {
    return bad_input("demand: more than the server's limit of {} steps in a day; average them",
                     most_form_demand_steps);
  }
  Demand day{TRY(located("demand", demand_from_rates(rates))), TimeZone()};
  TRY(update(if_given("timezone"), TimeZone::parse, day.zone));
  return day;
}

Result<InferenceJob> PlanForm::inference_job(const Cluster& cluster) const {
  const ServingConstants constants = TRY(load_serving_constants());
  InferenceJob job;
  job.inference = TRY(inference(constants));
  job.inference.cache = usual_cache_for(job.inference.weights, cluster.system.gpu);
  job.name = job.inference.model.name;
  job.startup = constants.scheduler.startup;
  TRY(update(if_given("first_token"), parse_latency, job.first_token));
  TRY(update(if_given("per_token"), parse_latency, job.per_token));
  TRY(update(if_given("percentile"), one_of(statistic_names), job.percentile));

  GpuRange gpus{1, cluster.gpus()};
  TRY(update(if_given("gpus_min"), integer_in(1, cluster.gpus()), gpus.least));
  TRY(update(if_given("gpus_max"), integer_in(gpus.least, cluster.gpus()), gpus.most));
  if (if_given("gpus_min") || if_given("gpus_max")) job.gpus = gpus;

  TRY(update(if_given("requests"), parse_count, job.requests));
  if (job.requests > limits::batch_requests)
    return bad_input("requests: more than the limit of {:g}", limits::batch_requests);
  job.demand = TRY(demand());
  if (job.requests.has_value() == job.demand.has_value()) {
    return bad_input("{}: give either requests, for a batch, or demand, for a service",
                     values_.contains("demand") ? "demand" : "requests");
  }
  for (const char* key : {"first_token", "per_token", "precision", "requests", "demand"})
    job.places[key] = key;
  job.places["gpus"] = "gpus_max";
  return job;
}

}  // namespace joulepod
