#pragma once

#include "operation/node/node_config.hpp"

// Which of a node's files show its jobs, and who may read them.

namespace joulepod {

struct AccessChange {
  std::string folder;
  /// "." for the folder itself.
  std::string name;
  mode_t mode = 0;
  uid_t owner = 0;
};

/// What it takes for no user to read of another's jobs. Empty if that is so already.
std::vector<AccessChange> files_to_close(const NodeConfig& config);
/// What it takes for everyone to read them again.
std::vector<AccessChange> files_to_open(const NodeConfig& config);

/// Makes every change that it can, and fails if there is one that it cannot.
Result<void> change_access(const std::vector<AccessChange>& changes);

}  // namespace joulepod
