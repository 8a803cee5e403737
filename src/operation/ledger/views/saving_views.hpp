#pragma once

#include <string>
#include <vector>

#include "base/formats/json.hpp"
#include "operation/ledger/receipt.hpp"
#include "operation/ledger/saving_sums.hpp"

namespace joulepod {

/// "41 kWh" or "-2 kWh"
std::string format_signed(Energy energy);
std::string format_signed(std::optional<Mass> mass);
/// "4.2% (3.6 to 4.8)"
std::string format_interval(const ShareInterval& share);
/// "41 kWh (35 kWh to 47 kWh)"
std::string format_interval(const Uncertain<Energy>& energy);

/// KEY, KEY_low and KEY_high.
Json interval_json(const std::string& key, const std::optional<ShareInterval>& share);

/// Its figures are null where the job claims nothing.
Json job_saving_json(const JobSaving& saving);
/// Whole sentences, which lead a receipt.
std::vector<std::string> job_saving_lines(const Receipt& receipt);

/// Its keys are also the columns of CSV.
Json saved_json(const SavedAmount& amount);
/// The whole, with "measured" and "modelled" inside it.
Json saving_sums_json(const SavingSums& sums);
/// "12 kWh is measured (10 kWh to 14 kWh), and 3 kWh is the model's"
std::string measured_and_modelled_words(const SavingSums& sums);

}  // namespace joulepod
