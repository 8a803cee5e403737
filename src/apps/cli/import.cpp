#include "apps/cli/command.hpp"
#include "apps/cli/import_meter.hpp"
#include "apps/config/accounting.hpp"
#include "operation/ledger/query_settings.hpp"
#include "operation/ledger/views/import_text.hpp"

namespace joulepod {
namespace {

struct ImportArguments {
  NodeSettings node;
  QuerySettings period;
  std::vector<std::string> sources;
  OptionalSetting ledger, cluster, cluster_name, node_name, job, timezone, date_order;
  MeterArguments meter;
  bool sacct = false;
  bool ignore_energy = false;
};

Result<ImportOptions> options_of(const ImportArguments& arguments, const Config& config) {
  ImportOptions options = TRY(import_options(config, arguments.cluster));
  TRY(update(arguments.timezone, TimeZone::parse, options.time.zone));
  TRY(update(arguments.date_order, parse_date_order, options.time.order));
  TRY(update(arguments.cluster_name, parse_text, options.cluster_name));
  TRY(update(arguments.node_name, parse_text, options.node));
  TRY(update(arguments.job, parse_text, options.job_id));
  options.trust_slurm_energy = !arguments.ignore_energy;
  return options;
}

/// What to ask sacct or Prometheus for.
Result<Period> period_to_ask(const UsageFilter& filter, Instant now) {
  if (!filter.from)
    return bad_input("say how far back to ask, with --from 90d or --period 2026-Q3");
  return Period{*filter.from, std::min(now, filter.to.value_or(now))};
}

Result<void> import_usage(const ImportArguments& arguments, const UsageFilter& filter, Instant now,
                          Importer& importer) {
  if (arguments.sacct) TRY(importer.import_sacct(TRY(ask_sacct(TRY(period_to_ask(filter, now))))));
  for (const std::string& source : arguments.sources) {
    TRY(is_prometheus_url(source)
            ? importer.import_prometheus(source, TRY(period_to_ask(filter, now)))
            : importer.import_file(source));
  }
  return {};
}

Result<void> import_meter_sources(const ImportArguments& arguments, const Config& config,
                                  const SiteMeter& meter, const UsageFilter& filter,
                                  Importer& importer, Context& context) {
  if (arguments.meter.remove) {
    if (!filter.from || !filter.to)
      return bad_input("--remove needs --period, or both --from and --to");
    return importer.remove_meter_readings(meter, {*filter.from, *filter.to});
  }
  TimeHints time;
  TRY(update(TRY(site_timezone(config, {.timezone = arguments.timezone})), TimeZone::parse,
             time.zone));
  TRY(update(arguments.date_order, parse_date_order, time.order));
  for (const std::string& source : arguments.sources) {
    const bool is_url = is_prometheus_url(source);
    const Period period = is_url ? TRY(period_to_ask(filter, context.now)) : Period{};
    const MeterReadings readings =
        TRY(is_url ? arguments.meter.fetch(source, period, context.warnings)
                   : arguments.meter.read(source, time, context.warnings));
    TRY(importer.import_meter(is_url ? "Prometheus" : source, meter, readings.intervals));
  }
  return {};
}

Result<Output> run(const ImportArguments& arguments, Context& context) {
  const bool is_meter = arguments.meter.meter.has_value();
  TRY(arguments.meter.check(arguments.sources));
  if (is_meter && arguments.sacct) return bad_input("give either --meter or --sacct");
  if (arguments.sources.empty() && !arguments.sacct && !is_meter)
    return bad_input("name a file or the URL of a Prometheus server, or give --sacct");
  const Config config =
      TRY(load_config(arguments.node, {.gpus = true,
                                       .accounting = true,
                                       .server = arguments.meter.group.has_value(),
                                       .waste = true}));
  ImportOptions options = TRY(options_of(arguments, config));
  const Ledger ledger = TRY(open_ledger(config, arguments.ledger, LedgerStore::Access::write));
  QuerySettings period = arguments.period;
  period.calendar = TRY(site_calendar(config, {.timezone = arguments.timezone}, *ledger));
  const UsageFilter filter = TRY(read_filter(period, context.now, context.warnings));
  if ((filter.from || filter.to) && !std::ranges::all_of(arguments.sources, is_prometheus_url)) {
    context.warnings.emplace_back(
        "a file is imported whole; the period is for sacct and Prometheus");
  }
  Importer importer(*ledger, std::move(options), context.warnings);
  if (is_meter) {
    const SiteMeter meter = TRY(arguments.meter.site_meter(config, *ledger));
    TRY(import_meter_sources(arguments, config, meter, filter, importer, context));
  } else {
    TRY(import_usage(arguments, filter, context.now, importer));
  }
  Json json = to_record(importer.counts());
  if (importer.counts().readings_added + importer.counts().readings_unchanged == 0)
    json["gpu_energy_j"] = nullptr;
  json["warnings"] = context.warnings;
  return Output{context.json ? to_text(json) : import_text(importer.counts())};
}

}  // namespace

void add_import(const Command& root) {
  const auto arguments = std::make_shared<ImportArguments>();
  const Command command =
      root.subcommand("import", "Take history, or another ledger, into the ledger");
  command.arguments("SOURCE",
                    "sacct's output, an nvidia-smi log, a meter's export, a ledger, or the URL of "
                    "a Prometheus server",
                    arguments->sources);
  command.flag("--sacct", "Ask sacct", arguments->sacct);
  command.option("--period", "PERIOD", "What to ask sacct or Prometheus for: 2026-Q3",
                 arguments->period.period);
  command.option("--from", "TIME", "Or from a time, or how long ago: 90d", arguments->period.from);
  command.option("--to", "TIME", "Now by default", arguments->period.to);
  command.option("--cluster", "SYSTEM|FILE", "The hardware to estimate by: dgx-h100",
                 arguments->cluster);
  command.option("--cluster-name", "NAME", "Slurm's name of the cluster, where the output lacks it",
                 arguments->cluster_name);
  command.option("--node", "NAME", "The node that a log is of; this one by default",
                 arguments->node_name);
  command.option("--job", "ID", "Take a whole log as this job's", arguments->job);
  command.flag("--ignore-slurm-energy",
               "Where that could be the whole node's but is not, as with RAPL",
               arguments->ignore_energy);
  command.option("--timezone", "ZONE",
                 "Of times that name none; this machine's, or for a meter the site's, by default",
                 arguments->timezone);
  command.option("--date-order", "dmy|mdy", "For dates such as 01/02/2024", arguments->date_order);
  arguments->meter.declare(command);
  command.option("--ledger", "FILE", "In place of the node's own", arguments->ledger);
  command.options(node_keys, arguments->node);
  command.action([arguments](Context& context) { return run(*arguments, context); });
}

}  // namespace joulepod
