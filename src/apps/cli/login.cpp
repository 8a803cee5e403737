#include "apps/cli/command.hpp"
#include "apps/config/config.hpp"
#include "apps/server/client.hpp"

namespace joulepod {

namespace {

struct LoginArguments {
  NodeSettings node;
  ClientSettings client;
};

}  // namespace

void add_login(const Command& root) {
  const auto arguments = std::make_shared<LoginArguments>();
  const Command command = root.subcommand("login", "Print a one-time link to the console");
  command.options(client_keys, arguments->client);
  command.options(node_keys, arguments->node);
  command.action([arguments](Context& context) -> Result<Output> {
    ServerClient client =
        TRY(ServerClient::connect(TRY(load_server_config(arguments->node)), arguments->client));
    Json login = TRY(client.ask("POST", "/api/v1/logins", Json::object()));
    const std::string link = printable(client.url() + login.at("path").get<std::string>());
    login["url"] = link;
    return Output{context.json ? to_text(login) : link + '\n'};
  });
}

}  // namespace joulepod
