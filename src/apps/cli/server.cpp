#include "apps/server/server.hpp"

#include "apps/cli/command.hpp"
#include "apps/cli/server_init.hpp"
#include "apps/server/backup.hpp"
#include "base/formats/sheet.hpp"
#include "base/formats/timestamp.hpp"
#include "base/os/clock.hpp"
#include "base/os/signals.hpp"
#include "base/os/users.hpp"

#include <malloc.h>
#include <sys/stat.h>

namespace joulepod {
namespace {

struct ServerArguments {
  NodeSettings node;
  OptionalSetting listen, folder, name, role, expires;

  [[nodiscard]] Result<Config> config() const {
    // Keep the server's files private, even in a folder that others can enter.
    ::umask(0077);
    Config loaded = TRY(load_config(node, server_sections));
    if (node.state_dir) loaded.server.state_dir = node.state_dir->text;
    TRY(update(listen, parse_listen_address, loaded.server.listen));
    return loaded;
  }

  [[nodiscard]] Result<std::unique_ptr<Store>> existing_store() const {
    const std::string state = TRY(config()).server.state_dir;
    if (file_exists(store_file_in(state))) return Store::open(state);
    return bad_input(
        "no server's state can be read in {}; check --state-dir, or run this as the "
        "server's user",
        printable(state));
  }
};

Result<Output> serve(const ServerArguments& arguments, Context& context) {
  const Signals signals{SIGTERM, SIGINT};
  // With a heap for each thread, what one has freed is of no use to the others.
  ::mallopt(M_ARENA_MAX, 2);
  const auto server =
      TRY(Server::start(TRY(ClusterService::open(TRY(arguments.config()), /*simulated=*/false))));
  if (context.json) TRY(write_all(STDOUT_FILENO, compact({{"url", server->url()}}) + '\n'));
  fmt::print(stderr, "the server is running at {}; joulepod login opens its console\n",
             server->url());
  static_cast<void>(signals.next());
  return Output{};
}

Result<Output> back_up(const ServerArguments& arguments, Context& context) {
  TRY(back_up_server(TRY(arguments.config()).server.state_dir, arguments.folder->text));
  return Output{context.json ? "{}\n" : "The backup is whole.\n"};
}

Result<Output> restore(const ServerArguments& arguments, Context& context) {
  const Restored restored = TRY(restore_server(TRY(arguments.config()).server.state_dir,
                                               arguments.folder->text, asking_user().name));
  context.warnings = restored.warnings;
  const ImportCounts& kept = restored.kept;
  if (context.json)
    return Output{to_text(Json{{"kept", to_record(kept)}, {"warnings", restored.warnings}})};
  std::string text = "The restore is done. Agents send again whatever the ledger lacks.\n";
  if (kept.metered_rows_added + kept.jobs_added + kept.readings_added > 0) {
    text +=
        wrapped(fmt::format("It keeps {} metered rows, {} imported jobs and {} readings that only "
                            "the replaced one had.",
                            kept.metered_rows_added, kept.jobs_added, kept.readings_added));
  }
  if (restored.with_records)
    text +=
        "Groups, profiles, tokens and power limits are as in the backup; check joulepod budget.\n";
  return Output{text};
}

Result<Instant> parse_expiry(std::string_view text, Warnings& warnings) {
  const Instant now = wall_clock();
  const Instant expires = TRY(parse_time(text, now, warnings));
  if (expires > now) return expires;
  return bad_input("{} is not in the future; give a later time, or a span such as 90d",
                   quote(text));
}

Json expiry_json(const std::optional<Instant>& expires) {
  return expires ? Json(format_rfc3339(*expires)) : Json();
}

std::string expiry_cell(const Token& token, Instant now) {
  if (!token.expires) return "never";
  return format_time(*token.expires) + (token.has_expired(now) ? ", expired" : "");
}

Result<Output> create_token(const ServerArguments& arguments, Context& context) {
  const std::string name = TRY(arguments.name->read(parse_plain_name));
  const Role role = TRY(arguments.role->read(one_of(role_names)));
  const Parser<Instant> time = [&](std::string_view text) {
    return parse_expiry(text, context.warnings);
  };
  std::optional<Instant> expires;
  TRY(update(arguments.expires, time, expires));
  const std::string token = TRY(TRY(Store::open(TRY(arguments.config()).server.state_dir))
                                    ->create_token(name, role, asking_user().name, expires));
  if (!context.json) return Output{token + '\n'};
  return Output{to_text(Json{{"id", TokenKeys(token).id},
                             {"token", token},
                             {"role", to_record(role)},
                             {"expires", expiry_json(expires)}})};
}

Result<Output> list_tokens(const ServerArguments& arguments, Context& context) {
  Sheet sheet{{"Id", "Name", "Role", "Made (UTC)", "Expires (UTC)"}, "lllll"};
  Json list = Json::array();
  const Instant now = wall_clock();
  for (const Token& token : TRY(TRY(arguments.existing_store())->tokens())) {
    sheet.rows.push_back({token.id, token.name, std::string(name_in(role_names, token.role)),
                          format_time(token.created), expiry_cell(token, now)});
    list.push_back({{"id", token.id},
                    {"name", token.name},
                    {"role", to_record(token.role)},
                    {"created", format_rfc3339(token.created)},
                    {"expires", expiry_json(token.expires)},
                    {"expired", token.has_expired(now)}});
  }
  return Output{context.json ? to_text(Json{{"tokens", list}}) : to_text(sheet)};
}

Result<Output> revoke_token(const ServerArguments& arguments, Context& context) {
  const int count =
      TRY(TRY(arguments.existing_store())->revoke_tokens(arguments.name->text, asking_user().name));
  if (count == 0)
    return bad_input("there is no token {}; see joulepod server token list",
                     quote(arguments.name->text));
  return Output{context.json ? to_text(Json{{"revoked", count}})
                             : fmt::format("Revoked {}.\n", count)};
}

}  // namespace

void add_server(const Command& root) {
  const auto arguments = std::make_shared<ServerArguments>();
  const auto add = [&](const Command& parent, const char* name, const char* help, auto run) {
    const Command command = parent.subcommand(name, help);
    command.option("--config", "FILE", node_keys[0].help, arguments->node.config);
    command.option("--state-dir", "DIR", "/var/lib/joulepod-server by default",
                   arguments->node.state_dir);
    command.action([arguments, run](Context& context) { return run(*arguments, context); });
    return command;
  };
  const Command server =
      add(root, "server", "Hold the cluster's groups and ledger, and serve the console", serve);
  server.option("--listen", "HOST:PORT", "127.0.0.1:9584 by default; anywhere else needs TLS",
                arguments->listen);
  add_server_init(server);
  add(server, "backup", "Copy the ledger and the server's records, while it runs", back_up)
      .argument("FOLDER", "A new folder", arguments->folder);
  add(server, "restore", "Put a backup's ledger in place, while it runs", restore)
      .argument("FOLDER", "The backup", arguments->folder);

  const Command token =
      server.subcommand("token", "Tokens, for automation and for sites without MUNGE");
  const Command create = add(token, "create", "Print a new token", create_token);
  create.argument("NAME", "Whom it stands for: a user, a program, or for an agent its node",
                  arguments->name);
  create.option("--role", "ROLE",
                "administrator, viewer, user, agent, or budget for power limits alone",
                arguments->role,
                /*required=*/true);
  create.option("--expires", "TIME",
                "When it stops working: 2027-07-07T14:00Z, or 90d from now; never by default",
                arguments->expires);
  add(token, "list", "The tokens, with their roles and when they expire", list_tokens);
  add(token, "revoke", "End a token, and its sessions", revoke_token)
      .argument("TOKEN", "Its id or its name", arguments->name);
}

}  // namespace joulepod
