#pragma once

#include "operation/node/config.hpp"

namespace joulepod {

/// Repairs drift, closes dead jobs, samples the meter and serves users, until SIGTERM or SIGINT.
/// SIGHUP reads the config again.
Result<void> run_agent(const NodeSettings& settings, const std::optional<ListenAddress>& listen);

}  // namespace joulepod
