#include "apps/cli/command.hpp"
#include "apps/cli/server_views.hpp"
#include "apps/config/config.hpp"
#include "apps/server/client.hpp"
#include "operation/budget/views/budget_views.hpp"

namespace joulepod {
namespace {

struct NodeArguments {
  NodeSettings node;
  ClientSettings client;
  OptionalSetting nodes, power;
  bool force = false;
};

Result<ServerClient> node_client(const NodeArguments& arguments) {
  return ServerClient::connect(TRY(load_server_config(arguments.node)), arguments.client);
}

Result<Output> node_list_output(Result<Json> answer, const Context& context) {
  const Json list = TRY(std::move(answer));
  return Output{context.json ? to_text(list) : node_list_text(list.at("nodes"))};
}

Result<Output> list_nodes(const NodeArguments& arguments, Context& context) {
  return node_list_output(TRY(node_client(arguments)).ask("GET", "/api/v1/nodes"), context);
}

Result<Output> forget_nodes(const NodeArguments& arguments, Context& context) {
  const Json body{{"nodes", arguments.nodes->text}};
  return node_list_output(TRY(node_client(arguments)).ask("POST", "/api/v1/nodes/forget", body),
                          context);
}

Result<Output> reserve_nodes(const NodeArguments& arguments, Context& context) {
  std::optional<Power> power;
  TRY(update(arguments.power, parse_power, power));
  const Json body{{"nodes", arguments.nodes->text},
                  {"power_w", or_null(power, units::W)},
                  {"force", arguments.force}};
  ServerClient client = TRY(node_client(arguments));
  Output output = TRY(node_list_output(client.ask("POST", "/api/v1/nodes/reserve", body), context));
  if (context.json) return output;
  // Show the budget too, since a reservation lowers the other nodes' caps.
  const Json budget = TRY(client.ask("GET", "/api/v1/budget"));
  output.text +=
      '\n' + budget_text(TRY(parse_record<BudgetStatus>("the server's answer", compact(budget))));
  return output;
}

}  // namespace

void add_node(const Command& root) {
  const auto arguments = std::make_shared<NodeArguments>();
  const Command node = root.subcommand("node", "The nodes that the server knows and counts");
  const auto add = [&](const char* name, const char* help, auto run) {
    const Command command = node.subcommand(name, help);
    command.options(client_keys, arguments->client);
    command.options(node_keys, arguments->node);
    command.action([arguments, run](Context& context) { return run(*arguments, context); });
    return command;
  };
  add("list", "Each node with its state, GPUs and power", list_nodes);
  add("forget", "Stop counting nodes that are gone, or that never were", forget_nodes)
      .argument("NODES", "dgx[001-004]", arguments->nodes);
  const Command reserve =
      add("reserve", "Count nodes under power limits until they first report", reserve_nodes);
  reserve.argument("NODES", "dgx[128-159]", arguments->nodes);
  reserve.option("--power", "POWER", "For each; the most that a known node can draw by default",
                 arguments->power);
  reserve.flag("--force", "Also if caps could then not reach a limit", arguments->force);
}

}  // namespace joulepod
