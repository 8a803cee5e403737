#include "apps/cli/command.hpp"
#include "apps/cli/plan_defaults.hpp"
#include "apps/config/accounting.hpp"
#include "base/core/limits.hpp"
#include "inputs/hardware/catalog_file.hpp"
#include "inputs/hardware/cluster_file.hpp"
#include "inputs/site/site_settings.hpp"
#include "operation/replay/assumed_cluster.hpp"
#include "operation/replay/views/replay_views.hpp"

namespace joulepod {
namespace {

struct ReplayArguments {
  OptionalSetting trace, cluster, start, budget, slack, config, html;
  OptionalSetting boot_time, idle_after, cycles_a_day, spare_nodes;
  bool max_q = false;
  bool clean_starts = false;
  bool sleep_idle = false;
  SiteSettings site;
};

/// That of --cluster, or else the config's, or else one that suits the trace.
Result<Cluster> cluster_for(const OptionalSetting& flag, const Config& config, const Trace& trace,
                            Warnings& warnings) {
  const Catalog catalog = TRY(load_catalog(config.catalogs));
  if (flag) return located(flag->place, load_cluster(flag->text, catalog));
  if (!config.accounting.hardware.empty())
    warnings.emplace_back(
        "the config's cluster is mixed, but a replay's nodes are all of one system");
  if (const std::optional<Cluster> configured = TRY(cluster_in(config, catalog)))
    return *configured;

  std::optional<SystemSpec> system;
  if (config.accounting.cluster)
    system = TRY(find_named(catalog.systems, *config.accounting.cluster, "system"));
  Cluster cluster = TRY(assumed_cluster(trace, catalog, system));
  warnings.push_back(fmt::format("with no --cluster, {} is assumed: {}", cluster.name,
                                 cluster.nodes == trace.recorded_nodes
                                     ? "as many nodes as the ledger has"
                                     : "the smallest on which no job waits"));
  return cluster;
}

Result<Scenario> scenario_of(const ReplayArguments& arguments, const SleepConfig& sleep) {
  Scenario asked{.max_q = arguments.max_q,
                 .clean_starts = arguments.clean_starts,
                 .sleep_idle = arguments.sleep_idle,
                 .sleep_rules = sleep.rules,
                 .shutdown_time = sleep.shutdown_time};
  TRY(update(arguments.budget, parse_power, asked.budget));
  TRY(update(arguments.slack, duration_in(units::s, limits::deferral), asked.slack));
  SleepRules& rules = asked.sleep_rules;
  TRY(update(arguments.boot_time, duration_in(units::s, 2 * units::h), rules.boot_time));
  TRY(update(arguments.idle_after, duration_in(units::s, 7 * units::day), rules.idle_after));
  TRY(update(arguments.cycles_a_day, integer_in(1, 100), rules.cycles_a_day));
  TRY(update(arguments.spare_nodes, integer_in(0, limits::nodes), rules.spare_nodes));
  return asked;
}

Result<Output> run(const ReplayArguments& arguments, Context& context) {
  Warnings& warnings = context.warnings;
  Config config;
  if (readable_config(arguments.config))
    config = TRY(load_config({.config = arguments.config}, {.accounting = true, .budget = true}));
  const Scenario asked = TRY(scenario_of(arguments, config.sleep));
  std::optional<Instant> start;
  const auto time = [&](std::string_view text) { return parse_time(text, context.now, warnings); };
  TRY(update(arguments.start, time, start));
  TimeHints hints;
  TRY(update(arguments.site.timezone, TimeZone::parse, hints.zone));
  TRY(update(arguments.site.date_order, parse_date_order, hints.order));

  Trace trace = TRY(read_trace(arguments.trace->text, hints, warnings));
  Cluster cluster = TRY(cluster_for(arguments.cluster, config, trace, warnings));
  if (config.sleep.standby_power) cluster.system.standby_power = *config.sleep.standby_power;
  SiteSettings settings = arguments.site;
  TRY(default_to_config_site(settings, arguments.config));
  if (config.calibration) settings.calibration = Setting{*config.calibration, config.path};
  const Site site = TRY(load_site(settings, cluster.system.liquid_fraction, warnings));
  if (!start && !trace.dated) {
    const bool recorded = site.grid && site.grid->g_per_kwh.recording;
    start = recorded ? site.grid->g_per_kwh.recording->series.period().begin
                     : floor_to(context.now, units::day);
    warnings.push_back(fmt::format("{} has no dates, so it starts {} UTC; give --start to move it",
                                   trace.name, format_time(*start)));
  }
  if (start) trace.move_to(*start);

  const Replay result = TRY(replay(trace, cluster, site, asked, warnings));
  const ReplayView view{result, trace, cluster, site};
  if (arguments.html) TRY(write_text_file(arguments.html->text, replay_html(view, warnings)));
  return Output{context.json ? replay_json(view, warnings) : replay_text(view)};
}

}  // namespace

void add_replay(const Command& root) {
  const auto arguments = std::make_shared<ReplayArguments>();
  const Command command = root.subcommand(
      "replay", "Simulate a job history with MAX-Q, a budget, clean starts and sleep");
  command.argument("TRACE", "A table of jobs, sacct's output, or a ledger", arguments->trace);
  command.option("--cluster", "SYSTEM:NODES|FILE", "Such as dgx-h100:256; the config's by default",
                 arguments->cluster);
  command.option("--start", "TIME", "When the trace begins", arguments->start);
  command.option("--budget", "POWER", "A limit on the cluster's IT power: 1.5MW",
                 arguments->budget);
  command.flag("--max-q", "Run jobs at MAX-Q by default", arguments->max_q);
  command.flag("--clean-starts", "Let jobs wait for a cleaner grid", arguments->clean_starts);
  command.option("--slack", "SPAN", "How late a job with no deadline may finish; 24h by default",
                 arguments->slack);
  command.flag("--sleep-idle", "Switch idle nodes off", arguments->sleep_idle);
  command.option("--boot-time", "SPAN", "How long a node takes to wake; 10min by default",
                 arguments->boot_time);
  command.option("--idle-after", "SPAN",
                 "How long a node is idle before it sleeps; 15min by default",
                 arguments->idle_after);
  command.option("--cycles-a-day", "N", "The most times that a node sleeps in a day; 3 by default",
                 arguments->cycles_a_day);
  command.option("--spare-nodes", "N", "The fewest idle nodes that stay awake; 1 by default",
                 arguments->spare_nodes);
  command.options(site_keys, arguments->site);
  command.option("--config", "FILE",
                 "Its cluster, [site] and [sleep] hold where nothing else names them",
                 arguments->config);
  command.option("--html", "FILE", "Also write the replay as one self-contained page",
                 arguments->html);
  command.action([arguments](Context& context) { return run(*arguments, context); });
}

}  // namespace joulepod
