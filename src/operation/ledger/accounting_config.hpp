#pragma once

#include <map>

#include "base/core/fields.hpp"
#include "base/formats/setting.hpp"
#include "inputs/config_file.hpp"
#include "operation/ledger/polled_meter.hpp"

namespace joulepod {

/// The electricity that a site has contracts for, for market-based figures.
struct Contracts {
  double share = 0;
  Intensity intensity;
  /// Of the rest. The grid's own stands in where there is no residual mix.
  std::optional<Intensity> residual;
};

void fields(auto& field, Like<Contracts> auto& contracts) {
  field("share", contracts.share);
  field("kg_per_j", contracts.intensity);
  field("residual_kg_per_j", contracts.residual);
}

/// The systems of a mixed cluster, from [accounting.nodes] and [accounting.partitions]. Each value
/// is a name in the catalogue.
struct HardwareMap {
  /// Host lists are expanded.
  std::map<std::string, Setting> nodes;
  std::map<std::string, Setting> partitions;

  [[nodiscard]] bool empty() const { return nodes.empty() && partitions.empty(); }
  /// The node's entry, or else the partition's. With neither, the cluster's system holds.
  [[nodiscard]] OptionalSetting system_of(const std::string& node,
                                          const std::string& partition) const;
};

/// The config's [accounting] table, and what is known of its [site].
struct AccountingConfig {
  bool has_site = false;
  /// "dgx-h100:127" or a cluster file.
  std::optional<std::string> cluster;
  HardwareMap hardware;
  std::optional<Contracts> contracts;
  /// A GPU with its share of the rest of the system, in place of the catalogue's figure.
  std::optional<Mass> embodied_per_gpu;
  Duration lifetime = 5 * 365.25 * units::day;
  /// That of [site].
  OptionalSetting timezone;
  std::vector<PolledMeter> meters;
};

AccountingConfig read_accounting_config(ConfigFile& file);

/// The spacing of the values of [site]'s grid provider, or an hour. It takes a copy of the file, so
/// that a mistake in that section counts for nothing.
Duration grid_step_in(ConfigFile file);

/// How long a ledger keeps metered rows.
Result<Duration> parse_retention(std::string_view text);

}  // namespace joulepod
