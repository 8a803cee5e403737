#include "apps/cli/command.hpp"
#include "apps/cli/plan_defaults.hpp"
#include "base/formats/timestamp.hpp"
#include "inputs/site/site_settings.hpp"
#include "model/site/forecast.hpp"
#include "planning/plan/files/goal_settings.hpp"
#include "planning/plan/views/when_views.hpp"

namespace joulepod {
namespace {

struct WhenArguments {
  OptionalSetting duration, power, known_until, config;
  SiteSettings site;
  GoalSettings goal;
};

Result<Output> run(const WhenArguments& arguments, Context& context) {
  const Duration duration = TRY(arguments.duration->read(parse_duration));
  const Power power = TRY(arguments.power->read(parse_power));
  SiteSettings settings = arguments.site;
  TRY(default_to_config_site(settings, arguments.config));
  Site site = TRY(load_site(settings, /*usual_liquid_fraction=*/0, context.warnings,
                            planning_window(arguments.goal, context.now)));
  std::optional<Instant> cut;
  const auto time = [&](std::string_view text) {
    return parse_time(text, context.now, context.warnings);
  };
  TRY(update(arguments.known_until, time, cut));
  if (cut) {
    site = TRY(located(arguments.known_until->place, known_until(std::move(site), *cut)));
  } else {
    add_grid_forecast(site);
  }
  const Goal goal = TRY(read_goal(arguments.goal, site, context.now, context.warnings));
  const StartAdvice advice = TRY(advise_start(duration, power, site, goal));
  const WhenView view{advice, site, goal, context.now, cut};
  return Output{context.json ? when_json(view, context.warnings) : when_text(view)};
}

}  // namespace

void add_when(const Command& root) {
  const auto arguments = std::make_shared<WhenArguments>();
  const Command command =
      root.subcommand("when", "Find the best start for any job of known duration and power");
  command.option("--duration", "SPAN", "How long it runs: 6h", arguments->duration,
                 /*required=*/true);
  command.option("--power", "POWER", "Its IT power: 40kW", arguments->power, /*required=*/true);
  command.options(goal_keys, arguments->goal);
  command.option("--known-until", "TIME", "Hide all data from then on, and decide on a forecast",
                 arguments->known_until);
  command.options(site_keys, arguments->site);
  command.option("--config", "FILE", "Its [site] holds where nothing else names one",
                 arguments->config);
  command.action([arguments](Context& context) { return run(*arguments, context); });
}

}  // namespace joulepod
