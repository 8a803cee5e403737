#include "apps/cli/server_init.hpp"

#include <grp.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "apps/cli/server_keys.hpp"
#include "apps/config/config.hpp"
#include "base/core/limits.hpp"
#include "base/formats/json.hpp"
#include "base/os/certificate.hpp"
#include "base/os/folder.hpp"
#include "base/os/http_client.hpp"
#include "base/os/users.hpp"
#include "operation/wire/credentials.hpp"

namespace joulepod {
namespace {

/// Every node holds the certificate, so its end would silence them all at once.
constexpr int certificate_days = 3650;
constexpr const char* own_certificate = "server.pem";
constexpr const char* own_key = "server.key";

struct InitArguments {
  OptionalSetting config, url;
  bool observe = false;
};

/// What the server's host is to have. Nothing is written until all of it is known.
struct ServerSetup {
  std::string config_path;
  /// With the added keys.
  ServerConfig server;
  ServerKeys added;
  User user;
  /// That of the URL.
  std::string host;
  bool makes_certificate = false;
};

std::string with_brackets(const std::string& host) {
  return contains(host, ":") ? '[' + host + ']' : host;
}

/// The host and port. The host goes into a certificate and into TOML, so it must be plain.
Result<ListenAddress> parse_server_url(std::string_view url) {
  constexpr std::string_view scheme = "https://";
  if (url.starts_with(scheme)) {
    std::string rest(url.substr(scheme.size()));
    const bool is_plain = std::ranges::all_of(rest, [](char c) {
      return is_letter(c) || is_digit(c) || contains(".-_:[]", std::string_view(&c, 1));
    });
    if (!contains(rest, ":") || rest.ends_with(']')) rest += ":443";
    auto address = parse_listen_address(rest);
    if (is_plain && !rest.starts_with(':') && address && address->port > 0 &&
        (rest.starts_with('[') || !contains(address->host, ":"))) {
      return address;
    }
  }
  return bad_input("{} is not https://HOST:PORT; write https://head.example.org:9584", quote(url));
}

/// Sets `url` and `listen`, where the config has none.
Result<void> plan_addresses(const OptionalSetting& flag, const TomlTable& table,
                            ServerSetup& setup) {
  ServerConfig& server = setup.server;
  std::optional<std::string> asked;
  TRY(update(flag, parse_safe_url, asked));
  if (asked && server.url && asked != server.url) {
    return bad_input("{}: url is {} already; change it there, or leave out --url",
                     table.where("url"), quote(*server.url));
  }
  const std::string place = server.url ? table.where("url") : "--url";
  if (!server.url) {
    if (!asked && is_loopback_host(short_host_name()))
      return bad_input("this host has no name that nodes could reach it by; give --url");
    server.url =
        asked.value_or(fmt::format("https://{}:{}", short_host_name(), server.listen.port));
    setup.added.emplace_back("url", *server.url);
  }
  const ListenAddress address = TRY(located(place, parse_server_url(*server.url)));
  setup.host = address.host;
  const bool is_local = is_loopback_host(address.host);

  if (table.has("listen")) {
    if (is_local || !is_loopback_host(server.listen.host)) return {};
    return bad_input("{}: no node can reach a server that listens on loopback; remove listen",
                     table.where("listen"));
  }
  if (address.port < 1024) {
    return bad_input("{}: only root may listen on port {}; end the URL with :9584", place,
                     address.port);
  }
  const std::string any = contains(address.host, ":") ? "::" : "0.0.0.0";
  setup.added.emplace_back(
      "listen", fmt::format("{}:{}", with_brackets(is_local ? address.host : any), address.port));
  return {};
}

/// A certificate is made only where there is neither one nor a key, and no other is expected.
Result<void> plan_certificate(const TomlTable& table, ServerSetup& setup) {
  ServerConfig& server = setup.server;
  const std::string usual_certificate = path_beside(setup.config_path, own_certificate);
  const std::string usual_key = path_beside(setup.config_path, own_key);
  if (!server.tls_certificate) {
    server.tls_certificate = usual_certificate;
    server.tls_key = usual_key;
    setup.added.emplace_back("tls_certificate", own_certificate);
    setup.added.emplace_back("tls_key", own_key);
  }
  const std::string& certificate = *server.tls_certificate;
  const std::string& key = *server.tls_key;
  const auto is_taken = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
  };
  setup.makes_certificate = certificate == usual_certificate && key == usual_key &&
                            !is_taken(certificate) && !is_taken(key);
  if (setup.makes_certificate && server.ca_file && server.ca_file != certificate) {
    return bad_input(
        "{}: the config trusts an authority, but the server has no certificate from it; name one "
        "with tls_certificate and tls_key, or remove this line to have one made",
        table.where(table.has("ca_file") ? "ca_file" : "ca_certificate"));
  }
  for (const std::string& file : {certificate, key}) {
    if (setup.makes_certificate || file_exists(file)) continue;
    return bad_input(
        "there is no {}; put it back, or to have a new pair made, remove the other file and the "
        "config's tls_certificate and tls_key",
        printable(file));
  }

