#pragma once

#include "operation/ledger/receipt.hpp"

namespace joulepod {

/// A receipt's energy, carbon and saving in one line, with none of its user's text.
std::string receipt_line(const Receipt& receipt);
/// "joulepod_it_kwh=41.2 joulepod_kwh=49.4 joulepod_kg_co2e=unknown …"
std::string receipt_figures(const Receipt& receipt);

}  // namespace joulepod
