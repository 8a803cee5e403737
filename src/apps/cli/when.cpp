#include "apps/cli/command.hpp"
#include "apps/cli/plan_defaults.hpp"
#include "base/core/limits.hpp"
#include "base/formats/timestamp.hpp"
#include "inputs/config_file.hpp"
#include "inputs/hardware/cluster_file.hpp"
#include "inputs/site/site_settings.hpp"
#include "model/site/forecast.hpp"
#include "planning/plan/files/goal_settings.hpp"
#include "planning/plan/views/when_views.hpp"

namespace joulepod {
namespace {

struct WhenArguments {
  OptionalSetting duration, power, gpus, known_until, config;
  HardwareSettings hardware;
  SiteSettings site;
  GoalSettings goal;
};

constexpr std::string_view assumed_system = "dgx-h100";

/// What a job draws, and how much of that heat leaves in liquid.
struct WhenDraw {
  Power power;
  double liquid_fraction = 0;
  std::optional<WhenGpus> gpus;
};

/// That of --cluster, or else of the config's [accounting].
Result<OptionalSetting> cluster_setting(const WhenArguments& arguments) {
  const std::optional<std::string> config = readable_config(arguments.config);
  if (arguments.hardware.cluster || !config) return arguments.hardware.cluster;
  return setting_in(TRY(read_top_with(*config, Section::accounting)).table("accounting"),
                    "cluster");
}

/// A system with no node count is taken to be as large as the job.
Result<Cluster> cluster_for(int gpus, const Setting& setting, const Catalog& catalog) {
  const auto system = find_named(catalog.systems, setting.text, "system");
  if (!system) return load_cluster(setting.text, catalog, setting.file);
  return reference_cluster(*system, divide_up(gpus, system->gpus_per_node));
}

Result<WhenDraw> draw_of_gpus(const WhenArguments& arguments) {
  const int gpus = TRY(arguments.gpus->read(integer_in(1, limits::gpus)));
  HardwareSettings hardware = arguments.hardware;
  TRY(default_to_config_calibration(hardware, arguments.config));
  const Catalog catalog = TRY(catalog_of(hardware));
  const OptionalSetting named = TRY(cluster_setting(arguments));
  const Setting setting = named.value_or(Setting{std::string(assumed_system), "--cluster"});
  const Cluster cluster = TRY(located(setting.place, cluster_for(gpus, setting, catalog)));
  if (gpus > cluster.gpus()) {
    return bad_input("--gpus: the job needs {} GPUs, but {} has {}; lower it, or use {} nodes",
                     gpus, cluster.name, cluster.gpus(), cluster.nodes_for(gpus));
  }
  const SystemSpec& system = cluster.system;
  const Power each = usual_job_power(system.gpu.curve) + system.host_power / system.gpus_per_node +
                     cluster.network_power_per_gpu();
  return WhenDraw{gpus * each, system.liquid_fraction, WhenGpus{gpus, system.name, !named}};
}

Result<WhenDraw> draw_of(const WhenArguments& arguments) {
  if (arguments.power.has_value() == arguments.gpus.has_value())
    return bad_input("give either --power, such as 40kW, or --gpus, such as 64");
  if (arguments.gpus) return draw_of_gpus(arguments);
  const HardwareSettings& hardware = arguments.hardware;
  for (const OptionalSetting& flag : {hardware.cluster, hardware.catalog}) {
    if (flag) return bad_input("{} goes with --gpus; with --power, remove it", flag->place);
  }
  return WhenDraw{TRY(arguments.power->read(parse_power))};
}

Result<Output> run(const WhenArguments& arguments, Context& context) {
  const Duration duration = TRY(arguments.duration->read(parse_duration));
  const WhenDraw draw = TRY(draw_of(arguments));
  SiteSettings settings = arguments.site;
  TRY(default_to_config_site(settings, arguments.config));
  HardwareSettings hardware = arguments.hardware;
  TRY(default_to_config_calibration(hardware, arguments.config));
  settings.calibration = hardware.calibration;
  Site site = TRY(load_site(settings, draw.liquid_fraction, context.warnings,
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
  const StartAdvice advice = TRY(advise_start(duration, draw.power, site, goal));
  const WhenView view{advice, site, goal, context.now, cut, draw.gpus};
  return Output{context.json ? when_json(view, context.warnings) : when_text(view)};
}

}  // namespace

void add_when(const Command& root) {
  const auto arguments = std::make_shared<WhenArguments>();
  const Command command = root.subcommand(
      "when", "Find the best start for any job of known duration, and power or GPUs");
  command.option("--duration", "SPAN", "How long it runs: 6h", arguments->duration,
                 /*required=*/true);
  command.option("--power", "POWER", "Its IT power: 40kW", arguments->power);
  command.option("--gpus", "N", "Its GPUs, from which the power is estimated", arguments->gpus);
  command.option("--cluster", "SYSTEM|FILE", "With --gpus: their system, such as dgx-b200",
                 arguments->hardware.cluster);
  command.option("--catalog", "FILE", "With --gpus: your own GPUs, switches and systems",
                 arguments->hardware.catalog);
  command.option("--calibration", "FILE", "Your site's measurements of power and cooling",
                 arguments->hardware.calibration);
  command.options(goal_keys, arguments->goal);
  command.option("--known-until", "TIME", "Hide all data from then on, and decide on a forecast",
                 arguments->known_until);
  command.options(site_keys, arguments->site);
  command.option("--config", "FILE", "Its [site] holds where nothing else names one",
                 arguments->config);
  command.action([arguments](Context& context) { return run(*arguments, context); });
}

}  // namespace joulepod
