#pragma once

#include <string>

#include "base/formats/json.hpp"
#include "operation/ledger/receipt.hpp"

// A receipt's energy and carbon for each step and each token.

namespace joulepod {

/// Every key is there, and is null where it is unknown.
Json progress_json(const Receipt& receipt);

/// A table after a blank line. Empty if the job reported no progress.
std::string progress_text(const Receipt& receipt);

/// "412 J/token", with cooling where that is known. Empty if the job reported no progress.
std::string energy_per_work_words(const Receipt& receipt);

}  // namespace joulepod
