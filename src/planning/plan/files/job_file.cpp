#include "planning/plan/files/job_file.hpp"

#include <cmath>

#include "base/core/limits.hpp"
#include "base/formats/human.hpp"
#include "inputs/workload/model_file.hpp"
#include "planning/plan/abilities.hpp"
#include "planning/plan/layouts.hpp"

namespace joulepod {
namespace {

constexpr int largest_lora_rank = 4096;

LayoutPins read_pins(const TomlTable& table, Job& job) {
  LayoutPins pins{
      .sharding = table.get("sharding", parse_sharding),
      .recompute = table.get("recompute", parse_recompute),
      .sync_interval = table.get("sync_interval", integer_in(1, limits::sync_interval))};
  for (const char* key : {"sharding", "recompute", "sync_interval"})
    job.places[key] = table.where(key);
  for (const LayoutRule& rule : layout_rules()) {
    pins.*rule.pin = table.get(rule.key, integer_in(1, limits::gpus));
    job.places[std::string(rule.key)] = table.where(rule.key);
  }
  return pins;
}

void read_length(const TomlTable& table, std::string_view length_key, Job& job) {
  auto tokens = table.get("tokens", parse_count);
  auto steps = table.get("steps", parse_count);
  if (length_key == "steps") tokens.reset();
  if (length_key == "tokens") steps.reset();
  if (length_key.empty() && table.has("tokens") == table.has("steps")) {
    table.fail("steps", "give either tokens or steps in [training], such as tokens = \"10B\"");
  }
  if (tokens) {
    table.require("seq_len");
    table.require("global_batch");
  }
  job.steps = steps.value_or(std::ceil(tokens.value_or(1) / job.tokens_per_step.value_or(1)));
}

void read_checkpoints(const TomlTable& table, Job& job) {
  const auto span_or_never = [](std::string_view text) -> Result<std::optional<Duration>> {
    if (fold(text) == "never") return std::nullopt;
    return TRY(parse_duration(text));
  };
  job.checkpoint_every = usual_checkpoint_interval;
  job.checkpoint_at_best = !table.has("checkpoint_every");
  const std::string every = lower(table.get("checkpoint_every", parse_text).value_or(""));
  if (every.ends_with("steps")) {
    job.checkpoint_steps = table.get("checkpoint_every", [](std::string_view text) {
      return parse_count(trim(text.substr(0, lower(text).rfind("steps"))));
    });
  } else {
    table.update("checkpoint_every", span_or_never, job.checkpoint_every);
  }
  job.checkpoint_pause = table.get("checkpoint_pause", parse_duration);
  job.places["checkpoint_every"] = table.where("checkpoint_every");

  const Result<Reliability> usual = load_reliability();
  if (!usual) table.fail("gpu_mtbf", usual.error().message);
  Reliability reliability = usual.value_or(Reliability{});
  std::optional<Duration> gpu_mtbf = reliability.gpu_mtbf;
  table.update("gpu_mtbf", span_or_never, gpu_mtbf);
  table.update("restart_time", duration_in(units::s, units::day), reliability.restart_time);
  if (!gpu_mtbf) return;
  if (*gpu_mtbf < units::day) {
    table.fail("gpu_mtbf",
               "gpu_mtbf is for one GPU, and must be at least a day; multiply a job's time between "
               "failures by its GPUs, as in \"50000h\"");
  }
  reliability.gpu_mtbf = *gpu_mtbf;
  job.reliability = reliability;
}

void read_task(const TomlTable& table, Training& training) {
  if (table.has("step_time")) {
    // A known step time holds for any work, so the task is only a label.
    table.get("task", parse_text);
  } else {
    table.update("task", parse_task, training.task);
  }
  table.update("lora_rank", integer_in(1, largest_lora_rank), training.lora_rank);
  if (table.has("lora_rank") && !table.has("task"))
    table.fail("lora_rank", "lora_rank goes with the task lora; set the task, or remove the rank");
  table.update("release", parse_release, training.release);
}

void read_step(const TomlTable& file, const TrainingConstants& constants, const JobChanges& changes,
               Job& job, Warnings& warnings) {
  const TomlTable table = file.table("training");
  ModelledStep modelled;
  Training& training = modelled.training;
  read_task(table, training);
  const bool known = table.has("step_time");
  if (known == (file.has("model") || changes.model)) {
    table.fail("step_time", "give either a [model] table, or step_time in [training]");
  }
  training.model = file.has("model") ? read_model(file.table("model"), warnings)
                                     : changes.model.value_or(Model{});
  modelled.pins = read_pins(file.table("layout"), job);
  // Local steps change what the model learns, so they are not the search's to drop.
  if (changes.search_layout) modelled.pins = {.sync_interval = modelled.pins.sync_interval};
  table.update("seq_len", integer_in(1, limits::model_dimension), training.seq_len);
  table.update("global_batch", integer_in(1, limits::model_dimension), training.global_batch);
  table.update("precision", parse_precision, training.precision);
  if (const auto framework = table.get("framework", [&](std::string_view name) {
        return find_named(constants.frameworks, name, "framework");
      })) {
    modelled.framework = framework->name;
    training.flash_attention = framework->flash_attention;
  }
  table.update("flash_attention", parse_bool, training.flash_attention);
  if (training.seq_len > 0 && training.global_batch > 0) {
    job.tokens_per_step = 1.0 * training.seq_len * training.global_batch;
  }
  table.update("max_sync_interval", integer_in(1, limits::sync_interval),
               modelled.pins.most_sync_interval);
  KnownStep measured;
  table.update("step_time", parse_duration, measured.time);
  table.update("step_time_spread", share_in(0, 0.9), measured.spread);
  table.update("duty_cycle", share_in(0.01, 1), measured.duty_cycle);

  if (!known) {
    table.require("seq_len");
    table.require("global_batch");
    for (const char* key : {"step_time_spread", "duty_cycle"}) {
      if (table.has(key))
        table.fail(key, fmt::format("{} goes with step_time; with a model, remove it", key));
    }
    job.step = modelled;
    return;
  }
  if (job.gpus.least != job.gpus.most) {
    table.fail("gpus",
               "a step time holds for one GPU count; give the count that it was measured on");
  }
  if (table.has("max_sync_interval"))
    table.fail("max_sync_interval",
               "local steps need a [model]; with step_time, remove max_sync_interval");
  if (modelled.pins != LayoutPins{})
    file.fail("layout", "a known step time has no layout to choose; remove [layout]");
  job.step = measured;
}

bool has_open_precision(const TomlTable& file, const Job& job) {
  const auto* modelled = std::get_if<ModelledStep>(&job.step);
  return modelled != nullptr && !file.table("training").has("precision") &&
         is_quantised(modelled->training.model.precision.value_or(Precision::bf16));
}

/// Why a job cannot train in the precision of its model's published weights. Empty if it can.
std::string obstacle_to(Precision published, const GpuSpec& gpu, const std::string& framework) {
  if (published == Precision::nvfp4 || published == Precision::int4)
    return " to 4 bits, which is meant for serving";
  // Block scaling came with the tensor cores that have FP4.
  if (!gpu.fp8 || (published == Precision::mxfp8 && !gpu.fp4))
    return fmt::format(" to {}, which {} lacks", name_of(published), gpu.name);
  if (!abilities_of(framework).offers(Feature::fp8))
    return fmt::format(" to {}, in which {} does not usually train", name_of(published), framework);
  return "";
}

/// Papers give a batch in tokens, and a job's length in billions of them.
void warn_of_mistaken_units(const TomlTable& table, const Job& job, Warnings& warnings) {
  constexpr double most_likely_tokens_per_step = 250e6;
  if (job.tokens_per_step > most_likely_tokens_per_step) {
    warnings.push_back(
        fmt::format("{}: this makes a step of {} tokens; global_batch counts sequences, not tokens",
                    table.where("global_batch"), format_count(*job.tokens_per_step)));
  } else if (table.has("tokens") && !table.has("steps") && job.steps == 1) {
    warnings.push_back(fmt::format(
        "{}: so few tokens make a single step; write billions as \"10B\"", table.where("tokens")));
  }
}

}  // namespace

GpuRange read_gpus(const TomlTable& table) {
  table.require("gpus");
  std::string text = join(table.list("gpus"), "-");
  for (const std::string_view dash : {"..", "\u2013", " to "}) text = replace_all(text, dash, "-");
  const auto ends = split(text, '-');
  const auto least = integer_in(1, limits::gpus)(ends.front());
  const auto most = integer_in(1, limits::gpus)(ends.back());
  if (ends.size() <= 2 && least && most && *least <= *most) return {*least, *most};
  table.fail(
      "gpus",
      fmt::format("gpus: {} is not a count up to {} or a rising range; write 256 or [128, 512]",
                  quote(join(table.list("gpus"), ", ")), limits::gpus));
  return {};
}

bool is_inference_job(const TomlTable& file) { return file.has("inference"); }

Job read_job(const TomlTable& file, const TrainingConstants& constants, Warnings& warnings,
             const JobChanges& changes) {
  const TomlTable training = file.table("training");
  Job job{.name = job_name(file),
          .gpus = read_gpus(training),
          .places = {{"gpus", training.where("gpus")},
                     {"precision", training.where("precision")},
                     {"task", training.where("task")},
                     {"layout", file.where("layout")}}};
  read_step(file, constants, changes, job, warnings);
  read_length(training, changes.length_key, job);
  read_checkpoints(training, job);
  return job;
}

void default_to_model_precision(const TomlTable& file, const GpuSpec& gpu, Job& job,
                                Warnings& warnings) {
  if (!has_open_precision(file, job)) return;
  auto& modelled = std::get<ModelledStep>(job.step);
  const Precision published = *modelled.training.model.precision;
  const std::string obstacle = obstacle_to(published, gpu, modelled.framework);
  if (obstacle.empty()) modelled.training.precision = published;
  warnings.push_back(
      fmt::format("{}: the model's weights are quantised{}, so the plan is for {}; set precision "
                  "to change that",
                  job.place_of("precision"), obstacle, name_of(modelled.training.precision)));
}

std::string job_name(const TomlTable& file) {
  return printable(file.get("name", parse_text).value_or(file_name(file.file())));
}

void read_plan_table(const TomlTable& file, PlanSettings& settings) {
  const TomlTable plan = file.table("plan");
  // A site named by flag replaces the file's whole site, not just its name.
  SiteSettings replaced;
  fill_from(plan, site_keys, settings.site.site ? replaced : settings.site);
  fill_from(plan, hardware_keys, settings.hardware);
  fill_from(plan, goal_keys, settings.goal);
}

Result<Job> read_job_file(const TomlTable& file, PlanSettings& settings,
                          const TrainingConstants& constants, Warnings& warnings,
                          const JobChanges& changes) {
  if (is_inference_job(file)) {
    return bad_input(
        "{}: this takes a training job; `joulepod plan`, `predict` and `submit` take an inference "
        "job",
        file.where("inference"));
  }
  if (!file.has("training") && !file.table("training").has("gpus"))
    file.fail("training", "there is no job; add a [training] or an [inference] table");
  Job job = read_job(file, constants, warnings, changes);
  read_plan_table(file, settings);
  TRY(file.finish());
  warn_of_mistaken_units(file.table("training"), job, warnings);
  if (has_open_precision(file, job)) {
    // A mistake in the cluster is reported by whoever goes on to use it.
    const HardwareSettings hardware{settings.hardware.cluster, settings.hardware.catalog};
    if (const auto cluster = cluster_of(hardware, job.name))
      default_to_model_precision(file, cluster->system.gpu, job, warnings);
  }
  return job;
}

}  // namespace joulepod
