#pragma once

#include "base/formats/sheet.hpp"
#include "operation/ledger/report.hpp"

namespace joulepod {

/// A list, with one entry for each charge and month.
Json demand_json(const Report& report);
/// It has no rows if there is no charge.
Sheet demand_sheet(const Report& report);
std::vector<std::string> demand_notes(const Report& report);

}  // namespace joulepod
