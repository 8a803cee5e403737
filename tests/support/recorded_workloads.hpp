#pragma once

#include <map>

#include "base/core/limits.hpp"
#include "base/formats/table.hpp"
#include "base/formats/text_file.hpp"
#include "model/hardware/catalog.hpp"
#include "operation/activity/classifier.hpp"
#include "operation/activity/spells.hpp"
#include "operation/gpu/simulated_gpu.hpp"
#include "support/files.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

/// One GPU of one published run, all of which worked.
struct RecordedWorkload {
  std::string name;
  std::vector<LoadPhase> phases;
};

inline Table published_counters(const std::string& name) {
  Table table = must(
      Table::parse(must(read_text_file(in_data("counters/" + name), limits::data_file_bytes))));
  must(table.use_header(0));
  return table;
}

inline std::vector<double> column_of(const Table& table, std::string_view name) {
  std::vector<double> values(table.rows());
  if (const auto column = table.column({name})) {
    std::ranges::transform(must(table.numbers(*column)), values.begin(),
                           [](auto value) { return value.value_or(0); });
  }
  return values;
}

/// `gpu` is "h100" or "a100". These logs have no utilisation, so it is 100 % throughout, which is
/// the likeliest to be taken for a hang.
inline std::vector<RecordedWorkload> recorded_series(const std::string& gpu) {
  const Table table = published_counters(gpu + "_cap_series.csv");
  std::map<std::string, std::vector<double>> columns;
  for (const char* name : {"run", "gpu", "t_s", "sm_mhz", "dram_active", "fp16_active",
                           "fp32_active", "fp64_active", "power_w"})
    columns[name] = column_of(table, name);
  std::map<std::string, RecordedWorkload> found;
  std::map<std::string, double> reached_s;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto cell = [&](const char* name) { return columns[name][row]; };
    const std::string name = fmt::format("{} run {} GPU {}", gpu, cell("run"), cell("gpu"));
    const double length_s = cell("t_s") - std::exchange(reached_s[name], cell("t_s"));
    if (length_s <= 0) continue;
    const RecordedLoad load{.power = cell("power_w") * units::W,
                            .clock = cell("sm_mhz") * units::MHz,
                            .dram = cell("dram_active"),
                            .floating_point = std::max(
                                {cell("fp16_active"), cell("fp32_active"), cell("fp64_active")})};
    found[name].name = name;
    found[name].phases.push_back({.length = length_s * units::s, .load = {.recorded = load}});
  }
  std::vector<RecordedWorkload> all;
  all.reserve(found.size());
  for (auto& [name, workload] : found) all.push_back(std::move(workload));
  return all;
}

/// The V100 table has one mean for each run, which is played for an hour.
inline std::vector<RecordedWorkload> recorded_v100_means() {
  const Table table = published_counters("v100_clock_counters.csv");
  const auto power = column_of(table, "power_w");
  const auto clock = column_of(table, "sm_mhz");
  const auto dram = column_of(table, "dram_active");
  const auto arithmetic = column_of(table, "fp_active");
  const auto utilisation = column_of(table, "gpu_util_pct");
  const auto memory_utilisation = column_of(table, "mem_util_pct");
  std::vector<RecordedWorkload> all;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const RecordedLoad load{.power = power[row] * units::W,
                            .clock = clock[row] * units::MHz,
                            .dram = dram[row],
                            .floating_point = arithmetic[row],
                            .utilisation = utilisation[row] / 100,
                            .memory_utilisation = memory_utilisation[row] / 100};
    all.push_back(
        {.name = table.where(row), .phases = {{.length = units::h, .load = {.recorded = load}}}});
  }
  return all;
}

struct HangCount {
  int workloads = 0;
  int samples = 0;
  int called_hung = 0;
  /// Of the spells that looked like a hang, whether or not they lasted long enough to count.
  Duration longest_likeness;
};

/// Plays each on a simulated board, and classifies it under the default thresholds.
inline HangCount count_hangs(const std::vector<RecordedWorkload>& workloads,
                             const GpuEnvelope& envelope, bool has_gpm) {
  HangCount count;
  for (const RecordedWorkload& workload : workloads) {
    SimulatedBoard board;
    board.has_gpm = has_gpm;
    board.play(workload.phases);
    std::vector<Spell> spells;
    Duration now;
    bool was_hung = false;
    for (const LoadPhase& phase : workload.phases) {
      board.advance(now + phase.length / 2);
      GpuCounters counters = board.counters();
      // NVML gives whole percents.
      counters.memory_utilisation = std::round(100 * counters.memory_utilisation.value()) / 100;
      extend_spells(
          spells,
          {.begin = now, .end = now + phase.length, .activity = classify(counters, envelope)}, {});
      now += phase.length;
      ++count.samples;
      if (spells.back().activity == Activity::hung)
        count.longest_likeness = std::max(count.longest_likeness, spells.back().length());
      was_hung = was_hung || spells.back().counts_as() == Activity::hung;
    }
    ++count.workloads;
    count.called_hung += was_hung ? 1 : 0;
  }
  return count;
}

struct RecordedSet {
  std::string name;
  std::vector<RecordedWorkload> workloads;
  GpuEnvelope envelope;
};

inline std::vector<RecordedSet> recorded_sets() {
  const Catalog catalog = must(load_catalog());
  const auto envelope_of = [&](const char* name, double top_mhz) {
    return GpuEnvelope::of(model_of(catalog, name, {.top_clock = top_mhz * units::MHz}));
  };
  return {{"H100", recorded_series("h100"), envelope_of("NVIDIA H100 80GB HBM3", 1980)},
          {"A100", recorded_series("a100"), envelope_of("NVIDIA A100-PCIE-40GB", 1410)},
          {"V100", recorded_v100_means(), envelope_of("Tesla V100-PCIE-16GB", 1380)}};
}

}  // namespace joulepod::test
