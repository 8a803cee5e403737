#include "apps/config/accounting.hpp"

#include <filesystem>

#include "inputs/hardware/catalog_file.hpp"
#include "inputs/hardware/cluster_file.hpp"
#include "operation/node/local_node.hpp"
#include "operation/node/meter.hpp"
#include "operation/node/privacy.hpp"

namespace joulepod {
namespace {

Result<std::optional<Cluster>> cluster_named(const Setting& spec, const Catalog& catalog,
                                             std::optional<int> nodes_if_unsized) {
  const auto system = find_named(catalog.systems, spec.text, "system");
  if (system && !nodes_if_unsized) return std::nullopt;
  const std::string sized =
      system ? fmt::format("{}:{}", system->name, *nodes_if_unsized) : spec.text;
  return TRY(located(spec.place, load_cluster(sized, catalog, spec.file)));
}

}  // namespace

Result<std::optional<Cluster>> cluster_in(const Config& config, const Catalog& catalog,
                                          std::optional<int> nodes_if_unsized) {
  if (!config.accounting.cluster) return std::nullopt;
  return cluster_named({*config.accounting.cluster, config.path, config.path}, catalog,
                       nodes_if_unsized);
}

Result<SystemSpec> mapped_system(const Setting& entry, const Catalog& catalog) {
  return located(entry.place, find_named(catalog.systems, entry.text, "system"));
}

Result<void> check_hardware_map(const HardwareMap& map, const Catalog& catalog) {
  for (const auto& [node, entry] : map.nodes) TRY(mapped_system(entry, catalog));
  for (const auto& [partition, entry] : map.partitions) TRY(mapped_system(entry, catalog));
  return {};
}

Result<Site> configured_site(const Config& config, SiteSettings flags, const LiveWindow& window,
                             Warnings& warnings) {
  // Unlike a job's site, the config's is the hall that the usage was in, whichever grid is named.
  if (!flags.site && config.accounting.has_site) flags.site = Setting{config.path, config.path};
  if (config.calibration) flags.calibration = Setting{*config.calibration, config.path};
  const auto cluster = TRY(cluster_in(config, TRY(load_catalog(config.catalogs)), 1));
  return load_site(flags, cluster ? cluster->system.liquid_fraction : 0, warnings, window);
}

Result<OptionalSetting> site_timezone(const Config& config, const SiteSettings& flags) {
  if (flags.timezone) return flags.timezone;
  std::error_code ignored;
  if (flags.site && std::filesystem::is_regular_file(flags.site->path(), ignored)) {
    const TomlTable file = TRY(read_top_with(flags.site->path(), Section::site));
    OptionalSetting zone =
        setting_in(file.has_table("site") ? file.table("site") : file, "timezone");
    if (zone) return zone;
  }
  return config.accounting.timezone;
}

Result<Calendar> site_calendar(const Config& config, const SiteSettings& flags,
                               LedgerStore& ledger) {
  const OptionalSetting zone = TRY(site_timezone(config, flags));
  if (zone) TRY(zone->read(TimeZone::parse));
  return Calendar::of(ledger, zone ? zone->text : NamedZone{}.name);
}

FactorSource factor_source(const Config& config, const SiteSettings& flags, Instant now,
                           Warnings& warnings) {
  return [&config, flags, now, &warnings](Period period,
                                          const std::set<std::string>& models) -> Result<Factors> {
    // A period with no dates in it is no reason to call a provider.
    const Period wanted = period.begin.since_epoch < units::day ? Period{} : period;
    Warnings own;
    bool fell_short = false;
    Site site = TRY(configured_site(config, flags, {wanted, now, &fell_short}, own));
    Factors factors = factors_of(std::move(site), period, config.accounting,
                                 TRY(load_catalog(config.catalogs)), models);
    // A tariff goes by its file's zone, whatever --timezone says.
    if (!factors.demand.empty())
      TRY(update(TRY(site_timezone(config, {.site = flags.site})), parse_text,
                 factors.demand_timezone));
    factors.provisional = fell_short;
    // With no site at all, the output itself says what is assumed.
    if (!factors.named && !flags.site && !config.accounting.has_site) own.clear();
    for (const std::string& warning : own) {
      if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
    }
    return factors;
  };
}

Result<ImportOptions> import_options(const Config& config, const OptionalSetting& cluster) {
  ImportOptions options{TRY(load_catalog(config.catalogs))};
  const auto named = TRY(cluster ? cluster_named(*cluster, options.catalog, 1)
                                 : cluster_in(config, options.catalog, 1));
  if (named) options.system = named->system;
  options.hardware = config.accounting.hardware;
  TRY(check_hardware_map(options.hardware, options.catalog));
  options.bucket = config.meter.bucket;
  options.thresholds = config.waste.thresholds;
  options.local_node = config.node_name;
  return options;
}

Result<Ledger> open_ledger(const Config& config, const OptionalSetting& path,
                           LedgerStore::Access access) {
  if (path && access == LedgerStore::Access::read && !file_exists(path->text)) {
    return bad_input("{}: there is no file {}", path->place, quote(path->text));
  }
  if (!path && sees_only_own_jobs(config))
    return failure(
        "Slurm has PrivateData=jobs, so only root can open this node's ledger; use sudo");
  if (!path && can_write_folder(config.state_dir)) {
    const bool writes = access == LedgerStore::Access::write;
    // Hooks and the agent report it if this fails.
    if (writes || file_exists(ledger_path(config))) static_cast<void>(follow_private_data(config));
    if (writes) create_ledger_if_private(config);
    LocalStorage storage(config);
    MeterState meter = storage.load().value_or(NodeState{}).meter;
    UsageBatch& waiting = meter.outbox;
    waiting.node = ledger_name_of(config, meter);
    // If the ledger is at fault, opening it says so.
    if (!waiting.rows.empty()) static_cast<void>(storage.store_usage(waiting));
  }
  return open_ledger_file(path ? path->text : ledger_path(config), access);
}

LiveUsage live_usage_of(const Config& config) {
  const NodeState state = JournalFiles(config).load().value_or(NodeState{});
  const Moment now = this_moment();
  if (state.boot_id != now.boot_id) return {};
  UsageBatch batch{.node = ledger_name_of(config, state.meter)};
  std::vector<UsageRow> held_rows;
  for (const OpenRow& row : state.meter.open) {
    std::vector<UsageRow>& rows = row.is_closed ? held_rows : batch.rows;
    rows.push_back(static_cast<const UsageRow&>(row));
  }
  for (const NodeJob& job : state.jobs) {
    if (!job.handle.has_lost_its_process()) batch.stays.push_back(job.stay_for_ledger());
  }
  return {.batches = {std::move(batch)}, .now = now.wall, .held_rows = std::move(held_rows)};
}

AgentReport live_report_of(const Config& config) {
  LocalStorage storage(config);
  NodeState state = JournalFiles(config).load().value_or(NodeState{});
  NodeReport report{.node = ledger_name_of(config, state.meter), .activity = storage.activity()};
  const Moment now = this_moment();
  report.uptime = now.uptime;
  report.simulated = report.activity.simulated;
  if (report.activity.boot_id != now.boot_id) report.activity = {};
  if (state.boot_id == now.boot_id) report.jobs = std::move(state.jobs);
  std::erase_if(report.jobs, [](const NodeJob& job) { return job.handle.has_lost_its_process(); });
  return agent_report(report);
}

}  // namespace joulepod
