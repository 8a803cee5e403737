#include "planning/calibrate/sweep_file.hpp"

#include <map>

#include "base/core/limits.hpp"
#include "base/formats/table.hpp"

namespace joulepod {
namespace {

constexpr std::array<Named<Knob>, 6> sweep_knob_names{{{"power_limit_w", Knob::cap},
                                                       {"sm_clock_mhz", Knob::clock},
                                                       {"cap", Knob::cap},
                                                       {"power_limit", Knob::cap},
                                                       {"clock", Knob::clock},
                                                       {"sm_clock", Knob::clock}}};

struct SweepColumns {
  const Table& table;
  Numbers setting;
  Numbers throughput;
  Numbers time;
  Numbers power;

  [[nodiscard]] std::string text(std::size_t row, std::string_view name) const {
    const auto column = table.column({name});
    return column ? printable(table.cell(row, *column)) : "";
  }
};

Result<SweepColumns> sweep_columns(const Table& table) {
  const auto numbers = [&](std::initializer_list<std::string_view> names) -> Result<Numbers> {
    const auto column = table.column(names);
    return column ? table.numbers(*column) : Numbers(table.rows());
  };
  if (!table.column({"knob"})) {
    return bad_input(
        "{}: there is no column \"knob\"; add one that says power_limit_w or sm_clock_mhz",
        table.where_header());
  }
  if (!table.column({"rel_throughput", "throughput", "time_s"})) {
    return bad_input(R"({}: there is no column "rel_throughput" or "time_s"; add one)",
                     table.where_header());
  }
  SweepColumns columns{table};
  columns.setting = TRY(numbers({"setting"}));
  columns.throughput = TRY(numbers({"rel_throughput", "throughput"}));
  columns.time = TRY(numbers({"time_s"}));
  columns.power = TRY(numbers({"mean_power_w"}));
  return columns;
}

/// Decoding waits for memory. Training and prefill do not.
Work work_of(const std::string& kind, const std::string& workload) {
  const std::string words = lower(kind + ' ' + workload);
  const bool decodes =
      contains(words, "decode") || (contains(words, "inference") && !contains(words, "prefill"));
  return decodes ? Work::memory_bound : Work::compute_bound;
}

Result<SweepPoint> sweep_point(const SweepColumns& in, std::size_t row, bool by_time) {
  const auto within = [&](const char* name, std::optional<double> value, double least,
                          double most) -> Result<double> {
    if (!value) return bad_input("{}: {} has no number; fill it in", in.table.where(row), name);
    if (*value >= least && *value <= most) return *value;
    return bad_input("{}: {} is {}; it must be from {} to {}", in.table.where(row), name, *value,
                     least, most);
  };
  SweepPoint point{.setting = TRY(within("setting", in.setting[row], 10, 10'000))};
  point.speed = by_time ? 1 / TRY(within("time_s", in.time[row], 1e-9, 1e9))
                        : TRY(within("rel_throughput", in.throughput[row], 1e-4, 1e9));
  const std::string scope = fold(in.text(row, "power_scope"));
  if (in.power[row] && (scope.empty() || scope == "gpu")) {
    point.power = TRY(within("mean_power_w", in.power[row], 1, 5000));
  }
  return point;
}

SweepPoint mean_point(const std::vector<SweepPoint>& repeats) {
  SweepPoint mean{.setting = repeats.front().setting};
  double watts = 0;
  int with_power = 0;
  for (const SweepPoint& point : repeats) {
    mean.speed += point.speed / static_cast<double>(repeats.size());
    watts += point.power.value_or(0);
    with_power += point.power ? 1 : 0;
  }
  if (with_power > 0) mean.power = watts / with_power;
  return mean;
}

Result<PowerSweep> sweep_of_rows(const SweepColumns& in, const std::vector<std::size_t>& rows) {
  const std::size_t first = rows.front();
  const Knob knob = TRY(located(in.table.where(first),
                                parse_named(sweep_knob_names, in.text(first, "knob"), "knob")));
  const bool by_time =
      std::ranges::all_of(rows, [&](auto row) { return in.time[row].has_value(); }) &&
      std::ranges::any_of(rows, [&](auto row) { return !in.throughput[row]; });
  std::map<double, std::vector<SweepPoint>> by_setting;
  for (const std::size_t row : rows) {
    const SweepPoint point = TRY(sweep_point(in, row, by_time));
    by_setting[point.setting].push_back(point);
  }
  if (by_setting.size() > limits::sweep_settings) {
    return bad_input("{}: this sweep has more than the limit of {} settings; thin it out",
                     in.table.where(first), limits::sweep_settings);
  }
  PowerSweep sweep{.place = in.table.where(first),
                   .gpu = in.text(first, "gpu"),
                   .workload = in.text(first, "workload"),
                   .work = work_of(in.text(first, "kind"), in.text(first, "workload")),
                   .knob = knob};
  for (const auto& [setting, repeats] : by_setting) sweep.points.push_back(mean_point(repeats));
  // Times and rates become shares of the speed at the highest setting.
  const double full_speed = sweep.points.back().speed;
  if (by_time || full_speed > 2 || !in.table.column({"rel_throughput"})) {
    for (SweepPoint& point : sweep.points) point.speed /= full_speed;
  }
  return sweep;
}

}  // namespace

Result<std::vector<PowerSweep>> read_sweeps(const std::string& path, Warnings& warnings) {
  Table table = TRY(Table::parse(TRY(read_text_file(path, limits::data_file_bytes))));
  TRY(table.use_header_with("setting"));
  if (table.rows() > limits::sweep_rows) {
    return bad_input("{}: more than the limit of {} rows; split the file", path,
                     limits::sweep_rows);
  }
  // Notes and totals have no knob.
  const std::size_t knob = table.column({"knob"}).value_or(0);
  table.keep_rows([&](std::size_t row) {
    const bool kept = table.width(row) > 1 && !table.cell(row, knob).empty();
    if (!kept) warnings.push_back(table.where(row) + ": this row names no knob, and is left out");
    return kept;
  });
  const SweepColumns in = TRY(sweep_columns(table));
  std::map<std::string, std::vector<std::size_t>> rows_of;
  bool other_scope = false;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    std::string key;
    for (const char* name : {"gpu", "knob", "source", "workload", "batch"}) {
      key += lower(replace_all(in.text(row, name), "\u00a0", " ")) + '\n';
    }
    rows_of[key].push_back(row);
    const std::string scope = fold(in.text(row, "power_scope"));
    other_scope = other_scope || (in.power[row] && !scope.empty() && scope != "gpu");
  }
  if (other_scope) warnings.push_back(path + ": power whose power_scope is not gpu is left out");

  std::vector<PowerSweep> sweeps;
  for (const auto& [key, rows] : rows_of) {
    PowerSweep sweep = TRY(sweep_of_rows(in, rows));
    if (sweep.points.size() > 1) {
      sweeps.push_back(std::move(sweep));
    } else {
      warnings.push_back(sweep.place + ": this sweep has only one setting, and is left out");
    }
  }
  if (sweeps.empty()) {
    return bad_input("{}: no sweep has two settings; measure the highest, a middle and a low one",
                     path);
  }
  return sweeps;
}

}  // namespace joulepod
