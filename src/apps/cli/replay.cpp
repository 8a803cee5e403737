#include "apps/cli/command.hpp"
#include "apps/cli/plan_defaults.hpp"
#include "base/core/limits.hpp"
#include "inputs/hardware/cluster_file.hpp"
#include "inputs/site/site_settings.hpp"
#include "operation/replay/views/replay_views.hpp"

namespace joulepod {
namespace {

struct ReplayArguments {
  OptionalSetting trace, cluster, start, budget, slack, config, html;
  bool max_q = false;
  bool clean_starts = false;
  SiteSettings site;
};

Result<Cluster> cluster_for(const OptionalSetting& setting, const Trace& trace,
                            Warnings& warnings) {
  const Catalog catalog = TRY(load_catalog());
  if (setting) return located(setting->place, load_cluster(setting->text, catalog));
  Cluster cluster = TRY(load_cluster("dgx-h100:1", catalog));
  const int nodes = std::min(cluster.nodes_for(trace.peak_demand()), limits::nodes);
  cluster = TRY(load_cluster(fmt::format("dgx-h100:{}", nodes), catalog));
  warnings.push_back(fmt::format(
      "with no --cluster, {} is assumed: the smallest on which no job waits", cluster.name));
  return cluster;
}

Result<Output> run(const ReplayArguments& arguments, Context& context) {
  Warnings& warnings = context.warnings;
  Scenario asked{.max_q = arguments.max_q, .clean_starts = arguments.clean_starts};
  TRY(update(arguments.budget, parse_power, asked.budget));
  TRY(update(arguments.slack, duration_in(units::s, limits::deferral), asked.slack));
  std::optional<Instant> start;
  const auto time = [&](std::string_view text) { return parse_time(text, context.now, warnings); };
  TRY(update(arguments.start, time, start));
  TimeHints hints;
  TRY(update(arguments.site.timezone, TimeZone::parse, hints.zone));
  TRY(update(arguments.site.date_order, parse_date_order, hints.order));

  Trace trace = TRY(read_trace(arguments.trace->text, hints, warnings));
  const Cluster cluster = TRY(cluster_for(arguments.cluster, trace, warnings));
  SiteSettings settings = arguments.site;
  TRY(default_to_config_site(settings, arguments.config));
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
      "replay", "Simulate a job history with MAX-Q, a power budget and clean starts");
  command.argument("TRACE", "A table of jobs, sacct's output, or a ledger", arguments->trace);
  command.option("--cluster", "SYSTEM:NODES|FILE", "Such as dgx-h100:256", arguments->cluster);
  command.option("--start", "TIME", "When the trace begins", arguments->start);
  command.option("--budget", "POWER", "A limit on the cluster's IT power: 1.5MW",
                 arguments->budget);
  command.flag("--max-q", "Run jobs at MAX-Q by default", arguments->max_q);
  command.flag("--clean-starts", "Let jobs wait for a cleaner grid", arguments->clean_starts);
  command.option("--slack", "SPAN", "How late a job with no deadline may finish; 24h by default",
                 arguments->slack);
  command.options(site_keys, arguments->site);
  command.option("--config", "FILE", "Its [site] holds where nothing else names one",
                 arguments->config);
  command.option("--html", "FILE", "Also write the replay as one self-contained page",
                 arguments->html);
  command.action([arguments](Context& context) { return run(*arguments, context); });
}

}  // namespace joulepod
