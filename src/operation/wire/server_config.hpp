#pragma once

#include "base/core/paths.hpp"
#include "base/core/quantity.hpp"
#include "base/os/http_server.hpp"
#include "inputs/config_file.hpp"

namespace joulepod {

/// The config's [server].
struct ServerConfig {
  // How agents and commands reach it.
  std::optional<std::string> url;
  /// Whom it runs as.
  std::string user = "joulepod";
  std::optional<std::string> ca_file;
  std::optional<std::string> token_file;
  /// In place of the file. No key sets it.
  std::optional<std::string> token;
  /// For an agent under Kubernetes that has no token of joulepod's. No key of this section sets it.
  std::optional<std::string> service_account_token_file;
  std::optional<std::string> munge_socket;

  // The server's own settings.
  std::string name = "joulepod";
  ListenAddress listen{"127.0.0.1", 9584};
  std::string state_dir = paths::server_state;
  std::optional<std::string> tls_certificate;
  std::optional<std::string> tls_key;
  bool munge = true;
  std::vector<std::string> administrators;
  std::vector<std::string> viewers;
  Duration report_interval = 10 * units::s;
  /// A finished job's AdminComment in Slurm gets a line on what it used.
  bool admin_comment = false;
  /// How long the ledger keeps metered rows. For ever if it is empty.
  std::optional<Duration> retention;
};

ServerConfig read_server_config(ConfigFile& file);

}  // namespace joulepod
