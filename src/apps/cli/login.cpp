#include "apps/cli/command.hpp"
#include "apps/config/config.hpp"
#include "apps/server/client.hpp"

namespace joulepod {

void add_login(const Command& root) {
  const auto arguments = std::make_shared<std::pair<NodeSettings, ClientSettings>>();
  const Command command = root.subcommand("login", "Print a one-time link to the console");
  command.options(client_keys, arguments->second);
  command.options(node_keys, arguments->first);
  command.action([arguments](Context& context) -> Result<Output> {
    ServerClient client =
        TRY(ServerClient::connect(TRY(load_server_config(arguments->first)), arguments->second));
    Json login = TRY(client.ask("POST", "/api/v1/logins", Json::object()));
    const std::string link = printable(client.url() + login.at("path").get<std::string>());
    login["url"] = link;
    return Output{context.json ? to_text(login) : link + '\n'};
  });
}

}  // namespace joulepod
