#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/formats/json.hpp"
#include "operation/savings/savings.hpp"

namespace joulepod {

/// What a reader must know before relying on these sums.
std::vector<std::string> savings_notes(const SavingsReport& report);
/// Of the IT energy that was saved.
Evidence savings_evidence(const SavingSums& sums);

/// Without `only`, they are by lever, by account and by profile.
std::string savings_text(const SavingsReport& report, std::optional<SavingsGrouping> only);
std::string savings_html(const SavingsReport& report, std::optional<SavingsGrouping> only,
                         const Warnings& warnings);

Json savings_json(const SavingsReport& report, SavingsGrouping by, const Warnings& warnings);
/// It has no row for the total, so that a column's sum is the total.
std::string savings_csv(const SavingsReport& report, SavingsGrouping by);

}  // namespace joulepod
