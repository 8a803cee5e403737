#pragma once

#include "operation/ledger/receipt.hpp"

namespace joulepod {

Json receipt_json(const Receipt& receipt);
std::string receipt_text(const Receipt& receipt);
std::optional<Duration> duration_of(const Receipt& receipt);
/// The one with the most GPU time; empty if that is not known.
std::optional<std::string> main_profile(const Receipt& receipt);

}  // namespace joulepod
