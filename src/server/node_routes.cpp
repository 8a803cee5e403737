#include "server/routes.hpp"
#include "views/node_views.hpp"

namespace joulepod {
namespace {

Json seen_node_json(const SeenNode& node) {
  const std::optional<ProfileRequest> wanted = node.place->strongest();
  std::set<std::string> in_force;
  std::optional<Power> baselines;
  for (int i = 0; i < node.gpus(); ++i) {
    const GpuStatus& gpu = node.report->gpus[i];
    if (node.reporting() && !gpu.method.empty()) in_force.insert(gpu.profile);
    if (gpu.baseline.limit) baselines = baselines.value_or(Power{}) + *gpu.baseline.limit;
  }
  // Key by key, as a list of pairs takes three times as long, and there may be thousands of nodes.
  Json json = Json::object();
  json.get_ref<Json::object_t&>().reserve(18);
  json["name"] = node.name;
  json["state"] = to_record(node.health);
  json["last_seen"] = node.last_seen ? Json(format_rfc3339(*node.last_seen)) : Json();
  json["message"] = node.message;
  json["rack"] = or_null(node.place->rack);
  json["groups"] = node.place->groups;
  json["profile"] = wanted ? Json(wanted->profile) : Json();
  json["origin"] = wanted ? Json(wanted->origin) : Json();
  json["locked"] = wanted && wanted->locked;
  json["profiles_in_force"] = in_force;
  json["gpu_model"] = node.gpus() > 0 ? Json(node.report->gpus.front().identity.name) : Json();
  json["gpus"] = node.report ? Json(node.gpus()) : Json();
  json["busy_gpus"] = node.reporting() ? Json(node.busy_gpus()) : Json();
  json["gpu_power_w"] = or_null(node.gpu_power(), units::W);
  json["gpu_power_limit_w"] = or_null(baselines, units::W);
  json["it_power_w"] = or_null(node.it_power(), units::W);
  return json;
}

}  // namespace

Answer get_nodes(const Call& call) {
  Json json{{"nodes", Json::array()}};
  for (const SeenNode& node : call.service.fleet.nodes())
    json["nodes"].push_back(seen_node_json(node));
  return json_response(json);
}

Answer get_node(const Call& call) {
  const auto node = call.service.fleet.node(call.name);
  if (!node) return not_found("there is no node {}", quote(call.name));
  Json json = seen_node_json(*node);
  const Json detail = node_json(node->report ? *node->report : NodeReport{});
  json["gpu_status"] = detail["gpus"];
  json["jobs"] = detail["jobs"];
  return json_response(json);
}

}  // namespace joulepod
