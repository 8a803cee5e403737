// Fits the power-speed curves to published sweeps of power caps and clocks.

#include <algorithm>
#include <cmath>
#include <map>

#include "base/core/limits.hpp"
#include "base/formats/table.hpp"
#include "curve_fit.hpp"
#include "model/hardware/power_curve.hpp"
#include "refit.hpp"
#include "sweeps/counter_sweeps.hpp"

namespace joulepod {
namespace {

/// Which sweeps of the data set stand for a kind of work.
struct Selection {
  std::string_view source;
  std::string_view gpu;
  std::string_view workload_part;
  Work work;
  bool is_other_work = false;
};

Result<Table> read_sweep_table(const std::string& path) {
  Table table = TRY(Table::parse(TRY(read_text_file(path, limits::data_file_bytes))));
  TRY(table.use_header_with("knob"));
  return table;
}

Result<std::vector<CurveFitSweep>> select(const Table& table,
                                          std::initializer_list<Selection> selections) {
  std::map<std::string, std::size_t> columns;
  for (const char* name : {"source", "gpu", "workload", "knob", "setting", "rel_throughput",
                           "mean_power_w", "power_scope"}) {
    const auto column = table.column({name});
    if (!column) return bad_input("{}: there is no column \"{}\"", table.file(), name);
    columns[name] = *column;
  }
  const std::optional<std::size_t> batch = table.column({"batch"});
  const Numbers settings = TRY(table.numbers(columns["setting"]));
  const Numbers throughputs = TRY(table.numbers(columns["rel_throughput"]));
  const Numbers powers = TRY(table.numbers(columns["mean_power_w"]));
  std::map<std::string, CurveFitSweep> sweeps;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto cell = [&](const char* name) { return table.cell(row, columns[name]); };
    for (const Selection& selection : selections) {
      if (cell("source") != selection.source || cell("gpu") != selection.gpu ||
          !contains(cell("workload"), selection.workload_part)) {
        continue;
      }
      CurveFitPoint point{.throughput = throughputs[row].value()};
      if (cell("knob") == "power_limit_w") point.throttle.cap = settings[row].value() * units::W;
      if (cell("knob") == "sm_clock_mhz") point.throttle.clock = settings[row].value() * units::MHz;
      if (cell("power_scope") == "gpu") point.power = powers[row].value() * units::W;
      CurveFitSweep& sweep =
          sweeps[fmt::format("{}/{}/{}/{}", cell("source"), cell("gpu"), cell("workload"),
                             batch ? table.cell(row, *batch) : "")];
      sweep.workload = cell("workload");
      sweep.work = selection.work;
      sweep.is_other_work = selection.is_other_work;
      sweep.points.push_back(point);
    }
  }
  std::vector<CurveFitSweep> chosen;
  chosen.reserve(sweeps.size());
  for (auto& entry : sweeps) chosen.push_back(std::move(entry.second));
  return chosen;
}

std::vector<CurveFitSweep> h100_sweeps(const std::vector<CounterSweep>& all, bool of_training) {
  std::vector<CurveFitSweep> chosen;
  for (const CounterSweep& sweep : all) {
    if (sweep.gpu != "h100" || sweep.is_training != of_training) continue;
    chosen.push_back({.workload = sweep.workload, .is_other_work = true});
    for (const CounterPoint& point : sweep.points) {
      chosen.back().points.push_back({.throttle = {.cap = point.setting * units::W},
                                      .throughput = point.speed,
                                      .power = point.watts * units::W,
                                      .clock = point.mhz * units::MHz});
    }
    std::ranges::reverse(chosen.back().points);
  }
  return chosen;
}

std::string to_toml(std::string_view name, const CurveShape& shape, std::string_view source) {
  std::string text = fmt::format("\n[curve.{}]\nsource = \"{}\"\n", name, source);
  for (const auto& [key, constant] : curve_constants) {
    text += fmt::format("{} = {:.4f}\n", key, shape.*constant);
  }
  return text;
}

Result<PowerCurve> fit_ampere(const Table& table) {
  using S = CurveShape;
  const PowerCurve start{.shape = {0.2, 0.7, 0.8, 0.96, 1.2, 0.9, 0.8, 0.5},
                         .limit = 400 * units::W,
                         .top_clock = 1410 * units::MHz};
  const auto training =
      TRY(select(table, {{"perseus_stage", "A100-SXM-80GB", "", Work::compute_bound},
                         {"emerald_2025", "A100-SXM", "pt_", Work::compute_bound}}));
  const FreeConstants of_training{&S::static_share, &S::knee,           &S::floor_voltage,
                                  &S::cap_fill,     &S::compute_demand, &S::compute_sensitivity};
  held_out_errors(start, training, of_training, training).print("A100, training");
  const PowerCurve trained = fit_curve(start, training, of_training);

  const auto inference =
      TRY(select(table, {{"emerald_2025", "A100-SXM", "infer_", Work::memory_bound}}));
  const FreeConstants of_inference{&S::memory_demand, &S::memory_sensitivity};
  held_out_errors(trained, inference, of_inference, inference).print("A100, inference");
  return fit_curve(trained, inference, of_inference);
}

/// The H100 sweeps are of small models and of matrix kernels. They give how power falls with the
/// clock. What a large model draws, and how much of its time follows the clock, stay Ampere's.
Result<PowerCurve> fit_hopper(const PowerCurve& ampere, const Table& table, const Table& modern,
                              const std::vector<CounterSweep>& counters) {
  using S = CurveShape;
  const PowerCurve start{
      .shape = ampere.shape, .limit = 700 * units::W, .top_clock = 1980 * units::MHz};
  const auto training = h100_sweeps(counters, /*of_training=*/true);
  const auto kernels =
      TRY(select(modern, {{"fau_sweetspot", "H100-94GB", "", Work::compute_bound, true},
                          {"fau_sweetspot", "H200", "", Work::compute_bound, true}}));
  const auto mlperf =
      TRY(select(table, {{"mlperf_inf_v4.0", "H100-SXM", "", Work::compute_bound},
                         {"mlperf_inf_v4.1", "H200-SXM", "", Work::compute_bound}}));
  std::vector<CurveFitSweep> all = training;
  all.insert(all.end(), kernels.begin(), kernels.end());
  all.insert(all.end(), mlperf.begin(), mlperf.end());
  const FreeConstants free{&S::static_share, &S::knee, &S::floor_voltage, &S::cap_fill};
  held_out_errors(start, all, free, training).print("H100, training of small models");
  held_out_errors(start, all, free, kernels).print("H100 and H200, matrix kernels");
  held_out_errors(start, all, free, mlperf).print("H100 and H200, MLPerf Inference");
  const PowerCurve hopper = fit_curve(start, all, free);

  CurveErrors hpc;
  for (const CurveFitSweep& sweep : h100_sweeps(counters, /*of_training=*/false))
    hpc.add(hopper, sweep);
  hpc.print("H100, HPC, in no fit");
  CurveErrors blackwell;
  const PowerCurve b300{
      .shape = hopper.shape, .limit = 1100 * units::W, .top_clock = hopper.top_clock};
  for (const CurveFitSweep& sweep :
       TRY(select(modern, {{"gpu_power_lab", "B300", "", Work::compute_bound}})))
    blackwell.add(b300, sweep);
  blackwell.print("B300, matrix kernel, in no fit");

  // The one sweep of decoding that starts far below its cap, as Hopper's decoding does.
  const PowerCurve rtx4090{
      .shape = hopper.shape, .limit = 600 * units::W, .top_clock = hopper.top_clock};
  return fit_curve(rtx4090,
                   TRY(select(table, {{"club3090", "RTX 4090", "decode", Work::memory_bound}})),
                   {&S::memory_demand, &S::memory_sensitivity});
}

}  // namespace

