#pragma once

#include "apps/cli/command.hpp"

namespace joulepod {

void add_server_init(const Command& server);

}  // namespace joulepod
