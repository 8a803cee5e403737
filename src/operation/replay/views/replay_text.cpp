#include <algorithm>

#include "base/formats/human.hpp"
#include "model/site/site_views.hpp"
#include "operation/replay/cluster_power.hpp"
#include "operation/replay/views/replay_views.hpp"

namespace joulepod {
namespace {

std::string job_count(std::size_t jobs) {
  return format_number(static_cast<double>(jobs), static_cast<int>(std::to_string(jobs).size()));
}

std::string share_or_unknown(std::optional<double> share) {
  return share ? format_share(*share) : "unknown";
}

std::string span_or_none(std::optional<Duration> span) {
  return span == Duration{} ? "none" : format(span);
}

std::string levers_in_words(const Scenario& scenario) {
  std::vector<std::string> levers;
  if (scenario.max_q) levers.emplace_back("MAX-Q by default");
  if (scenario.budget) levers.push_back("a budget of " + format(*scenario.budget));
  if (scenario.clean_starts) levers.emplace_back("clean starts");
  if (scenario.sleep_idle) levers.emplace_back("idle nodes asleep");
  if (levers.empty()) return "as it ran";
  const std::string last = levers.back();
  levers.pop_back();
  return "with " + (levers.empty() ? last : join(levers, ", ") + " and " + last);
}

std::string text_of_columns(const Sheet& sheet, const std::vector<std::size_t>& columns) {
  const auto pick = [&](const std::vector<std::string>& cells) {
    std::vector<std::string> picked;
    picked.reserve(columns.size());
    for (const std::size_t column : columns) picked.push_back(cells[column]);
    return picked;
  };
  Sheet part{pick(sheet.header), sheet.align.substr(0, columns.size())};
  for (const std::vector<std::string>& row : sheet.rows) part.rows.push_back(pick(row));
  return to_text(part);
}

/// All seven scenarios do not fit a terminal, so the budget and the uniform cap then go apart.
std::string scenario_tables(const ReplayView& view) {
  constexpr std::size_t most_side_by_side = 6;
  const Sheet sheet = scenario_sheet(view);
  const std::vector<ScenarioResult>& results = view.replay.results;
  if (results.size() <= most_side_by_side) return to_text(sheet);
  std::vector<std::size_t> first{0, 1};
  std::vector<std::size_t> second = first;
  for (std::size_t i = 1; i < results.size(); ++i) {
    const bool goes_apart = results[i].scenario.budget && i != view.replay.asked_index;
    (goes_apart ? second : first).push_back(i + 1);
  }
  return text_of_columns(sheet, first) + '\n' + text_of_columns(sheet, second);
}

std::string change_in_words(const Replay& replay) {
  const ScenarioResult& asked = replay.asked();
  const std::string energy =
      change_of(std::optional(asked.baseline.facility), std::optional(asked.footprint.facility));
  if (replay.asked_index == 0 || asked.completed != replay.as_it_ran().completed || energy.empty())
    return "";
  const std::string carbon = change_of(asked.baseline.carbon, asked.footprint.carbon);
  return fmt::format(" Against the trace as it ran, energy changes by {}{}.", energy,
                     carbon.empty() ? "" : " and carbon by " + carbon);
}

std::string draw_in_words(const Trace& trace) {
  const auto recorded = static_cast<std::size_t>(
      std::ranges::count_if(trace.jobs, [](const TraceJob& job) { return job.draw.has_value(); }));
  if (recorded == 0) return "a job keeps its GPUs busy throughout";
  if (recorded == trace.jobs.size()) return "jobs keep their recorded draw and activity";
  return fmt::format("{} of {} jobs keep their recorded draw and activity; the others are busy",
                     job_count(recorded), job_count(trace.jobs.size()));
}

}  // namespace

std::string scenario_title(const Scenario& scenario) {
  if (scenario.name == "combined") return "Combined";
  if (scenario.uniform_cap) return "Uniform cap";
  if (scenario.budget) return "Budget";
  if (scenario.clean_starts) return "Clean starts";
  if (scenario.sleep_idle) return "Sleep";
  return scenario.max_q ? "MAX-Q" : "As it ran";
}

std::string replay_headline(const ReplayView& view) {
  const ScenarioResult& asked = view.replay.asked();
  const Footprint& total = asked.footprint;
  return fmt::format(
      "Simulated, {}: {} of {} jobs complete on {}, for {}{}, with a peak IT power of {}.{}",
      levers_in_words(asked.scenario), job_count(asked.completed),
      job_count(asked.completed + asked.schedule.impossible.size()), view.cluster.name,
      format(total.facility), total.carbon ? " and " + format(total.carbon) + " CO2e" : "",
      format(asked.peak), change_in_words(view.replay));
}

Sheet scenario_sheet(const ReplayView& view) {
  Sheet sheet{{"Simulated"}, "lrrrrrrr"};
  for (const ScenarioResult& result : view.replay.results)
    sheet.header.push_back(scenario_title(result.scenario));
  sheet.align = sheet.align.substr(0, sheet.header.size());
  const auto row = [&](const char* label, const auto& cell) {
    std::vector<std::string>& cells = sheet.rows.emplace_back(1, label);
    for (const ScenarioResult& result : view.replay.results) cells.push_back(cell(result));
  };
  using R = const ScenarioResult&;
  // Fewer jobs use less of everything, which is no saving.
  const auto change = [&]<class Q>(R r, std::optional<Q> from, std::optional<Q> to) {
    const ScenarioResult& first = view.replay.as_it_ran();
    return &r == &first || r.completed != first.completed ? "" : change_of(from, to);
  };
  row("Jobs completed", [](R r) { return job_count(r.completed); });
  row("Facility energy", [](R r) { return format(r.footprint.facility); });
  row("Energy change", [&](R r) {
    return change(r, std::optional(r.baseline.facility), std::optional(r.footprint.facility));
  });
  row("Carbon (CO2e)", [](R r) { return format(r.footprint.carbon); });
  if (view.replay.as_it_ran().footprint.carbon)
    row("Carbon change", [&](R r) { return change(r, r.baseline.carbon, r.footprint.carbon); });
  row("Cost", [&](R r) { return format_cost(r.footprint.cost, view.site); });
  row("Budget", [](R r) { return r.scenario.budget ? format(r.scenario.budget) : "none"; });
  row("Peak IT power", [](R r) { return format(r.peak); });
  if (view.replay.asked().scenario.budget)
    row("Time over budget", [](R r) { return span_or_none(r.over_budget); });
  row("Mean wait", [](R r) { return span_or_none(r.mean_wait); });
  row("Wait, 95th pct", [](R r) { return span_or_none(r.p95_wait); });
  row("Mean slowdown", [](R r) { return share_or_unknown(r.mean_slowdown); });
  row("Worst slowdown", [](R r) { return share_or_unknown(r.max_slowdown); });
  row("Missed deadlines", [](R r) { return job_count(r.missed_deadlines); });
  row("Nodes asleep",
      [](R r) { return r.scenario.sleep_idle ? format_share(r.asleep_share) : ""; });
  row("Cycles/node/day",
      [](R r) { return r.scenario.sleep_idle ? fmt::format("{:.2f}", r.mean_cycles_a_day) : ""; });
  row("Until last finish", [](R r) { return format(r.schedule.it_watts.period().length()); });
  return sheet;
}

namespace {

bool defers_a_job_with_no_limit(const ReplayView& view) {
  for (const ScenarioResult& result : view.replay.results) {
    for (std::size_t i = 0; i < view.trace.jobs.size(); ++i) {
      if (result.schedule.deferrals[i] > Duration{} && !view.trace.jobs[i].time_limit) return true;
    }
  }
  return false;
}

}  // namespace

std::vector<std::string> replay_notes(const ReplayView& view) {
  constexpr std::size_t most_listed = 10;
  const ScenarioResult& asked = view.replay.asked();
  const std::vector<ImpossibleJob>& impossible = asked.schedule.impossible;
  std::vector<std::string> notes;
  for (std::size_t i = 0; i < std::min(impossible.size(), most_listed); ++i)
    notes.push_back(
        fmt::format("Job {} is impossible: {}.", impossible[i].id, impossible[i].reason));
  if (impossible.size() > most_listed) {
    notes.push_back(fmt::format("{} more are impossible; --json lists them all.",
                                job_count(impossible.size() - most_listed)));
  }
  if (!asked.scenario.budget) {
    notes.push_back(fmt::format(
        "With no --budget, {:.0f}% of the uncapped peak is compared, if every job fits in that.",
        100 * compared_budget_share));
  }
  const Duration deferred_by =
      std::ranges::max_element(view.replay.results, {}, &ScenarioResult::deferred_by)->deferred_by;
  if (deferred_by > Duration{}) {
    notes.push_back(
        fmt::format("Deferrals end the replay up to {} later. For the changes, the trace as it ran "
                    "is charged for an empty cluster over that time.",
                    format(deferred_by)));
  }
  if (defers_a_job_with_no_limit(view)) {
    notes.emplace_back(
        "Some deferred jobs have no time limit here. On a cluster, a job needs one to be "
        "deferred.");
  }
  if (!view.site.grid) {
    notes.emplace_back("With no grid, carbon is unknown and clean starts are not compared.");
  } else if (const Signal& grid = view.site.grid->g_per_kwh; grid.recording) {
    const Period period = asked.schedule.it_watts.period();
    Duration typical;
    for (const Period& part : grid.typical_parts(period)) typical += part.length();
    if (typical > Duration{}) {
      notes.push_back(fmt::format("The grid is on the typical profile for {} of the time.",
                                  format_share(typical / period.length())));
    }
  }
  return notes;
}

Sheet replay_sources(const ReplayView& view) {
  const GpuSpec& gpu = view.cluster.system.gpu;
  const SleepRules& rules = view.replay.asked().scenario.sleep_rules;
  Sheet sheet = site_sources(view.site);
  sheet.rows.insert(
      sheet.rows.begin(),
      {{"Trace", fmt::format("{}, from {} UTC; its durations are taken to be at full speed",
                             view.trace.name, format_time(view.trace.jobs.front().submit))},
       {"Cluster",
        fmt::format("{} GPUs on {}, packed by best fit; {} when idle", view.cluster.gpus(),
                    counted(view.cluster.nodes, "node"), format(idle_cluster_power(view.cluster)))},
       {"Curve", fmt::format("{}{}; {}", gpu.curve_name,
                             gpu.curve_extrapolated ? ", extrapolated to this GPU" : "",
                             draw_in_words(view.trace))},
       {"Sleep", fmt::format("after {} idle, at {} a node; a boot takes {}; switches stay on",
                             format(rules.idle_after), format(view.cluster.system.standby_power),
                             format(rules.boot_time))},
       {"Deadlines",
        fmt::format("the trace's, or else {} after a job would end with no wait or cap",
                    format(view.replay.asked().scenario.slack))}});
  return sheet;
}

std::string replay_text(const ReplayView& view) {
  std::string notes;
  for (const std::string& note : replay_notes(view)) notes += wrapped(note, "- ", "  ");
  return wrapped(replay_headline(view)) + '\n' + scenario_tables(view) +
         (notes.empty() ? "" : '\n' + notes) + "\nAssumptions\n" + to_text(replay_sources(view));
}

}  // namespace joulepod
