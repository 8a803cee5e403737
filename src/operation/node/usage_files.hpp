#pragma once

#include "operation/ledger/usage.hpp"
#include "operation/node/node_config.hpp"

// Moves usage out of the journal even while the node's ledger cannot be written. Every hook reads
// and writes the whole journal, so it must stay small.

namespace joulepod {

/// In the state folder or the runtime folder.
inline constexpr const char* parked_usage_folder = "/parked-usage";

std::string ledger_path(const NodeConfig& config);

/// Stores the batch in the ledger. A damaged ledger is set aside for a new one. While the ledger
/// cannot be written, a large batch is parked in a file, and is stored later. What an
/// administrator should know of that is added to `remarks`.
Result<void> store_node_usage(const NodeConfig& config, const UsageBatch& batch, Warnings& remarks);

/// Call it under the journal's lock. Returns what it did, in words.
Result<std::string> set_ledger_aside(const NodeConfig& config);

}  // namespace joulepod
