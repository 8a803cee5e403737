#pragma once

#include <optional>
#include <string>
#include <vector>

#include "inputs/site/meter_file.hpp"
#include "operation/ledger/site_meter.hpp"

namespace joulepod {

/// A table of the config's [accounting.meters]: a Prometheus query that the server asks again and
/// again.
struct PolledMeter {
  /// The table's, for messages.
  std::string name;
  /// A group with no nodes has those of the server's group of that name.
  SiteMeter meter;
  MeterQuery query;
  std::optional<std::string> token_file;
  MeterOptions options;
  Duration every = 5 * units::min;
};

/// Mistakes are reported by the file's `finish`.
std::vector<PolledMeter> read_polled_meters(const TomlTable& meters);

Result<std::string> parse_meter_group(std::string_view text);
/// In its shortest spelling, so that equal lists are equal text.
Result<std::string> parse_meter_nodes(std::string_view text);
Result<Duration> parse_meter_step(std::string_view text);

}  // namespace joulepod
