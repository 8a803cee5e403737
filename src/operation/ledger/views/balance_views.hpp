#pragma once

#include "base/formats/sheet.hpp"
#include "operation/ledger/report.hpp"

namespace joulepod {

/// The site's balance, with the groups' in it. Null if no meter has a reading in the period.
Json meter_json(const Report& report);
/// A row for each window of the site and of each group.
std::string balance_csv(const Report& report);
/// Each has no rows if there is no such meter.
Sheet site_balance_sheet(const Report& report);
Sheet group_balance_sheet(const Report& report);
/// The findings, and what limits the balance.
std::vector<std::string> balance_notes(const Report& report);

}  // namespace joulepod
