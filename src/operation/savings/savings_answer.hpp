#pragma once

#include <array>
#include <span>

#include "operation/ledger/ledger_answers.hpp"

namespace joulepod {

inline constexpr std::array<SettingKey<QuerySettings>, 2> savings_keys{{
    {"by", &QuerySettings::by, "NAME",
     "Only by lever, account, profile, user or partition; CSV is by lever unless this says "
     "otherwise"},
    {"limit", &QuerySettings::limit, "N",
     "At most this many of the jobs that were slowed most; 10 by default"},
}};

/// The savings that the question asks for, in each of these formats.
Result<void> answer_savings(LedgerStore& ledger, const LedgerQuestion& question, Warnings& warnings,
                            std::span<const ReportOutlet> outlets);

}  // namespace joulepod
