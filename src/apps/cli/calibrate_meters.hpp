#pragma once

#include <optional>

#include "apps/cli/command.hpp"
#include "apps/config/config.hpp"
#include "inputs/site/meter_file.hpp"
#include "operation/ledger/query_settings.hpp"
#include "planning/calibrate/calibrate.hpp"

namespace joulepod {

/// The flags of `calibrate` that name a site's meters, and the site.
struct CalibrationMeters {
  bool in_ledger = false;
  OptionalSetting facility_file, it_file, facility_columns, it_columns;
  MeterFileSettings format;
  SiteSettings site;

  void declare(const Command& command);
  [[nodiscard]] bool are_asked_for() const { return in_ledger || facility_file || it_file; }
  /// Empty if no meter is asked for.
  Result<std::optional<MeteredSite>> read(const NodeSettings& node, const QuerySettings& period,
                                          const OptionalSetting& ledger, Context& context) const;
};

}  // namespace joulepod
