#pragma once

#include <span>

#include "apps/cli/ledger_arguments.hpp"
#include "operation/node/user_query.hpp"

// How `jobs`, `report` and `waste` get their answers.

namespace joulepod {

/// From the server, the agent or a ledger's file, whichever the arguments and the config call for.
/// Jobs come in only one format at a time.
Result<void> ask_ledger(const Config& config, QuerySubject subject,
                        const LedgerArguments& arguments, std::span<const ReportOutlet> outlets,
                        Context& context);

/// From the node's ledger, or the one that the arguments name.
Result<void> answer_from_file(const Config& config, QuerySubject subject,
                              const LedgerArguments& arguments,
                              std::span<const ReportOutlet> outlets, Context& context);

/// Prints the answer, and writes it as a page too if `html` names a file.
Result<Output> print_with_page(const Config& config, QuerySubject subject,
                               const LedgerArguments& arguments, Format format,
                               const OptionalSetting& html, Context& context);

}  // namespace joulepod
