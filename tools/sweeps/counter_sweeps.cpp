#include "sweeps/counter_sweeps.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/core/limits.hpp"
#include "base/core/statistics.hpp"
#include "base/formats/table.hpp"
#include "base/formats/text_file.hpp"
#include "base/formats/values.hpp"

namespace joulepod {
namespace {

/// A table whose cells are asked for by their column's name.
class DataTable {
 public:
  static Result<DataTable> read(const std::string& path) {
    Table table = TRY(Table::parse(TRY(read_text_file(path, limits::data_file_bytes))));
    TRY(table.use_header(0));
    return DataTable(std::move(table));
  }

  [[nodiscard]] std::size_t rows() const { return table_.rows(); }
  /// Empty if there is no such column.
  [[nodiscard]] std::string text(std::size_t row, const std::string& column) const {
    const auto found = std::ranges::find(table_.header(), column);
    return found == table_.header().end()
               ? ""
               : std::string(table_.cell(row, found - table_.header().begin()));
  }
  [[nodiscard]] double number(std::size_t row, const std::string& column) const {
    return to_number(text(row, column)).value_or(0);
  }

 private:
  explicit DataTable(Table table) : table_(std::move(table)) {}

  Table table_;
};

struct LoggedSample : CounterPoint {
  /// Of memory and the arithmetic pipes together.
  double activity = 0;
};

/// By their time. Each has all the run's GPUs.
using LoggedRun = std::map<std::string, std::vector<LoggedSample>>;

template <class Point>
double mean_of_column(const std::vector<Point>& points, double CounterPoint::*column) {
  double sum = 0;
  for (const Point& point : points) sum += point.*column;
  return sum / static_cast<double>(points.size());
}

double scatter_of_column(const std::vector<LoggedSample>& samples, double CounterPoint::*column) {
  const double mean = std::max(mean_of_column(samples, column), 1e-9);
  double squares = 0;
  for (const LoggedSample& sample : samples) squares += std::pow(sample.*column / mean - 1, 2);
  return std::min(std::sqrt(squares / static_cast<double>(samples.size())), 1.0);
}

constexpr std::array measured_columns{&CounterPoint::speed, &CounterPoint::watts,
                                      &CounterPoint::mhz, &CounterPoint::dram,
                                      &CounterPoint::utilisation};

/// Means over the GPUs, at the times when they had at least half the activity of the run's busy
/// ones. That leaves out its start-up and its pauses. So it does a missing reading, which is logged
/// as 0.
std::vector<LoggedSample> working_samples(LoggedRun run) {
  std::vector<LoggedSample> samples;
  std::vector<double> activities;
  // A log may have GPUs that the run did not use.
  std::size_t used_gpus = 1;
  for (auto& [time, gpus] : run) {
    std::erase_if(gpus, [](const LoggedSample& gpu) { return gpu.activity == 0; });
    used_gpus = std::max(used_gpus, gpus.size());
  }
  for (const auto& [time, gpus] : run) {
    if (gpus.size() < used_gpus) continue;
    LoggedSample& mean = samples.emplace_back();
    for (const auto column : measured_columns) mean.*column = mean_of_column(gpus, column);
    for (const LoggedSample& gpu : gpus) mean.activity += gpu.activity;
    activities.push_back(mean.activity);
  }
  if (samples.empty()) return samples;
  const double least = quantile(activities, 0.95) / 2;
  std::erase_if(samples, [&](const LoggedSample& each) { return each.activity < least; });
  return samples;
}

/// Pools adjacent violators (Ayer et al. 1955).
void make_rising(std::vector<CounterPoint>& points, double CounterPoint::*column) {
  std::vector<std::pair<double, int>> pools;
  for (const CounterPoint& point : points) {
    pools.emplace_back(point.*column, 1);
    while (pools.size() > 1 && pools[pools.size() - 2].first > pools.back().first) {
      const auto [mean, count] = pools.back();
      pools.pop_back();
      auto& [earlier_mean, earlier_count] = pools.back();
      earlier_mean = (earlier_mean * earlier_count + mean * count) / (earlier_count + count);
      earlier_count += count;
    }
  }
  auto point = points.begin();
  for (const auto& [mean, count] : pools) {
    for (int i = 0; i < count; ++i, ++point) (*point).*column = mean;
  }
}

/// Joins the runs at one setting. False for a sweep of too few settings.
bool finish_sweep(CounterSweep& sweep) {
  std::map<double, std::vector<CounterPoint>> by_setting;
  for (const CounterPoint& point : sweep.points) by_setting[point.setting].push_back(point);
  sweep.points.clear();
  for (const auto& [setting, runs] : by_setting) {
    CounterPoint& point = sweep.points.emplace_back(CounterPoint{.setting = setting});
    for (const auto column : measured_columns) point.*column = mean_of_column(runs, column);
  }
  for (const auto column : {&CounterPoint::speed, &CounterPoint::watts, &CounterPoint::mhz})
    make_rising(sweep.points, column);
  const double fastest = sweep.points.back().speed;
  for (CounterPoint& point : sweep.points) point.speed /= fastest;
  return sweep.points.size() >= 3;
}

void keep_finished(std::map<std::string, CounterSweep>& found, std::vector<CounterSweep>& sweeps) {
  for (auto& [name, sweep] : found) {
    if (finish_sweep(sweep)) sweeps.push_back(std::move(sweep));
  }
}

Result<std::map<std::string, LoggedRun>> read_series(const std::string& path) {
  const DataTable series = TRY(DataTable::read(path));
  std::map<std::string, LoggedRun> logs;
  for (std::size_t row = 0; row < series.rows(); ++row) {
    LoggedSample sample{{.watts = series.number(row, "power_w"),
                         .mhz = series.number(row, "sm_mhz"),
                         .dram = series.number(row, "dram_active")}};
    sample.activity = sample.dram + series.number(row, "fp16_active") +
                      series.number(row, "fp32_active") + series.number(row, "fp64_active");
    logs[series.text(row, "run")][series.text(row, "t_s")].push_back(sample);
  }
  return logs;
}

/// `like` has what all of that GPU's sweeps have in common.
Result<void> read_cap_sweeps(const std::string& folder, const CounterSweep& like,
                             std::vector<CounterSweep>& sweeps) {
  // The A100's table has no column for the kind of work.
  const std::array training_on_a100{"Resnet50", "UNet", "bert_large", "miniGAN"};
  const DataTable runs = TRY(DataTable::read(folder + like.gpu + "_cap_runs.csv"));
  std::map<std::string, LoggedRun> logs = TRY(read_series(folder + like.gpu + "_cap_series.csv"));
  std::map<std::string, CounterSweep> found;
  for (std::size_t row = 0; row < runs.rows(); ++row) {
    const std::vector<LoggedSample> samples = working_samples(logs[runs.text(row, "run")]);
    const double runtime = runs.number(row, "runtime_s");
    const double speed = runtime > 0
                             ? 1 / runtime
                             : runs.number(row, "throughput") + runs.number(row, "rel_performance");
    if (samples.empty() || speed <= 0) continue;
    const std::string workload = runs.text(row, "workload");
    CounterSweep& sweep = found.try_emplace(workload + runs.text(row, "gpus"), like).first->second;
    sweep.workload = workload;
    sweep.gpus = std::max(1, static_cast<int>(runs.number(row, "gpus")));
    sweep.is_training =
        runs.text(row, "kind") == "training" || std::ranges::count(training_on_a100, workload) > 0;
    CounterPoint& point =
        sweep.points.emplace_back(CounterPoint{.setting = runs.number(row, "cap_w")});
    for (const auto column : measured_columns) point.*column = mean_of_column(samples, column);
    point.speed = speed;
    const auto runs_so_far = static_cast<double>(sweep.points.size());
    sweep.dram_scatter +=
        (scatter_of_column(samples, &CounterPoint::dram) - sweep.dram_scatter) / runs_so_far;
    sweep.power_scatter +=
        (scatter_of_column(samples, &CounterPoint::watts) - sweep.power_scatter) / runs_so_far;
  }
  keep_finished(found, sweeps);
  return {};
}

Result<void> read_clock_sweeps(const std::string& folder, std::vector<CounterSweep>& sweeps) {
  // The table has only means of whole runs, so the scatter is assumed.
  const CounterSweep like{.gpu = "v100",
                          .knob = Knob::clock,
                          .limit_watts = 250,
                          .top_mhz = 1380,
                          .dram_scatter = 0.05,
                          .power_scatter = 0.05};
  const DataTable table = TRY(DataTable::read(folder + "v100_clock_counters.csv"));
  std::map<std::string, CounterSweep> found;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (table.number(row, "runtime_s") <= 0) continue;
    CounterSweep& sweep = found.try_emplace(table.text(row, "workload"), like).first->second;
    sweep.workload = table.text(row, "workload");
    sweep.points.push_back({.setting = table.number(row, "sm_mhz"),
                            .speed = 1 / table.number(row, "runtime_s"),
                            .watts = table.number(row, "power_w"),
                            .mhz = table.number(row, "sm_mhz"),
                            .dram = table.number(row, "mem_util_pct") / 100,
                            .utilisation = table.number(row, "gpu_util_pct") / 100});
  }
  keep_finished(found, sweeps);
  return {};
}

}  // namespace

