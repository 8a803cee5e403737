#include "apps/server/overrides.hpp"
#include "apps/server/precondition.hpp"
#include "apps/server/routes.hpp"
#include "apps/server/unknown_nodes.hpp"
#include "base/core/limits.hpp"
#include "base/formats/host_list.hpp"

namespace joulepod {
namespace {

struct GroupRequest {
  /// A group that exists keeps its own by default.
  std::optional<GroupKind> kind;
  std::string nodes;
  /// Make the change even if caps could then not reach a limit on the group.
  bool force = false;
};

void fields(auto& field, Like<GroupRequest> auto& request) {
  field("kind", request.kind);
  field("nodes", request.nodes);
  field("force", request.force);
}

Json group_summary(const NodeGroup& group) {
  return {{"kind", to_record(group.kind)},
          {"nodes", group.nodes},
          {"assignment", to_record(group.assignment)}};
}

struct GroupOverrides {
  Overrides causes;
  /// They count as applied, but none of their GPUs takes the group's profile.
  int nodes = 0;
};

GroupOverrides overrides_of_group(const NodeGroup& group, const Fleet& fleet) {
  GroupOverrides found;
  if (!group.assignment) return found;
  for (const std::string& name : members_of(group)) {
    const std::optional<SeenNode> node = fleet.node(name);
    if (!node) continue;
    const auto cause = found.causes.add(*node, *node->place, group.assignment->profile);
    if (cause && node->health == Health::applied) ++found.nodes;
  }
  return found;
}

Result<std::vector<std::string>> members_named(const ClusterService& service,
                                               const std::string& name, const NodeGroup& group) {
  if (group.follows_slurm && service.simulated)
    return bad_input("the demo has no Slurm to ask; name them, such as dgx[001-032]");
  std::vector<std::string> members =
      TRY(expand_hosts(group.follows_slurm ? TRY(nodes_of_partition(name)) : group.nodes));
  if (members.empty()) return bad_input("name the group's nodes, such as dgx[001-032]");
  for (const std::string& node : members) TRY(parse_plain_name(node));
  return members;
}

Answer set_group(const Call& call, Precondition& precondition) {
  const std::string name = TRY(located("name", parse_plain_name(call.name)));
  const GroupRequest request = TRY(call.strict_body<GroupRequest>());
  NodeGroup group{request.kind.value_or(call.service.settings().groups[name].kind), request.nodes};
  group.follows_slurm = group.kind == GroupKind::partition && trim(group.nodes).empty();
  const std::vector<std::string> members =
      TRY(located("nodes", members_named(call.service, name, group)));
  group.nodes = compress_hosts(members);
  TRY(call.service.change_within_limits(
      request.force, [&](ClusterSettings& settings) -> Result<AuditEntry> {
        const bool exists = settings.groups.contains(name);
        if (!exists && settings.groups.size() >= limits::node_groups)
          return bad_input("there are {} groups, which is the limit", limits::node_groups);
        NodeGroup& stored = settings.groups[name];
        group.assignment = stored.assignment;
        const auto version = exists ? std::optional(version_of(stored)) : std::nullopt;
        TRY(precondition.check("the group " + name, version, version_of(group)));
        const Json before = exists ? group_summary(stored) : Json();
        stored = group;
        return AuditEntry{.who = call.caller.who(),
                          .action = AuditAction::set_group,
                          .target = name,
                          .before = before,
                          .after = group_summary(group)};
      }));
  Warnings warnings;
  if (const auto unknown = describe_unknown_nodes(members, call.service.fleet.nodes()))
    warnings.push_back(*unknown);
  return json_response({{"name", name},
                        {"kind", to_record(group.kind)},
                        {"nodes", group.nodes},
                        {"warnings", warnings}});
}

Answer remove_group(const Call& call, Precondition& precondition) {
  TRY(call.service.change([&](ClusterSettings& settings) -> Result<AuditEntry> {
    const auto group = group_named(settings, call.name);
    if (!group) return not_found("{}", group.error().message);
    TRY(precondition.check("the group " + call.name, version_of(*group), {}));
    for (const auto& [name, limit] : settings.limits) {
      if (limit.group == call.name)
        return bad_input(
            "the power limit {0} is on this group, so remove that first; run joulepod budget "
            "remove {0}",
            name);
    }
    settings.groups.erase(call.name);
    return AuditEntry{.who = call.caller.who(),
                      .action = AuditAction::remove_group,
                      .target = call.name,
                      .before = group_summary(*group)};
  }));
  return json_response(Json::object());
}

}  // namespace

Answer get_groups(const Call& call) {
  std::map<std::string, std::map<Health, int>> counts;
  for (const SeenNode& node : call.service.fleet.nodes()) {
    for (const std::string& group : node.place->groups) ++counts[group][node.health];
  }
  Json list = Json::array();
  for (const auto& [name, group] : call.service.settings().groups) {
    const GroupOverrides overrides = overrides_of_group(group, call.service.fleet);
    list.push_back({{"name", name},
                    {"kind", to_record(group.kind)},
                    {"nodes", group.nodes},
                    {"follows_slurm", group.follows_slurm},
                    {"node_count", members_of(group).size()},
                    {"profile", group.assignment ? Json(group.assignment->profile.text()) : Json()},
                    {"locked", group.assignment && group.assignment->locked},
                    {"version", version_of(group)},
                    {"overrides", overrides.causes.json()},
                    {"overridden", overrides.nodes},
                    {"states", health_counts(counts[name])}});
  }
  return json_response({{"groups", list}});
}

Answer put_group(const Call& call) { return Precondition::guard(call, set_group); }

Answer delete_group(const Call& call) { return Precondition::guard(call, remove_group); }

}  // namespace joulepod