Result<void> refit_curves(const Folders& folders) {
  const Table table = TRY(read_sweep_table(folders.data + "/measured/power_sweeps.csv"));
  const Table modern = TRY(read_sweep_table(folders.data + "/measured/power_sweeps_modern.csv"));
  const std::vector<CounterSweep> counters = TRY(read_counter_sweeps(folders.data));
  const PowerCurve ampere = TRY(fit_ampere(table));
  const PowerCurve hopper = TRY(fit_hopper(ampere, table, modern, counters));
  TRY(write_text_file(
      folders.project + "/catalog/fitted/curves.toml",
      std::string(generated_notice) +
          to_toml("ampere", ampere.shape,
                  "fitted to A100 sweeps by Perseus (University of Michigan) and Emerald AI") +
          to_toml("hopper", hopper.shape,
                  "fitted to H100 training sweeps from zzheng33/overprovision, H100 and H200 "
                  "kernels by Ayesha Afzal, and MLPerf Inference 4.0 and 4.1; a large model's "
                  "demand is the A100's, and decoding is from an RTX 4090 by club-3090")));
  const CounterBias bias = fit_counter_bias(counters);
  return write_text_file(folders.project + "/catalog/fitted/counters.toml",
                         fmt::format("{}\n# Nine times in ten, the slowdown that DRAM activity "
                                     "shows is within floor + slope x slowdown of\n"
                                     "# the true one. From the H100 and A100 sweeps of "
                                     "zzheng33/overprovision and zzheng33/power_2.\n"
                                     "[dram_bias]\nfloor = {:.4f}\nslope = {:.4f}\n",
                                     generated_notice, bias.floor, bias.slope));
}

}  // namespace joulepod
