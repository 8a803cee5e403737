#include "apps/server/overrides.hpp"
#include "apps/server/preview.hpp"
#include "apps/server/routes.hpp"
#include "base/formats/host_list.hpp"
#include "operation/node/views/node_views.hpp"

namespace joulepod {
namespace {

struct ChangeRequest {
  std::optional<std::string> group, nodes;
  /// Empty clears it.
  std::optional<std::string> profile;
  bool locked = false;
  bool dry_run = false;
};

void fields(auto& field, Like<ChangeRequest> auto& request) {
  field("group", request.group);
  field("nodes", request.nodes);
  field("profile", request.profile);
  field("locked", request.locked);
  field("dry_run", request.dry_run);
}

/// By "group NAME" or by a host list. This is what the audit log holds, and so what undo reads.
using Assignments = std::map<std::string, std::optional<Assignment>>;
constexpr std::string_view group_prefix = "group ";

Result<std::vector<std::string>> nodes_of_target(const ClusterSettings& settings,
                                                 const std::string& target) {
  if (!target.starts_with(group_prefix)) return expand_hosts(target);
  return members_of(TRY(group_named(settings, target.substr(group_prefix.size()))));
}

Result<Assignments> assignments_of(const ClusterSettings& settings, const std::string& target) {
  const std::vector<std::string> nodes = TRY(nodes_of_target(settings, target));
  if (target.starts_with(group_prefix))
    return Assignments{{target, settings.groups.at(target.substr(group_prefix.size())).assignment}};
  std::map<std::string, std::vector<std::string>> alike;
  const auto assignment = [&](const std::string& node) {
    return settings.nodes.contains(node) ? std::optional(settings.nodes.at(node)) : std::nullopt;
  };
  for (const std::string& node : nodes) alike[compact(to_record(assignment(node)))].push_back(node);
  Assignments found;
  for (const auto& [key, names] : alike) found[compress_hosts(names)] = assignment(names.front());
  return found;
}

Result<AuditEntry> assign(ClusterSettings& settings, const std::string& target,
                          const Assignments& wanted, AuditEntry entry) {
  entry.target = target;
  entry.before = to_record(TRY(assignments_of(settings, target)));
  for (const auto& [part, assignment] : wanted) {
    const std::vector<std::string> nodes = TRY(nodes_of_target(settings, part));
    if (part.starts_with(group_prefix)) {
      settings.groups[part.substr(group_prefix.size())].assignment = assignment;
      continue;
    }
    for (const std::string& node : nodes) {
      settings.nodes.erase(node);
      if (assignment) settings.nodes[node] = *assignment;
    }
  }
  entry.after = to_record(TRY(assignments_of(settings, target)));
  return entry;
}

Result<Assignments> assignments_in(const Json& audited) {
  return parse_record<Assignments>("the audit log", compact(audited));
}

/// By node. It has none for a node whose profile the change clears.
Result<std::map<std::string, ProfileName>> profiles_set_by(const AuditEntry& change,
                                                           const ClusterSettings& settings) {
  std::map<std::string, ProfileName> profiles;
  const Assignments assignments = TRY(assignments_in(change.after));
  for (const auto& [part, assignment] : assignments) {
    if (!assignment) continue;
    for (const std::string& node : TRY(nodes_of_target(settings, part)))
      profiles[node] = assignment->profile;
  }
  return profiles;
}

Result<std::vector<std::string>> locks_removed_by(const AuditEntry& change) {
  const auto is_locked = [](const auto& part) { return part.second && part.second->locked; };
  std::vector<std::string> parts;
  const Assignments after = TRY(assignments_in(change.after));
  if (std::ranges::any_of(after, is_locked)) return parts;
  const Assignments before = TRY(assignments_in(change.before));
  for (const auto& part : before) {
    if (is_locked(part)) parts.push_back(part.first);
  }
  return parts;
}

/// `settings` are those with the change. A dry run has a preview, and no id.
Answer progress_of(const ClusterService& service, const ClusterSettings& settings,
                   const AuditEntry& change, const Json& preview = nullptr) {
  const std::map<std::string, ProfileName> wanted = TRY(profiles_set_by(change, settings));
  std::map<std::string, NodePlace> places = places_of(settings);
  Overrides overrides;
  Json list = Json::array();
  for (const std::string& name : TRY(nodes_of_target(settings, change.target))) {
    const SeenNode node = service.fleet.node(name).value_or(
        SeenNode{.name = name, .message = "its agent has never reported"});
    const Health state = node.reporting() || node.sleep ? node.health : Health::pending;
    const std::optional<std::string> cause =
        wanted.contains(name) ? overrides.add(node, places[name], wanted.at(name)) : std::nullopt;
    const bool is_overridden = cause && state == Health::applied;
    list.push_back({{"name", name},
                    {"state", to_record(state)},
                    {"overridden", is_overridden},
                    {"message", is_overridden ? "overridden by " + *cause : node.message}});
  }
  const std::vector<std::string> unlocks = TRY(locks_removed_by(change));
  return json_response({{"id", preview.is_null() ? Json(change.id) : Json()},
                        {"target", change.target},
                        {"changed", change.before != change.after},
                        {"unlocks", unlocks},
                        {"preview", preview},
                        {"overrides", overrides.json()},
                        {"nodes", list}});
}

Result<AuditEntry> change_with_id(const ClusterService& service, std::int64_t id) {
  const std::vector<AuditEntry> entries = TRY(service.store->audit_before(id + 1, 1));
  if (entries.empty() || entries[0].id != id || !changes_profiles(entries[0].action))
    return not_found("there is no change {}", id);
  return entries[0];
}

Answer progress_of(const ClusterService& service, std::int64_t id) {
  const AuditEntry change = TRY(change_with_id(service, id));
  return progress_of(service, service.settings(), change);
}

Result<std::int64_t> change_id_in(const Call& call) {
  const auto id = integer_in(1, INT32_MAX)(call.name);
  if (!id) return not_found("there is no change {}", quote(call.name));
  return *id;
}

Result<std::string> target_of(const ChangeRequest& request, const Fleet& fleet) {
  if (request.group.has_value() == request.nodes.has_value())
    return bad_input("name either a group or nodes");
  if (request.group) return std::string(group_prefix) + *request.group;
  const std::vector<std::string> nodes = TRY(expand_hosts(*request.nodes));
  std::vector<std::string> unknown;
  std::ranges::copy_if(nodes, std::back_inserter(unknown),
                       [&](const std::string& node) { return !fleet.node(node); });
  if (!nodes.empty() && unknown.empty()) return compress_hosts(nodes);
  return bad_input("the server knows no node {}; start its agent, or put it in a group",
                   quote(compress_hosts(unknown)));
}

}  // namespace

Answer get_profiles(const Call& call) {
  return json_response(profiles_json(list_profiles(call.service.config, nullptr, {})));
}

Answer post_change(const Call& call) {
  ClusterService& service = call.service;
  const ChangeRequest request = TRY(call.strict_body<ChangeRequest>());
  if (!TRY(parse_json({"the body", call.request.body})).contains("profile"))
    return bad_input("give profile, or null to clear it");
  const std::string target = TRY(target_of(request, service.fleet));
  Assignments wanted{{target, std::nullopt}};
  if (request.profile)
    wanted[target] = {TRY(service.config.profiles.canonical(*request.profile)), request.locked};
  const auto edit = [&](ClusterSettings& settings) {
    return assign(
        settings, target, wanted,
        {.who = call.caller.who(),
         .action = request.profile ? AuditAction::set_profile : AuditAction::clear_profile});
  };
  if (!request.dry_run) return progress_of(service, TRY(service.change(edit)));
  ClusterSettings next = service.settings();
  const AuditEntry change = TRY(edit(next));
  const std::vector<std::string> nodes = TRY(nodes_of_target(next, target));
  return progress_of(service, next, change, preview_of(service, nodes, next));
}

Answer get_change(const Call& call) { return progress_of(call.service, TRY(change_id_in(call))); }

Answer post_undo(const Call& call) {
  const AuditEntry change = TRY(change_with_id(call.service, TRY(change_id_in(call))));
  const auto undo = [&](ClusterSettings& settings) -> Result<AuditEntry> {
    const Json present = to_record(TRY(assignments_of(settings, change.target)));
    // What is undone already stays so, since the first reply may have been lost.
    if (present != change.after && present != change.before) {
      return bad_input("{} has been changed again since; undo the later change first",
                       change.target);
    }
    return assign(settings, change.target, TRY(assignments_in(change.before)),
                  {.who = call.caller.who(), .action = AuditAction::undo_profile});
  };
  return progress_of(call.service, TRY(call.service.change(undo)));
}

}  // namespace joulepod
