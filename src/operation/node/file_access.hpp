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

/// The changes that keep users from reading about each other's jobs. Empty if none is needed.
std::vector<AccessChange> files_to_close(const NodeConfig& config);
/// The changes that let everyone read the files again.
std::vector<AccessChange> files_to_open(const NodeConfig& config);

/// Makes every change that it can, and fails if there is one that it cannot.
Result<void> change_access(const std::vector<AccessChange>& changes);

}  // namespace joulepod
