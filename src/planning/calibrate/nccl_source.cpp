#include "base/core/limits.hpp"
#include "inputs/hardware/cluster_file.hpp"
#include "inputs/workload/run_row.hpp"
#include "model/hardware/gpu_model.hpp"
#include "planning/calibrate/link_fit.hpp"
#include "planning/calibrate/sources.hpp"

namespace joulepod {
namespace {

constexpr double poor_link_fit = 0.2;

Result<GpuSpec> tested_gpu(const NcclResult& run, CalibrationContext& context) {
  const CalibrateSettings& settings = context.settings;
  if (settings.gpu) {
    return settings.gpu->read(
        [&](std::string_view name) { return context.catalog.gpu_named(name); });
  }
  if (const GpuSpec* listed = catalogued_gpu(context.catalog, run.gpu)) return *listed;
  const GpuSpec* in_name = catalogued_gpu(context.catalog, file_name(settings.nccl->text));
  if (in_name == nullptr || !run.gpu.empty()) {
    return bad_input("{}: the output names no GPU of the catalogue; add --cluster SYSTEM:NODES",
                     run.where);
  }
  context.warnings.push_back(
      fmt::format("{} lists no devices; going by its name, they are {}; --cluster says otherwise",
                  run.where, in_name->name));
  return *in_name;
}

Result<SystemSpec> tested_system(const NcclResult& run, CalibrationContext& context) {
  if (const OptionalSetting& cluster = context.settings.hardware.cluster) {
    return TRY(located(cluster->place, load_cluster(cluster->text, context.catalog, ""))).system;
  }
  return usual_system(context.catalog, TRY(tested_gpu(run, context)));
}

void report_links(const std::vector<TimedCollective>& timed, const SystemSpec& system,
                  CalibrationContext& context) {
  const FabricConstants& before = context.built_in.fabric;
  const FabricConstants after = fit_links(timed, system, before);
  const std::string& gpu = system.gpu.name;
  FitError error{"collective time", gpu};
  for (const TimedCollective& each : timed) {
    error.before.add(predicted_time(each, system, before) / each.time);
    error.after.add(predicted_time(each, system, after) / each.time);
  }
  // Every other row is left out in turn.
  for (std::size_t half = 0; half < 2 && timed.size() >= 4; ++half) {
    std::vector<TimedCollective> kept;
    for (std::size_t i = half; i < timed.size(); i += 2) kept.push_back(timed[i]);
    const FabricConstants fitted = fit_links(kept, system, before);
    for (std::size_t i = 1 - half; i < timed.size(); i += 2) {
      error.held_out.add(predicted_time(timed[i], system, fitted) / timed[i].time);
    }
  }
  context.report.errors.push_back(error);
  if (error.after.value() > poor_link_fit) {
    context.warnings.push_back(
        fmt::format("no bandwidth and latency explain the tests on {} well; the middle sizes may "
                    "be unusually slow, which joulepod pod check judges",
                    gpu));
  }
  const auto add = [&](const char* name, double was, double is) {
    if (is != was) context.report.constants.push_back({gpu, name, was, is});
  };
  const Duration us = 1e-6 * units::s;
  add("nvlink_share", before.nvlink_share, after.nvlink_share);
  add("nvlink_latency_us", before.nvlink_latency / us, after.nvlink_latency / us);
  add("nic_share", before.nic_share, after.nic_share);
  add("nic_latency_us", before.nic_latency / us, after.nic_latency / us);
}

}  // namespace

Result<void> calibrate_from_nccl_tests(CalibrationContext& context) {
  const TextFile file = TRY(read_text_file(context.settings.nccl->text, limits::data_file_bytes));
  const std::vector<NcclResult> runs = TRY(read_nccl_output(file, context.warnings));
  std::map<std::string, SystemSpec> systems;
  for (const NcclResult& run : runs) {
    const SystemSpec system = TRY(tested_system(run, context));
    const auto timed = timed_collectives(run, system);
    if (!timed && systems.empty() && &run == &runs.back()) return Failure(timed.error());
    if (!timed) {
      context.warnings.push_back(timed.error().message);
      continue;
    }
    // A test that is run again replaces its earlier results.
    std::vector<TimedCollective>& stored = context.calibration.collectives[system.gpu.name];
    std::erase_if(stored, [&, &now = timed->front()](const TimedCollective& old) {
      return old.collective == now.collective && old.ranks == now.ranks && old.nodes == now.nodes;
    });
    stored.insert(stored.end(), timed->begin(), timed->end());
    if (stored.size() > limits::timed_collectives) {
      return bad_input("{}: more than the limit of {} message sizes; step them with -f 2",
                       run.where, limits::timed_collectives);
    }
    systems[system.gpu.name] = system;
  }
  for (const auto& [gpu, system] : systems) {
    report_links(context.calibration.collectives.at(gpu), system, context);
  }
  return {};
}

}  // namespace joulepod
