#pragma once

#include <span>
#include <string>

#include "base/formats/json.hpp"
#include "base/formats/metrics.hpp"
#include "operation/allowance/allowance_use.hpp"

namespace joulepod {

std::string allowance_text(const AllowanceReport& report);
Json allowance_json(const AllowanceReport& report, const Warnings& warnings);
/// Anyone may read the metrics, so they give shares and no amounts.
void add_allowance_metrics(std::span<const AllowanceUse> uses, Metrics& metrics);

}  // namespace joulepod
