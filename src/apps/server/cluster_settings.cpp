#include "apps/server/cluster_settings.hpp"

#include "base/core/limits.hpp"
#include "base/formats/host_list.hpp"
#include "base/os/secrets.hpp"

namespace joulepod {
namespace {

std::string version_of_record(const Json& record) { return digest(compact(record)).substr(0, 16); }

}  // namespace

std::string version_of(const PowerLimit& limit) { return version_of_record(to_record(limit)); }
std::string version_of(const NodeGroup& group) { return version_of_record(to_record(group)); }

std::optional<ProfileRequest> NodePlace::strongest() const {
  const bool group_wins =
      policy.group && (!policy.node || (policy.group->locked && !policy.node->locked));
  return group_wins ? policy.group : policy.node;
}

Result<NodeGroup> group_named(const ClusterSettings& settings, const std::string& name) {
  if (settings.groups.contains(name)) return settings.groups.at(name);
  std::vector<std::string> names;
  names.reserve(settings.groups.size());
  for (const auto& [known, group] : settings.groups) names.push_back(known);
  return bad_input("there is no group {}; {}", quote(name),
                   names.empty() ? "make it with joulepod group set" : suggest(name, names));
}

std::vector<std::string> members_of(const NodeGroup& group) {
  return expand_hosts(group.nodes).value_or(std::vector<std::string>{});
}

std::map<std::string, NodePlace> places_of(const ClusterSettings& settings) {
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  groups.reserve(settings.groups.size());
  for (const auto& [name, group] : settings.groups) groups.emplace_back(name, members_of(group));
  std::ranges::stable_sort(groups, {}, [](const auto& each) { return each.second.size(); });

  std::map<std::string, NodePlace> places;
  for (const auto& [name, members] : groups) {
    const NodeGroup& group = settings.groups.at(name);
    for (const std::string& node : members) {
      NodePlace& place = places[node];
      place.groups.push_back(name);
      if (group.kind == GroupKind::rack && !place.rack) place.rack = name;
      std::optional<ProfileRequest>& winner = place.policy.group;
      if (group.assignment && (!winner || (group.assignment->locked && !winner->locked))) {
        winner = {.profile = group.assignment->profile,
                  .origin = {.kind = OriginKind::group, .group = name},
                  .locked = group.assignment->locked};
      }
    }
  }
  for (const auto& [node, assignment] : settings.nodes)
    places[node].policy.node = {
        .profile = assignment.profile, .origin = {OriginKind::server}, .locked = assignment.locked};
  for (const auto& [node, power] : settings.reserved) places[node].reserved = power;
  return places;
}

Result<std::string> parse_plain_name(std::string_view text) {
  const auto is_plain = [](char c) {
    return is_letter(c) || is_digit(c) || c == '-' || c == '_' || c == '.';
  };
  if (!text.empty() && text.size() <= limits::name_bytes && text.front() != '.' &&
      std::ranges::all_of(text, is_plain))
    return std::string(text);
  return bad_input("{} is no name; use letters, digits, dots and dashes", quote(text));
}

}  // namespace joulepod
