#include "apps/cli/remote_profile.hpp"

#include <set>
#include "apps/cli/server_views.hpp"
#include "base/formats/host_list.hpp"
#include "base/os/clock.hpp"

namespace joulepod {

Result<Output> remote_status(const ServerConfig& config, const RemoteProfileArguments& arguments,
                             const Context& context) {
  ServerClient client = TRY(ServerClient::connect(config, arguments.client));
  std::vector<std::string> names;
  TRY(update(arguments.nodes, expand_hosts, names));
  std::set<std::string> named(names.begin(), names.end());
  const Json all = TRY(client.ask("GET", "/api/v1/nodes"));
  Json nodes = Json::array();
  for (const Json& node : all.at("nodes")) {
    const Json& groups = node.at("groups");
    if (arguments.nodes) {
      const std::string name = node.at("name");
      if (!named.contains(name)) continue;
      named.erase(name);
    }
    if (!arguments.group ||
        std::find(groups.begin(), groups.end(), arguments.group->text) != groups.end())
      nodes.push_back(node);
  }
  if (!named.empty())
    return bad_input("the server knows no node {}",
                     quote(compress_hosts({named.begin(), named.end()})));
  if (nodes.empty() && (arguments.nodes || arguments.group))
    return bad_input("the server knows no such node; see joulepod group list");
  return Output{context.json ? to_text(Json{{"nodes", nodes}}) : fleet_text(nodes)};
}

Result<Output> remote_change(const ServerConfig& config, const RemoteProfileArguments& arguments,
                             Json change, Context& context) {
  const Duration timeout = TRY(timeout_in(arguments.wait));
  if (arguments.nodes) change["nodes"] = arguments.nodes->text;
  if (arguments.group) change["group"] = arguments.group->text;
  ServerClient client = TRY(ServerClient::connect(config, arguments.client));
  Json progress = TRY(client.ask("POST", "/api/v1/changes", change));
  const auto any_is = [&](const char* state) {
    const Json& nodes = progress.at("nodes");
    return !progress.at("id").is_null() &&
           std::any_of(nodes.begin(), nodes.end(),
                       [&](const Json& node) { return node.at("state") == state; });
  };
  const Duration deadline = uptime() + timeout;
  while (any_is("pending") && uptime() < deadline) {
    pause_for(0.2 * units::s);
    progress = TRY(client.ask("GET", "/api/v1/changes/" + progress.at("id").dump()));
  }
  if (any_is("pending"))
    context.warnings.emplace_back(
        "not every node has confirmed it yet; see joulepod profile status");
  return Output{context.json ? to_text(progress) : change_progress_text(progress),
                any_is("failed") ? 1 : 0};
}

}  // namespace joulepod
