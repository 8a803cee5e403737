#include "apps/server/node_warnings.hpp"
#include "apps/server/routes.hpp"
#include "apps/server/unknown_nodes.hpp"
#include "base/core/limits.hpp"
#include "base/formats/host_list.hpp"
#include "base/formats/human.hpp"
#include "operation/node/views/node_views.hpp"

namespace joulepod {
namespace {

Json seen_node_json(const SeenNode& node) {
  const std::optional<ProfileRequest> wanted = node.place->strongest();
  const std::optional<ProfileRequest>& own = node.place->policy.node;
  std::set<std::string> in_force;
  std::optional<Power> baselines;
  for (int i = 0; i < node.gpus(); ++i) {
    const ReportedGpu& gpu = node.report->gpus[i];
    if (node.reporting() && gpu.was_read()) in_force.insert(gpu.profile.text());
    if (gpu.baseline.limit) baselines = baselines.value_or(Power{}) + *gpu.baseline.limit;
  }
  // Key by key, as a list of pairs takes three times as long, and there may be thousands of nodes.
  Json json = Json::object();
  json.get_ref<Json::object_t&>().reserve(24);
  json["name"] = node.name;
  json["state"] = to_record(node.health);
  json["last_seen"] = node.last_seen ? Json(format_rfc3339(*node.last_seen)) : Json();
  json["message"] = node.message;
  json["rack"] = or_null(node.place->rack);
  json["groups"] = node.place->groups;
  json["profile"] = wanted ? Json(wanted->profile.text()) : Json();
  json["origin"] = wanted ? Json(describe(wanted->origin)) : Json();
  json["locked"] = wanted && wanted->locked;
  json["assignment"] =
      to_record(own ? std::optional(Assignment{own->profile, own->locked}) : std::nullopt);
  json["profiles_in_force"] = in_force;
  json["gpu_model"] = node.gpus() > 0 ? Json(node.report->gpus.front().identity.name) : Json();
  json["gpus"] = node.report ? Json(node.gpus()) : Json();
  json["busy_gpus"] = node.reporting() ? Json(node.busy_gpus()) : Json();
  json["gpu_power_w"] = or_null(node.gpu_power(), units::W);
  json["gpu_power_limit_w"] = or_null(baselines, units::W);
  json["it_power_w"] = or_null(node.it_power(), units::W);
  json["has_reported"] = node.known;
  json["reserved_w"] = node.known ? Json() : or_null(node.place->reserved, units::W);
  json["low_baseline"] = node.has_low_baseline();
  json["warnings"] = Json::array();
  for (const NodeWarning& warning : warnings_of(node)) json["warnings"].push_back(warning.detail);
  return json;
}

struct ForgetRequest {
  std::string nodes;
};

void fields(auto& field, Like<ForgetRequest> auto& request) { field("nodes", request.nodes); }

struct ReserveRequest {
  std::string nodes;
  /// For each node.
  std::optional<Power> power;
  /// Reserve even if caps could then not reach a limit.
  bool force = false;
};

void fields(auto& field, Like<ReserveRequest> auto& request) {
  field("nodes", request.nodes);
  field("power_w", request.power);
  field("force", request.force);
}

Result<std::vector<std::string>> node_names_in(const std::string& list) {
  std::vector<std::string> names = TRY(expand_hosts(list));
  if (names.empty()) return bad_input("name the nodes, such as dgx[001-004]");
  for (const std::string& name : names) TRY(parse_plain_name(name));
  return names;
}

/// Groups that follow a Slurm partition are left alone, since Slurm decides their nodes.
void drop_from_settings(const std::set<std::string>& names, ClusterSettings& settings) {
  const auto is_named = [&](const auto& entry) { return names.contains(entry.first); };
  std::erase_if(settings.nodes, is_named);
  std::erase_if(settings.reserved, is_named);
  for (auto& [name, group] : settings.groups) {
    if (group.follows_slurm) continue;
    std::vector<std::string> members = members_of(group);
    std::erase_if(members, [&](const std::string& member) { return names.contains(member); });
    group.nodes = compress_hosts(members);
  }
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
  for (const Alarm& alarm : call.service.budget_status().alarms) {
    const auto names = expand_hosts(alarm.nodes);
    if (names && std::ranges::count(*names, node->name) > 0)
      json["warnings"].push_back(alarm.message);
  }
  json["gpu_status"] = Json::array();
  json["jobs"] = Json::array();
  if (!node->report) return json_response(json);
  for (const ReportedGpu& gpu : node->report->gpus) json["gpu_status"].push_back(gpu_json(gpu));
  for (const ReportedJob& job : node->report->jobs) json["jobs"].push_back(node_job_json(job));
  return json_response(json);
}

Answer post_forget(const Call& call) {
  Fleet& fleet = call.service.fleet;
  const std::vector<std::string> names =
      TRY(node_names_in(TRY(call.strict_body<ForgetRequest>()).nodes));
  bool any_listed = false;
  std::vector<std::string> reporting;
  for (const std::string& name : names) {
    const std::optional<SeenNode> node = fleet.node(name);
    any_listed = any_listed || node;
    if (node && node->reporting()) reporting.push_back(name);
  }
  if (!any_listed)
    return bad_input("nothing is forgotten: {}",
                     describe_unknown_nodes(names, fleet.nodes()).value_or(""));
  if (!reporting.empty()) {
    return bad_input(
        "nothing is forgotten, since {} reported just now; once an agent has stopped, wait until "
        "joulepod node list shows its node as stale",
        compress_hosts(reporting));
  }
  TRY(call.service.change([&](ClusterSettings& settings) -> Result<AuditEntry> {
    drop_from_settings({names.begin(), names.end()}, settings);
    return AuditEntry{.who = call.caller.who(),
                      .action = AuditAction::forget_nodes,
                      .target = compress_hosts(names)};
  }));
  for (const std::string& name : names) fleet.forget(name);
  call.service.enforce_limits();
  return get_nodes(call);
}

Answer post_reserve(const Call& call) {
  const auto request = TRY(call.strict_body<ReserveRequest>());
  const std::vector<std::string> names = TRY(node_names_in(request.nodes));
  std::vector<std::string> known;
  std::ranges::copy_if(names, std::back_inserter(known), [&](const std::string& name) {
    return call.service.fleet.node(name).value_or(SeenNode{}).known;
  });
  if (!known.empty()) {
    return bad_input("nothing is reserved, since limits count {} already", compress_hosts(known));
  }
  const Power power = request.power.value_or(call.service.largest_node());
  if (!(power >= units::W && power <= limits::site_power))
    return bad_input("give each node's power, from 1 W to {}, with --power (power_w in the API)",
                     format(limits::site_power));
  const auto edit = [&](ClusterSettings& settings) -> Result<AuditEntry> {
    for (const std::string& name : names) settings.reserved[name] = power;
    if (std::ssize(settings.reserved) > limits::nodes)
      return bad_input("watts can be reserved for at most {} nodes", limits::nodes);
    return AuditEntry{.who = call.caller.who(),
                      .action = AuditAction::reserve_nodes,
                      .target = compress_hosts(names),
                      .after = {{"power_w", power / units::W}}};
  };
  TRY(call.service.change_within_limits(request.force, edit));
  call.service.enforce_limits();
  return get_nodes(call);
}

}  // namespace joulepod
