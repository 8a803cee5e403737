#include "operation/activity/waste_config.hpp"

#include <algorithm>

#include "base/formats/human.hpp"
#include "base/formats/values.hpp"

namespace joulepod {
namespace {

Parser<Duration> spell_length() { return duration_in(units::s, 7 * units::day); }

ActionRule read_action_rule(const TomlTable& waste, std::string_view name, Duration usual_after) {
  const TomlTable table = waste.table(name);
  ActionRule rule{.partitions = table.list("partitions"), .after = usual_after};
  for (const TomlTable* each : {&waste, &table}) {
    std::ranges::copy(each->list("exempt_users"), std::back_inserter(rule.exempt_users));
    std::ranges::copy(each->list("exempt_accounts"), std::back_inserter(rule.exempt_accounts));
  }
  table.update("after", spell_length(), rule.after);
  table.update("dry_run", parse_bool, rule.dry_run);
  if (waste.has(name) && !table.has("partitions"))
    table.fail("partitions",
               R"(name the partitions that this is for, or write partitions = ["*"])");
  return rule;
}

/// By default they come at a half and at seven eighths of the time, as in Job Defense Shield's
/// example.
std::vector<Duration> read_warning_times(const TomlTable& table, Duration cancel_after) {
  if (!table.has("warn_after")) return {cancel_after / 2, 0.875 * cancel_after};
  std::vector<Duration> times;
  for (const std::string& text : table.list("warn_after")) {
    const auto time = spell_length()(text);
    if (!time) table.fail("warn_after", "warn_after: " + time.error().message);
    times.push_back(time.value_or(Duration{}));
  }
  std::ranges::sort(times);
  if (times.empty() || times.back() >= cancel_after) {
    table.fail(
        "warn_after",
        fmt::format(
            "warn_after needs one or more times before the job is cancelled, which is after {}",
            format(cancel_after)));
  }
  return times;
}

}  // namespace

Duration WasteConfig::sample_interval(Duration job_age) const {
  constexpr double least_samples = 5;
  const Duration shortest = std::min({job_age, thresholds.idle_after, thresholds.hung_after});
  return std::clamp(shortest / least_samples, shortest_sample_interval, interval);
}

WasteConfig read_waste_config(ConfigFile& file) {
  const TomlTable table = file.table(Section::waste);
  WasteConfig waste;
  table.update("enabled", parse_bool, waste.enabled);
  table.update("idle_after", duration_in(units::s, units::day), waste.thresholds.idle_after);
  table.update("hung_after", duration_in(units::s, units::day), waste.thresholds.hung_after);
  table.update("interval", duration_in(shortest_sample_interval, units::min), waste.interval);
  waste.notify = read_action_rule(table, "notify", waste.notify.after);
  waste.lower_clock = read_action_rule(table, "lower_clock", waste.lower_clock.after);
  waste.serving_partitions = table.table("lower_clock").list("serving_partitions");
  waste.cancel = read_action_rule(table, "cancel", waste.cancel.after);
  waste.warn_after = read_warning_times(table.table("cancel"), waste.cancel.after);
  return waste;
}

}  // namespace joulepod
