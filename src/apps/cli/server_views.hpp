#pragma once

#include "base/formats/json.hpp"

// The server's answers, for a terminal.

namespace joulepod {

/// A change's nodes by their state, or a dry run's preview.
std::string change_progress_text(const Json& change);
std::string fleet_text(const Json& nodes);
std::string node_list_text(const Json& nodes);
std::string groups_text(const Json& groups);

}  // namespace joulepod
