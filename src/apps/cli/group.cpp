#include "apps/cli/command.hpp"
#include "apps/cli/server_views.hpp"
#include "apps/config/config.hpp"
#include "apps/server/client.hpp"

namespace joulepod {
namespace {

struct GroupArguments {
  NodeSettings node;
  ClientSettings client;
  OptionalSetting name, nodes, kind;
  bool force = false;
};

/// Makes the change, if there is one, and then lists the groups.
Result<Output> run(const GroupArguments& arguments, const std::string& method, Context& context) {
  ServerClient client =
      TRY(ServerClient::connect(TRY(load_server_config(arguments.node)), arguments.client));
  const Json group{{"kind", arguments.kind ? Json(arguments.kind->text) : Json()},
                   {"nodes", arguments.nodes ? arguments.nodes->text : ""},
                   {"force", arguments.force}};
  if (arguments.name) {
    const Json changed =
        TRY(client.ask(method, "/api/v1/groups/" + url_escape(arguments.name->text),
                       method == "PUT" ? group : Json()));
    for (const std::string& warning : changed.value("warnings", Warnings{}))
      context.warnings.push_back(printable(warning));
  }
  const Json groups = TRY(client.ask("GET", "/api/v1/groups"));
  return Output{context.json ? to_text(groups) : groups_text(groups.at("groups"))};
}

}  // namespace

void add_group(const Command& root) {
  const auto arguments = std::make_shared<GroupArguments>();
  const Command group = root.subcommand("group", "The server's node groups");
  const auto add = [&](const char* name, const char* help, const std::string& method) {
    const Command command = group.subcommand(name, help);
    if (method != "GET") command.argument("NAME", "The group", arguments->name);
    command.options(client_keys, arguments->client);
    command.options(node_keys, arguments->node);
    command.action(
        [arguments, method](Context& context) { return run(*arguments, method, context); });
    return command;
  };
  add("list", "Each group with its profile", "GET");
  const Command set = add("set", "Make a group, or change its nodes", "PUT");
  set.option("--nodes", "LIST",
             "dgx[001-032]; without it, a partition follows Slurm's of that name",
             arguments->nodes);
  set.option("--kind", "KIND", "hosts (default), partition or rack", arguments->kind);
  set.flag("--force", "Also if caps could then not reach a limit on the group", arguments->force);
  add("remove", "Remove a group, and with it its profile", "DELETE");
}

}  // namespace joulepod
