#pragma once

#include "operation/budget/power_limit.hpp"
#include "operation/wire/policy.hpp"

namespace joulepod {

enum class GroupKind { hosts, partition, rack };
inline constexpr std::array<Named<GroupKind>, 3> group_kind_names{
    {{"hosts", GroupKind::hosts}, {"partition", GroupKind::partition}, {"rack", GroupKind::rack}}};
constexpr const auto& names_of(GroupKind /*value*/) { return group_kind_names; }

struct Assignment {
  ProfileName profile;
  bool locked = false;

  bool operator==(const Assignment&) const = default;
};

void fields(auto& field, Like<Assignment> auto& assignment) {
  field("profile", assignment.profile);
  field("locked", assignment.locked);
}

struct NodeGroup {
  GroupKind kind = GroupKind::hosts;
  /// A Slurm host list.
  std::string nodes;
  /// Its nodes are those of the Slurm partition of its name, and change with it.
  bool follows_slurm = false;
  std::optional<Assignment> assignment;
};

void fields(auto& field, Like<NodeGroup> auto& group) {
  field("kind", group.kind);
  field("nodes", group.nodes);
  field("follows_slurm", group.follows_slurm);
  field("assignment", group.assignment);
}

/// What administrators have decided.
struct ClusterSettings {
  std::map<std::string, NodeGroup> groups;
  /// Profiles that are set on nodes one by one.
  std::map<std::string, Assignment> nodes;
  std::map<std::string, PowerLimit> limits;
  /// What each of these nodes counts for under limits, until it first reports.
  std::map<std::string, Power> reserved;
  /// By limit, the name of the budget token that set it. The other limits are administrators'.
  std::map<std::string, std::string> limit_owners;
};

void fields(auto& field, Like<ClusterSettings> auto& settings) {
  field("groups", settings.groups);
  field("nodes", settings.nodes);
  field("limits", settings.limits);
  field("reserved_w", settings.reserved);
  field("limit_owners", settings.limit_owners);
}

/// The settings that apply to one node.
struct NodePlace {
  /// The smallest first.
  std::vector<std::string> groups;
  std::optional<std::string> rack;
  NodePolicy policy;
  std::optional<Power> reserved;

  /// The request that is the node's default, if there is one.
  [[nodiscard]] std::optional<ProfileRequest> strongest() const;
  [[nodiscard]] bool is_named() const { return !groups.empty() || policy.node || reserved; }
};

/// Of a node's groups with a profile, a locked one wins, and then the smallest.
std::map<std::string, NodePlace> places_of(const ClusterSettings& settings);

/// A digest of a limit or a group, which changes whenever it does.
std::string version_of(const PowerLimit& limit);
std::string version_of(const NodeGroup& group);

Result<NodeGroup> group_named(const ClusterSettings& settings, const std::string& name);
std::vector<std::string> members_of(const NodeGroup& group);
/// For nodes, groups and tokens.
Result<std::string> parse_plain_name(std::string_view text);

}  // namespace joulepod
