#pragma once

#include "operation/ledger/import/importer.hpp"

namespace joulepod {

/// Copies the ledger and the server's records into a folder, while the server runs.
Result<void> back_up_server(const std::string& state_dir, const std::string& folder);

struct Restored {
  /// The server's records were restored too.
  bool with_records = false;
  /// What only the replaced ledger had.
  ImportCounts kept;
  Warnings warnings;
};

/// Puts the backup's ledger in place of the server's, which may be running, and merges the replaced
/// one into it. The other records are restored only where the state folder has none.
Result<Restored> restore_server(const std::string& state_dir, const std::string& folder,
                                const std::string& by);

}  // namespace joulepod
