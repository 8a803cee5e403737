#include "operation/wire/server_config.hpp"

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/formats/setting.hpp"
#include "base/os/http_client.hpp"
#include "operation/ledger/accounting_config.hpp"

namespace joulepod {
namespace {

/// Readers of PEM pass over all other lines, so the config itself serves as the file to trust.
void read_ca_certificate(const TomlTable& table, ServerConfig& server) {
  constexpr const char* key = "ca_certificate";
  if (!table.get(key, parse_text)) return;
  const auto config = read_utf8_file(table.file(), limits::settings_file_bytes);
  if (server.ca_file) {
    table.fail(key, "ca_certificate and ca_file both say whom to trust; remove one");
  } else if (!config || !contains(config->text, "\n-----BEGIN CERTIFICATE-----\n") ||
             !contains(config->text, "\n-----END CERTIFICATE-----\n")) {
    table.fail(key,
               "ca_certificate needs each line of the certificate on a line of its own, with no "
               "indent, as joulepod server init prints it");
  }
  server.ca_file = table.file();
}

}  // namespace

ServerConfig read_server_config(ConfigFile& file) {
  const TomlTable table = file.table(Section::server);
  ServerConfig server;
  server.url = table.get("url", parse_safe_url);
  table.update("user", parse_text, server.user);
  for (const auto& [key, path] : {std::pair{"ca_file", &server.ca_file},
                                  {"token_file", &server.token_file},
                                  {"munge_socket", &server.munge_socket},
                                  {"tls_certificate", &server.tls_certificate},
                                  {"tls_key", &server.tls_key}}) {
    *path = table.get(key, path_in(table));
  }
  read_ca_certificate(table, server);
  if (server.tls_certificate) table.require("tls_key");
  if (server.tls_key) table.require("tls_certificate");
  table.update("name", parse_text, server.name);
  table.update("listen", parse_listen_address, server.listen);
  table.update("state_dir", path_in(table), server.state_dir);
  table.update("munge", parse_bool, server.munge);
  server.administrators = table.list("administrators");
  server.viewers = table.list("viewers");
  table.update("report_interval", duration_in(0.1 * units::s, units::min), server.report_interval);
  table.update("admin_comment", parse_bool, server.admin_comment);
  server.retention = table.get("retention", parse_retention);
  return server;
}

}  // namespace joulepod
