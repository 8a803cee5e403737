#include "operation/budget/views/budget_views.hpp"

#include <cmath>

#include "base/formats/human.hpp"
#include "base/formats/sheet.hpp"
#include "operation/budget/views/compliance_views.hpp"

namespace joulepod {
namespace {

constexpr std::size_t most_budget_jobs = 20;

std::string nodes_text(int count) { return count == 1 ? "1 node" : fmt::format("{} nodes", count); }

std::string limit_window(const PowerLimit& limit) {
  const auto time = [](Instant t) { return format_time(t).substr(4); };
  if (limit.from && limit.until)
    return fmt::format("{} for {}", time(*limit.from), format(*limit.until - *limit.from));
  if (limit.from) return "from " + time(*limit.from);
  return limit.until ? "until " + time(*limit.until) : "always";
}

std::string limit_remark(const LimitStatus& status) {
  std::vector<std::string> parts;
  const char* verb = status.limit.shadow ? "would cap" : "caps";
  if (status.limit.group)
    parts.push_back(
        fmt::format("It covers {} of {}.", nodes_text(status.nodes), *status.limit.group));
  if (status.limit.on == Metered::facility)
    parts.push_back(fmt::format("At an estimated PUE of {:.2f} it allows {} of IT power.",
                                status.limit.power / status.it_limit, format(status.it_limit)));
  if (status.mean)
    parts.push_back(fmt::format("The mean of the last {} is {}.",
                                average_text(status.limit.average.value()), format(*status.mean)));
  if (status.counted && !status.drawn)
    parts.push_back(
        fmt::format("With the nodes that have no reading at their worst case, it counts {}.",
                    format(*status.counted)));
  if (status.compliance && status.compliance->finished)
    parts.push_back(fmt::format("{} See joulepod budget report {}.",
                                compliance_outcome(*status.compliance), status.name));
  if (status.capped_gpus > 0) {
    parts.push_back(fmt::format("It {} {} of {} busy GPUs, for an estimated mean slowdown of {}.",
                                verb, status.capped_gpus, status.busy_gpus,
                                format_share(status.slowdown.value())));
  }
  if (status.day_capping_share > 0.0) {
    parts.push_back(fmt::format(
        "In the last day it {}capped jobs for {} of its time, for an estimated mean slowdown of "
        "{}; the peak was {}.",
        status.limit.shadow ? "would have " : "", format_share(*status.day_capping_share),
        format_share(status.day_slowdown.value()), format(status.day_peak)));
  }
  return parts.empty() ? "" : wrapped(status.name + ": " + join(parts, " "), "", "  ");
}

std::string draw_text(const LimitStatus& status) {
  if (status.drawn || !status.known_draw) return format(status.drawn);
  return fmt::format("{}, {} unknown", format(*status.known_draw),
                     nodes_text(status.unknown_nodes));
}

std::string limits_text(const std::vector<LimitStatus>& limits) {
  if (limits.empty()) return "No power limit is set. Set one with joulepod budget set POWER.\n";
  Sheet sheet{{"Name", "Limit", "State", "Draws", "Worst case", "When (UTC)"}, "lllrrl"};
  std::string remarks;
  for (const LimitStatus& status : limits) {
    sheet.rows.push_back({status.name, limit_size(status.limit),
                          std::string(name_in(limit_state_names, status.state)), draw_text(status),
                          format(status.worst_case), limit_window(status.limit)});
    remarks += limit_remark(status);
  }
  return to_text(sheet) +
         "\"Draws\" is IT power now, with hosts estimated where they have no sensor. \"Worst "
         "case\" "
         "is what\nthe caps allow.\n" +
         remarks;
}

std::string first_rows(Sheet sheet) {
  const std::size_t all = sheet.rows.size();
  if (all == 0) return "";
  sheet.rows.resize(std::min(all, most_budget_jobs));
  return '\n' + to_text(sheet) +
         (all > most_budget_jobs ? fmt::format("--json lists all {}.\n", all) : "");
}

std::string ramps_text(const std::vector<RampStatus>& ramps) {
  std::string text;
  for (const RampStatus& ramp : ramps) {
    text +=
        wrapped(fmt::format("Caps are returning after the limit {}. They allow {} now, and are "
                            "back by {}.",
                            ramp.limit, format(ramp.allows), format_rfc3339(ramp.until)));
  }
  return text;
}

Sheet suspended_sheet(const std::vector<SuspendedJob>& jobs) {
  Sheet sheet{{"Suspended job", "User", "GPUs", "Since (UTC)", "Limit"}, "llrll"};
  for (const SuspendedJob& job : jobs) {
    sheet.rows.push_back({printable(job.job_id), printable(job.user), std::to_string(job.gpus),
                          format_time(job.since), job.limit});
  }
  return sheet;
}

}  // namespace

std::string average_text(Duration span) {
  const double minutes = span / units::min;
  return minutes == std::floor(minutes) && minutes < 60 ? fmt::format("{} min", minutes)
                                                        : format(span);
}

std::string limit_size(const PowerLimit& limit) {
  return format(limit.power) + (limit.on == Metered::it ? " IT" : " facility") +
         (limit.average ? " over " + average_text(*limit.average) : "");
}

std::string limit_headline(const BudgetStatus& status, const std::string& name) {
  static constexpr std::array<Named<LimitState>, 6> outcomes{
      {{"is scheduled", LimitState::scheduled},
       {"is met", LimitState::met},
       {"is set, and caps are still falling", LimitState::lowering},
       {"is set, but is not met", LimitState::exceeded},
       {"is a shadow, and changes nothing", LimitState::shadow},
       {"has ended", LimitState::ended}}};
  const auto found = std::ranges::find(status.limits, name, &LimitStatus::name);
  const std::string outcome =
      found == status.limits.end()
          ? "is removed"
          : fmt::format("of {} {}", limit_size(found->limit), name_in(outcomes, found->state));
  return wrapped(fmt::format("The limit {} {}.", printable(name), outcome)) + '\n';
}

std::string preview_text(const PowerLimit& limit, const LimitPreview& preview) {
  if (preview.nodes == 0)
    return "No node under this limit has reported, so its effect is unknown.\n";
  std::vector<std::string> parts{fmt::format(
      "The IT power of its {} is {} now{}.", nodes_text(preview.nodes), format(preview.drawn),
      preview.drawn && preview.unknown_nodes > 0
          ? fmt::format(", without {} whose power is unknown", preview.unknown_nodes)
          : "")};
  if (preview.capped_gpus == 0) {
    parts.push_back(fmt::format("{} would slow no job that runs now.", limit_size(limit)));
  } else {
    parts.push_back(fmt::format(
        "{} would cap {} of {} busy GPUs, for an estimated slowdown of {} on average and {} at "
        "worst.",
        limit_size(limit), preview.capped_gpus, preview.busy_gpus, format_share(preview.slowdown),
        format_share(preview.worst_slowdown)));
  }
  if (preview.full_load_slowdown > preview.slowdown + 0.001) {
    parts.push_back(fmt::format("With every GPU busy, the slowdown would be an estimated {}.",
                                format_share(*preview.full_load_slowdown)));
  }
  if (!preview.reachable) parts.push_back("Caps reach only " + format(preview.floor) + '.');
  return wrapped(join(parts, " "));
}

std::string budget_text(const BudgetStatus& status) {
  std::string text;
  for (const Alarm& alarm : status.alarms) {
    text +=
        wrapped(printable(alarm.nodes.empty() ? alarm.message : alarm.nodes + ": " + alarm.message),
                alarm.severity == AlarmLevel::error ? "ALARM    " : "Warning  ", "         ");
  }
  Sheet capped{{"Job", "GPUs", "Budget cap", "In place of", "Slowdown (est.)", "Limit"}, "lrrrrl"};
  for (const CappedJob& job : status.jobs) {
    capped.rows.push_back({printable(job.job_id), std::to_string(job.gpus), format(job.cap),
                           format(job.demand), format_share(job.slowdown),
                           job.limit + (job.shadow ? ", if it were enforced" : "") +
                               (job.promise_kept ? "" : "; past its slowdown limit")});
  }
  Sheet deferred{{"Deferred job", "GPUs", "Starts (UTC)", "Must finish by"}, "lrll"};
  for (const DeferredJob& job : status.deferred)
    deferred.rows.push_back(
        {job.job_id, std::to_string(job.gpus), format_time(job.start), format_time(job.finish_by)});
  return text + (text.empty() ? "" : "\n") + limits_text(status.limits) + ramps_text(status.ramps) +
         first_rows(capped) + first_rows(suspended_sheet(status.suspended)) + first_rows(deferred) +
         (status.simulated ? "These GPUs are simulated.\n" : "");
}

}  // namespace joulepod
