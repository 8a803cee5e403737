#pragma once

#include <string>

#include "base/os/descriptor.hpp"
#include "operation/ledger/store.hpp"

// The server's state folder. A backup is laid out in the same way.

namespace joulepod {

inline std::string store_file_in(const std::string& folder) { return folder + "/server.sqlite"; }

/// Where an administrator leaves what the Fabric page checks. No request can name another place.
inline std::string fabric_folder_in(const std::string& folder) { return folder + "/fabric"; }

/// The server's files have every user's jobs, so only its user may enter a new folder for them.
Result<void> make_private_folder(const std::string& path);

/// A server holds this while it runs.
Result<Descriptor> lock_state_folder(const std::string& folder);

}  // namespace joulepod
