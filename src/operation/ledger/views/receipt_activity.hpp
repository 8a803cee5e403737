#pragma once

#include "base/formats/json.hpp"
#include "operation/ledger/receipt.hpp"

// What a receipt says of how its GPU time was spent.

namespace joulepod {

/// Shares of GPU time and IT energy. All are null where no activity is known.
Json activity_json(const Receipt& receipt);
/// "working_share" and the rest, of that GPU time.
Json activity_shares_json(const ByActivity<Duration>& gpu_time);

/// "62.0% working, 38.0% empty"
std::string activity_words(const Receipt& receipt);
/// Empty if nothing was wasted.
std::string wasted_words(const Receipt& receipt);

/// One line for the job's user, where there is something to mend.
std::optional<std::string> advice_for(const Receipt& receipt);

}  // namespace joulepod
