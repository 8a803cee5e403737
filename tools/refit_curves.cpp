// Fits the power-speed curves to published sweeps of power caps and clocks.

#include <algorithm>
#include <cmath>
#include <map>

#include "base/core/limits.hpp"
#include "base/formats/table.hpp"
#include "least_squares.hpp"
#include "model/hardware/power_curve.hpp"
#include "refit.hpp"

namespace joulepod {
namespace {

/// Which sweeps of the data set stand for a kind of work.
struct Selection {
  std::string_view source;
  std::string_view gpu;
  std::string_view workload_part;
  Work work;
};

struct Point {
  Throttle throttle;
  double throughput = 0;
  std::optional<Power> power;
};

/// Its first point is the one that throughputs are relative to.
struct Sweep {
  Work work = Work::compute_bound;
  std::vector<Point> points;
};

Result<std::vector<Sweep>> select(const Table& table, std::initializer_list<Selection> selections) {
  std::map<std::string, std::size_t> columns;
  for (const char* name : {"source", "gpu", "workload", "batch", "knob", "setting",
                           "rel_throughput", "mean_power_w", "power_scope"}) {
    const auto column = table.column({name});
    if (!column) return bad_input("{}: there is no column \"{}\"", table.file(), name);
    columns[name] = *column;
  }
  const Numbers settings = TRY(table.numbers(columns["setting"]));
  const Numbers throughputs = TRY(table.numbers(columns["rel_throughput"]));
  const Numbers powers = TRY(table.numbers(columns["mean_power_w"]));
  std::map<std::string, Sweep> sweeps;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto cell = [&](const char* name) { return table.cell(row, columns[name]); };
    for (const Selection& selection : selections) {
      if (cell("source") != selection.source || cell("gpu") != selection.gpu ||
          !contains(cell("workload"), selection.workload_part)) {
        continue;
      }
      Point point{.throughput = throughputs[row].value()};
      if (cell("knob") == "power_limit_w") point.throttle.cap = settings[row].value() * units::W;
      if (cell("knob") == "sm_clock_mhz") point.throttle.clock = settings[row].value() * units::MHz;
      if (cell("power_scope") == "gpu") point.power = powers[row].value() * units::W;
      Sweep& sweep =
          sweeps[fmt::format("{}/{}/{}", cell("source"), cell("workload"), cell("batch"))];
      sweep.work = selection.work;
      sweep.points.push_back(point);
    }
  }
  std::vector<Sweep> chosen;
  chosen.reserve(sweeps.size());
  for (auto& entry : sweeps) chosen.push_back(std::move(entry.second));
  return chosen;
}

struct Errors {
  std::vector<double> throughput;
  std::vector<double> power;
};

Errors errors_of(const PowerCurve& curve, const Sweep& sweep) {
  // The clock sweeps ran on a board whose limit was raised, so no cap slowed them.
  PowerCurve board = curve;
  if (sweep.points.front().throttle.clock) board.shape.cap_fill = 10;
  const double reference = board.operate(sweep.work, sweep.points.front().throttle).speed;
  Errors errors;
  for (const Point& point : sweep.points) {
    const OperatingPoint at = board.operate(sweep.work, point.throttle);
    errors.throughput.push_back(at.speed / reference - point.throughput);
    if (point.power) errors.power.push_back((at.power - *point.power) / curve.limit);
  }
  return errors;
}

void fit_to(PowerCurve& curve, const std::vector<Sweep>& sweeps,
            std::initializer_list<double CurveShape::*> free, std::string_view label) {
  std::vector<Unknown> unknowns;
  for (const auto constant : free) unknowns.push_back({&(curve.shape.*constant), 0.01});
  fit(unknowns, [&] {
    std::vector<double> residuals;
    for (const Sweep& sweep : sweeps) {
      const Errors errors = errors_of(curve, sweep);
      const double weight = 1 / std::sqrt(sweep.points.size());
      for (const auto* kind : {&errors.throughput, &errors.power}) {
        for (const double error : *kind) residuals.push_back(weight * robust(error, 0.02));
      }
    }
    return residuals;
  });
  double total = 0;
  int count = 0;
  for (const Sweep& sweep : sweeps) {
    const std::vector<double> errors = errors_of(curve, sweep).throughput;
    for (std::size_t i = 1; i < errors.size(); ++i) {
      total += std::abs(errors[i]);
      ++count;
    }
  }
  fmt::print("{:28} {:3} points, mean error {:.1f}% of full throughput\n", label, count,
             100 * total / count);
}

std::string to_toml(std::string_view name, const CurveShape& shape, std::string_view source) {
  std::string text = fmt::format("\n[curve.{}]\nsource = \"{}\"\n", name, source);
  for (const auto& [key, constant] : curve_constants) {
    text += fmt::format("{} = {:.4f}\n", key, shape.*constant);
  }
  return text;
}

}  // namespace

Result<void> refit_curves(const Folders& folders) {
  using S = CurveShape;
  Table table = TRY(Table::parse(
      TRY(read_text_file(folders.data + "/measured/power_sweeps.csv", limits::data_file_bytes))));
  TRY(table.use_header_with("knob"));

  PowerCurve a100{.shape = {0.2, 0.7, 0.8, 0.96, 1.2, 0.9, 0.8, 0.5},
                  .limit = 400 * units::W,
                  .top_clock = 1410 * units::MHz};
  fit_to(a100,
         TRY(select(table, {{"perseus_stage", "A100-SXM-80GB", "", Work::compute_bound},
                            {"emerald_2025", "A100-SXM", "pt_", Work::compute_bound}})),
         {&S::static_share, &S::knee, &S::floor_voltage, &S::cap_fill, &S::compute_demand,
          &S::compute_sensitivity},
         "ampere, compute-bound");
  fit_to(a100, TRY(select(table, {{"emerald_2025", "A100-SXM", "infer_", Work::memory_bound}})),
         {&S::memory_demand, &S::memory_sensitivity}, "ampere, memory-bound");

  // For Hopper only throughput is published, at one cap for each benchmark. That fixes how far
  // power falls before the voltage stops falling; the rest is Ampere's.
  PowerCurve h100{.shape = a100.shape, .limit = 700 * units::W, .top_clock = 1980 * units::MHz};
  fit_to(h100,
         TRY(select(table, {{"mlperf_inf_v4.0", "H100-SXM", "", Work::compute_bound},
                            {"mlperf_inf_v4.1", "H200-SXM", "", Work::compute_bound}})),
         {&S::knee, &S::floor_voltage}, "hopper, compute-bound");
  // The one sweep of decoding that starts far below its cap, as Hopper's decoding does.
  PowerCurve rtx4090{.shape = h100.shape, .limit = 600 * units::W, .top_clock = h100.top_clock};
  fit_to(rtx4090, TRY(select(table, {{"club3090", "RTX 4090", "decode", Work::memory_bound}})),
         {&S::memory_demand, &S::memory_sensitivity}, "hopper, memory-bound");

  return write_text_file(
      folders.project + "/catalog/fitted/curves.toml",
      std::string(generated_notice) +
          to_toml("ampere", a100.shape,
                  "fitted to A100 sweeps by Perseus (University of Michigan) and Emerald AI") +
          to_toml("hopper", rtx4090.shape,
                  "extrapolated from the A100 curve, with H100 and H200 throughput from MLPerf "
                  "Inference 4.0 and 4.1 and RTX 4090 decoding from club-3090"));
}

}  // namespace joulepod