CounterPoint CounterSweep::where(double CounterPoint::*key, double value) const {
  const auto above = std::ranges::upper_bound(points, value, {}, key);
  if (above == points.begin()) return points.front();
  if (above == points.end()) return points.back();
  CounterPoint point = *std::prev(above);
  const double share = (value - point.*key) / ((*above).*key - point.*key);
  point.setting = std::lerp(point.setting, above->setting, share);
  for (const auto column : measured_columns)
    point.*column = std::lerp(point.*column, (*above).*column, share);
  return point;
}

Result<std::vector<CounterSweep>> read_counter_sweeps(const std::string& data_folder) {
  const std::string folder = data_folder + "/counters/";
  std::vector<CounterSweep> sweeps;
  TRY(read_cap_sweeps(folder, {.gpu = "h100", .limit_watts = 700, .top_mhz = 1980}, sweeps));
  TRY(read_cap_sweeps(folder, {.gpu = "a100", .limit_watts = 250, .top_mhz = 1410}, sweeps));
  TRY(read_clock_sweeps(folder, sweeps));
  return sweeps;
}

CounterBias fit_counter_bias(std::span<const CounterSweep> sweeps, std::string_view left_out) {
  // Near a slowdown limit, and well past one.
  constexpr double small_loss = 0.06;
  constexpr double large_loss = 0.25;
  std::vector<double> small_errors;
  std::vector<std::pair<double, double>> large_errors;
  for (const CounterSweep& sweep : sweeps) {
    const CounterPoint& top = sweep.points.back();
    if (sweep.knob != Knob::cap || sweep.workload == left_out ||
        top.dram < governor_constants().least_counter)
      continue;
    for (const CounterPoint& point : sweep.points) {
      // Where the clock has not fallen, the governor does not ask the counter.
      if (point.mhz > 0.98 * top.mhz) continue;
      const double loss = 1 - std::clamp(point.dram / top.dram, point.mhz / top.mhz, 1.0);
      const double error = std::abs(1 - point.speed - loss);
      if (loss <= small_loss) small_errors.push_back(error);
      if (loss > small_loss && loss <= large_loss) large_errors.emplace_back(loss, error);
    }
  }
  CounterBias bias{.floor = quantile(small_errors, 0.9)};
  std::vector<double> slopes;
  slopes.reserve(large_errors.size());
  for (const auto& [loss, error] : large_errors) slopes.push_back((error - bias.floor) / loss);
  bias.slope = std::max(quantile(slopes, 0.9), 0.0);
  return bias;
}

}  // namespace joulepod
