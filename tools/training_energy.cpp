// Energy per step of GPT-3 on 512 H100s (MLPerf Training 4.0, by SMC): estimated and measured.

#include <algorithm>

#include "base/core/limits.hpp"
#include "base/formats/human.hpp"
#include "base/formats/json.hpp"
#include "base/formats/sheet.hpp"
#include "base/formats/table.hpp"
#include "planning/plan/files/job_file.hpp"
#include "planning/plan/planner.hpp"
#include "training_report.hpp"

namespace joulepod {
namespace {

Instant at_milliseconds(double since_epoch) { return {since_epoch / 1000 * units::s}; }

/// From the end of one step to the end of the next, but where an evaluation ran between them.
Result<std::vector<Period>> logged_steps(const std::string& path) {
  const TextFile log = TRY(read_text_file(path, limits::data_file_bytes));
  std::vector<Period> steps;
  std::optional<Instant> last;
  for (const std::string_view line : split(log.text, '\n')) {
    const std::size_t opening = line.find('{');
    if (opening == std::string_view::npos) continue;
    const JsonInput event = TRY(parse_json({log.name, std::string(line.substr(opening))}));
    const auto stamp = json_number(member(event, "time_ms"));
    const auto seconds = json_number(member(member(event, "value"), "train_step_timing in s"));
    if (!stamp || !seconds) continue;
    const Instant end = at_milliseconds(*stamp);
    if (last && end - *last < 1.5 * *seconds * units::s) steps.push_back({*last, end});
    last = end;
  }
  if (steps.empty()) return bad_input("{}: has no steps", path);
  return steps;
}

/// In watts.
Result<StepSeries> wall_power(const std::string& path) {
  Table table = TRY(Table::parse(TRY(read_text_file(path, limits::data_file_bytes))));
  TRY(table.use_header_with("time_ms"));
  const Numbers stamps = TRY(table.numbers(0));
  const Numbers readings = TRY(table.numbers(1));
  std::vector<Instant> edges;
  std::vector<double> watts;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    edges.push_back(at_milliseconds(stamps[row].value()));
    if (row + 1 < table.rows()) watts.push_back(readings[row].value());
  }
  return StepSeries(std::move(edges), std::move(watts));
}

Result<JobLoad> estimated_step(const std::string& path, const TrainingConstants& constants) {
  Warnings warnings;
  PlanSettings settings;
  Job job = TRY(read_job_file(TRY(TomlTable::read(path)), settings, constants, warnings));
  job.steps = 1;
  const Cluster cluster = TRY(cluster_of(settings.hardware, job, warnings));
  const LayoutSearch search = TRY(search_layouts(job, cluster, constants));
  JobLoad load = fastest_options(job, cluster, search, Profile::standard).front().load;
  // The meters were on the nodes' supplies, and saw no switch.
  load.network_power = {};
  return load;
}

}  // namespace

Result<std::string> energy_report(const Folders& folders, const TrainingConstants& constants) {
  constexpr int nodes = 64;
  const std::vector<Period> steps =
      TRY(logged_steps(folders.data + "/logs/nemo_mllog_gpt3_512xh100.log"));
  const StepSeries watts =
      TRY(wall_power(folders.data + "/telemetry/node_ac_power_h100x8_gpt3_training.csv"));
  const auto count = static_cast<double>(steps.size());
  Duration time;
  Energy energy;
  for (const Period& step : steps) {
    time += step.length() / count;
    energy += nodes * watts.integral(step) * units::J / count;
  }
  const JobLoad load =
      TRY(estimated_step(folders.project + "/examples/gpt3-512-gpus.toml", constants));

  Sheet sheet{
      {fmt::format("GPT-3 on 512 H100s, {} steps", steps.size()), "Estimated", "Measured", "Error"},
      "lrrr"};
  const auto compare = [&](const char* what, auto estimated, auto measured) {
    sheet.rows.push_back({what, format(estimated), format(measured),
                          fmt::format("{:+.1f}%", 100 * (estimated / measured - 1))});
  };
  compare("Step time", load.step.total(), time);
  compare("Power of a node", load.mean_power() / nodes, energy / time / nodes);
  compare("Energy per step", load.it_energy(), energy);
  return to_text(sheet);
}

}  // namespace joulepod
