#pragma once

#include "apps/cli/command.hpp"
#include "apps/server/client.hpp"

namespace joulepod {

/// The flags that make a `profile` command one for the server.
struct RemoteProfileArguments {
  ClientSettings client;
  OptionalSetting nodes, group, wait;

  [[nodiscard]] bool given() const { return nodes || group || client.server; }
};

Result<Output> remote_status(const ServerConfig& config, const RemoteProfileArguments& arguments,
                             const Context& context);
/// `change` holds the request's keys "profile", "locked" and "dry_run".
Result<Output> remote_change(const ServerConfig& config, const RemoteProfileArguments& arguments,
                             Json change, Context& context);

}  // namespace joulepod
