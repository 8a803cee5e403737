#pragma once

#include "core/result.hpp"

namespace joulepod {

/// Copies the ledger and the server's records into a folder, while the server runs.
Result<void> back_up_server(const std::string& state_dir, const std::string& folder);
/// Puts the backup's ledger in place of the server's, which may be running; agents then send again
/// what came after. The other records are restored only where the state folder has none.
/// Returns whether the server's records were restored too.
Result<bool> restore_server(const std::string& state_dir, const std::string& folder,
                            const std::string& by);

}  // namespace joulepod
