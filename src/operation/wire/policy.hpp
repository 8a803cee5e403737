#pragma once

#include "model/hardware/profile_name.hpp"
#include "operation/wire/budget_caps.hpp"
#include "operation/wire/origin.hpp"

// What the server asks of a node.
namespace joulepod {

struct ProfileRequest {
  ProfileName profile;
  Origin origin;
  /// An administrator's request that beats a job's.
  bool locked = false;

  bool operator==(const ProfileRequest&) const = default;
};

void fields(auto& field, Like<ProfileRequest> auto& request) {
  field("profile", request.profile);
  field("origin", request.origin);
  field("locked", request.locked);
}

/// "max-q-training from group rack-3"
inline std::string describe(const ProfileRequest& request) {
  return request.profile.text() + " from " + describe(request.origin);
}

/// What the server remembers of a node's GPUs, for a node that loses its journal.
struct KnownBaselines {
  std::string boot_id;
  /// `NodeState::tracked_since` of the journal that they came from.
  Duration tracked_since;
  /// By UUID.
  std::map<std::string, GpuSetting> gpus;

  bool operator==(const KnownBaselines&) const = default;
};

void fields(auto& field, Like<KnownBaselines> auto& known) {
  field("boot_id", known.boot_id);
  field("tracked_since_s", known.tracked_since);
  field("gpus", known.gpus);
}

/// What the cluster's server wants of this node. It holds while the server is down.
struct NodePolicy {
  std::optional<ProfileRequest> node;
  std::optional<ProfileRequest> group;
  BudgetCaps budget_caps;
  /// Only for a node that has lost its own.
  std::optional<KnownBaselines> baselines;

  [[nodiscard]] bool same_profiles(const NodePolicy& other) const {
    return node == other.node && group == other.group;
  }
  bool operator==(const NodePolicy&) const = default;
};

void fields(auto& field, Like<NodePolicy> auto& policy) {
  field("node", policy.node);
  field("group", policy.group);
  field("ceiling", policy.budget_caps);
  field("baselines", policy.baselines);
}

}  // namespace joulepod