  // A certificate that the system's authorities do not vouch for is trusted as itself.
  if (!server.ca_file && (setup.makes_certificate ||
                          TRY(certificate_fault(certificate, std::nullopt, std::nullopt)))) {
    server.ca_file = certificate;
    const auto named = table.get("tls_certificate", parse_text);
    setup.added.emplace_back("ca_file", named.value_or(own_certificate));
  }
  if (setup.makes_certificate) return {};
  if (const auto fault = TRY(certificate_fault(certificate, server.ca_file, setup.host))) {
    return bad_input(
        "{}: nodes would refuse it for {} ({}); correct the URL, replace it, or remove it and its "
        "key to have a new pair made",
        printable(certificate), setup.host, *fault);
  }
  return {};
}

Result<ServerSetup> plan_server(const std::string& config_path, const OptionalSetting& url) {
  ConfigFile file(file_exists(config_path) ? config_path : "");
  ServerSetup setup{.config_path = config_path, .server = read_server_config(file)};
  TRY(file.finish());
  const Result<uid_t> uid = server_uid(setup.server);
  if (!uid) {
    return bad_input(
        "there is no user {}; install joulepod-server, or set [server] user to whom it runs as",
        quote(setup.server.user));
  }
  setup.user = user_with(*uid);
  const TomlTable table = file.table(Section::server);
  TRY(plan_addresses(url, table, setup));
  TRY(plan_certificate(table, setup));
  return setup;
}

Result<void> write_certificate(const ServerSetup& setup) {
  std::vector<std::string> hosts{setup.host};
  for (const char* local : {"localhost", "127.0.0.1"}) {
    if (setup.host != local) hosts.emplace_back(local);
  }
  const CertificateAndKey made = TRY(make_self_signed(hosts, certificate_days));
  const Folder folder = TRY(Folder::open(std::filesystem::path(setup.config_path).parent_path(),
                                         Folder::Missing::create));
  TRY(folder.replace(own_key, made.key, {.durable = true, .mode = 0600, .owner = setup.user.uid}));
  return folder.replace(own_certificate, made.certificate, {.durable = true});
}

Result<void> write_server_setup(const ServerSetup& setup) {
  if (!setup.makes_certificate && setup.added.empty()) return {};
  const std::string& path = setup.config_path;
  if (::geteuid() != 0 && (::geteuid() != setup.user.uid ||
                           !can_write_folder(std::filesystem::path(path).parent_path()))) {
    return failure("this changes {} and the files beside it; run it with sudo", printable(path));
  }
  TextFile config{.name = path};
  if (file_exists(path)) config = TRY(read_utf8_file(path, limits::settings_file_bytes));
  if (!setup.added.empty()) config.text = TRY(with_server_keys(config, setup.added));
  if (setup.makes_certificate) TRY(write_certificate(setup));
  if (setup.added.empty()) return {};
  return replace_config(path, config.text);
}

bool mode_lets_read(const struct stat& file, const User& user) {
  if (user.uid == 0 || file.st_uid == user.uid || (file.st_mode & S_IROTH) != 0) return true;
  std::vector<gid_t> groups(4096);
  int count = static_cast<int>(groups.size());
  if (::getgrouplist(user.name.c_str(), user.gid, groups.data(), &count) < 0) return false;
  return (file.st_mode & S_IRGRP) != 0 &&
         std::count(groups.begin(), groups.begin() + count, file.st_gid) > 0;
}

/// A site's own files are not changed, and an access list may allow what a mode does not.
void warn_of_modes(const ServerSetup& setup, Warnings& warnings) {
  const std::string& key = *setup.server.tls_key;
  for (const std::string& path : {setup.config_path, *setup.server.tls_certificate, key}) {
    struct stat file {};
    if (::stat(path.c_str(), &file) != 0) continue;
    if (!mode_lets_read(file, setup.user)) {
      warnings.push_back(
          fmt::format("the server runs as {}, who cannot read {}; change its owner or its group",
                      setup.user.name, printable(path)));
    } else if (path == key && (file.st_mode & S_IROTH) != 0) {
      warnings.push_back(fmt::format("every user can read {}; give it to {}, with mode 0600",
                                     printable(path), setup.user.name));
    }
  }
}

Result<std::string> config_for_nodes(const ServerSetup& setup, bool observe) {
  const ServerConfig& server = setup.server;
  std::string text = "# For /etc/joulepod/config.toml on every other host. It holds no secret.\n";
  if (observe) text += "[node]\nobserve = true\n\n";
  text += fmt::format("[server]\nurl = \"{}\"\n", *server.url);
  if (server.munge) {
    text += fmt::format("user = \"{}\"   # the server's uid; no such user is needed here\n",
                        setup.user.uid);
    if (server.munge_socket) text += "munge_socket = " + compact(Json(*server.munge_socket)) + '\n';
  } else {
    text +=
        "token_file = \"agent.token\"   # from joulepod server token create NODE --role agent\n";
  }
  if (!server.ca_file) return text;
  const TextFile trusted = TRY(read_utf8_file(*server.ca_file, limits::settings_file_bytes));
  return text + "ca_certificate = '''\n" + certificates_in(trusted.text) + "'''\n";
}

std::string describe_server_setup(const ServerSetup& setup, const std::string& fingerprint) {
  std::string text = fmt::format("{} {} and its key. Its SHA-256 fingerprint is\n  {}\n",
                                 setup.makes_certificate ? "Made" : "Kept",
                                 printable(*setup.server.tls_certificate), fingerprint);
  for (const auto& [key, value] : setup.added)
    text += printable(fmt::format("Added {} = \"{}\" to {}", key, value, setup.config_path)) + '\n';
  if (!setup.makes_certificate && setup.added.empty()) return text + "Nothing was changed.\n";
  return text + "Now start or restart joulepod-server, and give the nodes their config.\n";
}

Result<Output> init_server(const InitArguments& arguments, Context& context) {
  const std::string path =
      std::filesystem::absolute(arguments.config ? arguments.config->text : paths::config);
  const ServerSetup setup = TRY(plan_server(path, arguments.url));
  TRY(write_server_setup(setup));
  warn_of_modes(setup, context.warnings);
  const std::string nodes = TRY(config_for_nodes(setup, arguments.observe));
  const std::string fingerprint = TRY(certificate_fingerprint(*setup.server.tls_certificate));
  if (!context.json) {
    fmt::print(stderr, "{}", describe_server_setup(setup, fingerprint));
    return Output{nodes};
  }
  Json added = Json::object();
  for (const auto& [key, value] : setup.added) added[key] = value;
  return Output{to_text(Json{{"node_config", nodes},
                             {"url", *setup.server.url},
                             {"certificate", *setup.server.tls_certificate},
                             {"certificate_made", setup.makes_certificate},
                             {"fingerprint", fingerprint},
                             {"added", added},
                             {"warnings", context.warnings}})};
}

}  // namespace

void add_server_init(const Command& server) {
  const auto arguments = std::make_shared<InitArguments>();
  const Command init =
      server.subcommand("init", "Make the server's certificate, and print the nodes' config");
  init.option("--url", "URL", "How nodes reach it; https://HOSTNAME:9584 by default",
              arguments->url);
  init.flag("--observe", "The nodes only meter, and write to no GPU", arguments->observe);
  init.option("--config", "FILE", node_keys[0].help, arguments->config);
  init.action([arguments](Context& context) { return init_server(*arguments, context); });
}

}  // namespace joulepod
