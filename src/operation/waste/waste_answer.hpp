#pragma once

#include "operation/ledger/ledger_answers.hpp"
#include "operation/waste/live_jobs.hpp"

namespace joulepod {

inline constexpr std::array<SettingKey<QuerySettings>, 3> waste_keys{{
    {"by", &QuerySettings::by, "NAME",
     "Rank only by job, user or account; CSV is by job unless this says otherwise"},
    {"sort", &QuerySettings::sort, "FIGURE", "gpu-hours (default), energy, carbon or cost"},
    {"limit", &QuerySettings::limit, "N", "At most this many in each ranking"},
}};

/// The waste that the question asks for, in each of these formats. `reports` is called only if it
/// asks for right now.
Result<void> answer_waste(LedgerStore& ledger, const LedgerQuestion& question,
                          const std::function<AgentReports()>& reports, Warnings& warnings,
                          std::span<const ReportOutlet> outlets);

}  // namespace joulepod
