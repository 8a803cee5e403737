#pragma once

#include "apps/cli/ledger_arguments.hpp"
#include "operation/node/privacy.hpp"
#include "operation/node/user_query.hpp"

// `jobs`, `report` and a run's receipt for a user of a node whose jobs are private: the user's
// side, and the agent's.

namespace joulepod {

/// Whether the answer comes from the agent, and not from a ledger's file.
bool needs_agent(const Config& config, const LedgerArguments& arguments);

/// Fails if a flag may name a file, since the agent is root and reads none for a user.
Result<void> check_site_names_no_file(const SiteSettings& site);

/// An answer in each format.
Result<std::vector<std::string>> ask_for_own_jobs(const Config& config, QuerySubject subject,
                                                  const LedgerArguments& arguments,
                                                  std::span<const Format> formats,
                                                  Warnings& warnings);

/// `line` is the user's own text. `uid` is who the kernel says has sent it.
QueryReply answer_user_query(const NodeSettings& node, const std::string& line, uid_t uid);

}  // namespace joulepod
