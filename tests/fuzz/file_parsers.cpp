// What a user gives on the command line: values and files.

#include "fuzz/parsers.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "accounting/clockwork_node.hpp"
#include "apps/config/config.hpp"
#include "base/core/limits.hpp"
#include "base/formats/timestamp.hpp"
#include "base/os/http_server.hpp"
#include "inputs/hardware/calibration.hpp"
#include "inputs/hardware/cluster_file.hpp"
#include "inputs/logs/serving_benchmark.hpp"
#include "inputs/logs/step_reader.hpp"
#include "inputs/sacct/sacct.hpp"
#include "inputs/site/grid_file.hpp"
#include "inputs/site/meter_file.hpp"
#include "inputs/site/weather_file.hpp"
#include "inputs/workload/model_file.hpp"
#include "inputs/workload/runs_file.hpp"
#include "operation/ledger/import/telemetry.hpp"
#include "operation/replay/trace.hpp"
#include "operation/schedulers/slurm/controller.hpp"
#include "operation/schedulers/slurm/gres.hpp"
#include "planning/calibrate/sweep_file.hpp"
#include "planning/plan/files/job_source.hpp"
#include "planning/serving/calibrated_serving.hpp"
#include "planning/serving/demand.hpp"
#include "planning/serving/job_file.hpp"
#include "planning/serving/runs.hpp"
#include "planning/study/study.hpp"
#include "superpod/fabric/checks/check.hpp"

namespace joulepod::test {
namespace {

const Instant fuzz_now{1.8e9 * units::s};

/// Through a file, so that encodings and line ends are tried too.
Feed as_path(const std::function<void(const std::string&, Warnings&)>& read) {
  return [read](std::string_view bytes) {
    const Descriptor file(::memfd_create("input", 0));
    must(write_all(file.get(), bytes));
    Warnings warnings;
    read(fmt::format("/proc/self/fd/{}", file.get()), warnings);
  };
}

Feed as_text(const std::function<void(const TextFile&, Warnings&)>& read) {
  return as_path([read](const std::string& path, Warnings& warnings) {
    if (const auto file = read_text_file(path, limits::data_file_bytes)) read(*file, warnings);
  });
}

void feed_value(std::string_view text) {
  Warnings warnings;
  ignore(parse_duration(text), parse_power(text), parse_bytes(text), parse_bandwidth(text),
         parse_count(text), parse_mass(text), parse_intensity(text), share_in(0, 1)(text),
         parse_listen_address(text));
  if (const auto time = parse_time(text, fuzz_now, warnings)) format_rfc3339(*time);
}

const TrainingConstants& training_constants() {
  static const TrainingConstants constants = must(load_training_constants());
  return constants;
}

const ServingConstants& serving_constants() {
  static const ServingConstants constants = must(load_serving_constants());
  return constants;
}

void feed_runs(const TextFile& file, Warnings& warnings) {
  const auto table = Table::parse(file);
  if (!table) return;
  if (is_inference_table(*table))
    return ignore(read_inference_runs(*table, the_catalog(), serving_constants(), warnings));
  ignore(read_runs(file.name, the_catalog(), training_constants(), warnings));
}

void feed_job(const TextFile& file, Warnings& warnings) {
  const auto job = TomlTable::parse(file);
  if (!job) return;
  PlanSettings settings;
  if (is_inference_job(*job))
    return ignore(read_inference_job(*job, settings, serving_constants(), warnings));
  ignore(read_job_file(*job, settings, training_constants(), warnings));
}

void feed_script(const TextFile& file, Warnings& warnings) {
  const auto source = script_source(file, {}, warnings);
  if (!source) return;
  PlanSettings settings;
  ignore(read_job_file(source->file, settings, training_constants(), warnings, source->changes));
}

void feed_settings(const std::string& path, Warnings& warnings) {
  ignore(load_config({Setting{path}}, whole_config), load_cluster(path, the_catalog()),
         load_site({.site = Setting{path}}, 0, warnings));
  if (const auto calibration = read_calibration(path)) {
    CalibratedServing model = must(CalibratedServing::of(serving_constants(), *calibration));
    for (const SystemSpec& system : the_catalog().systems) ignore(model.group_of(system, ""));
  }
}

}  // namespace

Parsers file_parsers() {
  return {
      {"value", feed_value},
      {"job", as_text(feed_job)},
      {"launch-script", as_text(feed_script)},
      {"settings", as_path(feed_settings)},
      {"study", as_path([](auto& path, auto& warnings) {
         ignore(study::Study::read(path, {}, fuzz_now, warnings));
       })},
      {"runs", as_text(feed_runs)},
      {"slurm-conf",
       as_path([](auto& path, auto& /*warnings*/) { ignore(read_gres(path, "node1")); })},
      {"slurm-jobs", as_text([](auto& file, auto& warnings) {
         ignore(parse_queue(file.text), read_sacct(file, {}, warnings, [](SacctJob&) {}));
       })},
      {"grid", as_path([](auto& path, auto& warnings) {
         ignore(read_grid_file(path, {}, warnings), read_price_file(path, {}, warnings));
       })},
      {"weather",
       as_text([](auto& file, auto& warnings) { ignore(read_weather(file, {}, warnings)); })},
      {"meter", as_text([](auto& file, auto& warnings) {
         ignore(read_meter(file, {}, warnings),
                read_meter(file, {.kind = MeterKind::rising_register}, warnings));
       })},
      {"telemetry", as_text([](auto& file, auto& warnings) {
         for (const auto& read :
              {read_smi_log(file, {}, warnings), read_dmon_log(file, {}, warnings),
               read_prometheus_answer(file)}) {
           // A short period bounds the buckets that two samples can span.
           for (const GpuSeries& series : read.value_or(std::vector<GpuSeries>{}))
             readings_of(series, {}, units::h, {fuzz_now - units::day, fuzz_now});
         }
       })},
      {"tables", as_path([](auto& path, auto& warnings) {
         ignore(read_trace(path, {}, warnings), read_sweeps(path, warnings),
                read_demand_file(path, warnings));
       })},
      {"model", as_path([](auto& path, auto& warnings) {
         ignore(read_hugging_face_config(path, warnings));
       })},
      {"serving-benchmark", as_text([](auto& file, auto& warnings) {
         ignore(read_serving_benchmarks(file, warnings));
       })},
      {"training-log", [](std::string_view text) { StepReader(known_step_formats()).read(text); }},
      {"fabric", as_text([](auto& file, auto& warnings) {
         ignore(check_fabric({{file}, the_catalog()}, warnings));
       })},
  };
}

}  // namespace joulepod::test
