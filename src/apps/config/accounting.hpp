#pragma once

#include "apps/config/config.hpp"
#include "inputs/site/site_settings.hpp"
#include "model/pod/cluster.hpp"
#include "operation/ledger/calendar.hpp"
#include "operation/ledger/factors.hpp"
#include "operation/ledger/import/importer.hpp"
#include "operation/ledger/receipt.hpp"
#include "operation/wire/report.hpp"

// From the config and flags to what the ledger's commands need.

namespace joulepod {

/// The cluster in [accounting], if there is one. Where only its system is named, it has
/// `nodes_if_unsized` nodes, or is empty without that.
Result<std::optional<Cluster>> cluster_in(const Config& config, const Catalog& catalog,
                                          std::optional<int> nodes_if_unsized = {});

/// The system that an entry of the config's hardware map names.
Result<SystemSpec> mapped_system(const Setting& entry, const Catalog& catalog);
/// Fails at the first entry that names no system.
Result<void> check_hardware_map(const HardwareMap& map, const Catalog& catalog);

/// The site of the flags, or else of the config, with its providers asked about `window`.
Result<Site> configured_site(const Config& config, SiteSettings flags, const LiveWindow& window,
                             Warnings& warnings);

/// The time zone of the flags, or else of their site file, or else of the config's [site].
Result<OptionalSetting> site_timezone(const Config& config, const SiteSettings& flags);
/// In that zone, or else in UTC.
Result<Calendar> site_calendar(const Config& config, const SiteSettings& flags,
                               LedgerStore& ledger);

/// `config` and `warnings` must outlive the result.
FactorSource factor_source(const Config& config, const SiteSettings& flags, Instant now,
                           Warnings& warnings);

/// `cluster` is a system's name, SYSTEM:NODES or a cluster file; the config's by default.
Result<ImportOptions> import_options(const Config& config, const OptionalSetting& cluster);

/// The node's ledger, or the one at `path`. Where it can, it first stores usage that is still
/// waiting in the node's journal.
Result<Ledger> open_ledger(const Config& config, const OptionalSetting& path,
                           LedgerStore::Access access);

/// The jobs that run on this node now, from its journal. Empty if that cannot be read.
LiveUsage live_usage_of(const Config& config);
/// The same with what their GPUs are doing, as an agent would report it. It lists no GPU.
AgentReport live_report_of(const Config& config);

}  // namespace joulepod
