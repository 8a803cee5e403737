#pragma once

#include <string>

#include "apps/cli/command.hpp"
#include "apps/config/accounting.hpp"
#include "operation/ledger/ledger_answers.hpp"

namespace joulepod {

/// The receipt so far of a run on this node. `config.state_dir` must be the one that has the run.
Result<std::string> receipt_of_run(const std::string& id, const Config& config,
                                   const SiteSettings& site, Format format, Warnings& warnings);

}  // namespace joulepod
