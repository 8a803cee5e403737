#pragma once

#include "operation/ledger/receipt.hpp"

namespace joulepod {

/// "waste", "carbon_kg" or "idle-share:asc": a short name, or any key of a receipt's JSON that
/// has a number.
Result<JobOrder> parse_job_order(std::string_view text);

}  // namespace joulepod
