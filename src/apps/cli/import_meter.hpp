#pragma once

#include "apps/cli/command.hpp"
#include "apps/config/accounting.hpp"
#include "apps/server/client.hpp"

namespace joulepod {

/// The flags of `import --meter`.
struct MeterArguments {
  OptionalSetting meter, group, nodes, query, step;
  MeterFileSettings file;
  ClientSettings client;
  bool remove = false;

  void declare(const Command& command);
  /// Fails on flags that do not go together, or with these sources.
  [[nodiscard]] Result<void> check(const std::vector<std::string>& sources) const;
  /// A group's nodes are those of the flag, or else of the server's group, or else of its last
  /// import.
  [[nodiscard]] Result<SiteMeter> site_meter(const Config& config, LedgerStore& ledger) const;
  /// From a file.
  [[nodiscard]] Result<MeterReadings> read(const std::string& path, const TimeHints& time,
                                           Warnings& warnings) const;
  /// From Prometheus.
  [[nodiscard]] Result<MeterReadings> fetch(const std::string& url, Period period,
                                            Warnings& warnings) const;
};

inline bool is_prometheus_url(const std::string& source) {
  return source.starts_with("http://") || source.starts_with("https://");
}

}  // namespace joulepod
