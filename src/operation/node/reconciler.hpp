#pragma once

#include "operation/node/arbitration.hpp"

// Brings one GPU to its wanted state in two steps, between which the caller makes the record
// durable. Running both again changes nothing.

namespace joulepod {

struct GpuStatus {
  GpuIdentity identity;
  /// The request that won, and how it is made on this GPU.
  std::string profile = "default";
  std::string origin;
  std::string method;
  bool locked = false;
  /// What of the winner could not be had, and then why other requests lost.
  std::vector<std::string> reasons;
  /// The same apart, for the notes of the node's jobs. They are not sent.
  std::vector<std::string> unmet;
  std::vector<LostRequest> losses;
  std::optional<std::string> eased;
  bool is_users_choice = false;
  /// The error is only that the driver refuses the values, which says nothing against the GPU.
  bool values_refused = false;

  std::optional<PowerRange> range;
  /// The limit that it would have with no power budget.
  std::optional<Power> demand;
  /// The budget's limit, in words, while its ceiling is below that.
  std::optional<std::string> capped_for;

  GpuSetting baseline;
  GpuSetting wanted;
  /// As found before this pass, and as it is now.
  GpuSetting before;
  GpuSetting applied;
  std::optional<Power> enforced_limit;
  std::optional<NativeIds> enforced_profiles;
  std::optional<Power> power;
  std::vector<std::string> throttle_reasons;
  std::vector<std::string> jobs;

  /// What something else has changed, and what is done about it.
  std::vector<std::string> drift;
  std::optional<std::string> error;

  [[nodiscard]] bool in_sync() const { return !error && applied == wanted; }
  /// For one that has an error.
  [[nodiscard]] std::string failure() const {
    return fmt::format("GPU {}: {}", identity.index, error.value());
  }
  [[nodiscard]] bool has_no_request() const { return origin == origins::baseline; }
  /// Whether something holds it below its limit that no profile explains: the BMC, or the board.
  [[nodiscard]] bool is_held_from_outside() const {
    const bool has_max_q = is_max_q(emulation_of(enforced_profiles.value_or(NativeIds{})));
    return enforced_limit && enforced_limit < applied.limit && !has_max_q;
  }
  /// Either the site's own cap, or one that was left behind and taken for that.
  [[nodiscard]] bool has_low_baseline() const {
    return range && baseline.limit && *baseline.limit < range->factory;
  }
  /// Whether a profile from the server would win here without a lock.
  [[nodiscard]] bool follows_server() const {
    return has_no_request() || origin == origins::server ||
           origin.starts_with(origins::group_prefix);
  }
};

void fields(auto& field, Like<GpuStatus> auto& gpu) {
  field("index", gpu.identity.index);
  field("minor", gpu.identity.minor);
  field("uuid", gpu.identity.uuid);
  field("name", gpu.identity.name);
  field("profile", gpu.profile);
  field("origin", gpu.origin);
  field("method", gpu.method);
  field("locked", gpu.locked);
  field("reasons", gpu.reasons);
  field("range", gpu.range);
  field("demand_w", gpu.demand);
  field("capped_for", gpu.capped_for);
  field("baseline", gpu.baseline);
  field("wanted", gpu.wanted);
  field("before", gpu.before);
  field("applied", gpu.applied);
  field("enforced_limit_w", gpu.enforced_limit);
  field("enforced_profiles", gpu.enforced_profiles);
  field("power_w", gpu.power);
  field("throttle_reasons", gpu.throttle_reasons);
  field("jobs", gpu.jobs);
  field("drift", gpu.drift);
  field("error", gpu.error);
}

/// Reads the GPU, brings its record up to date with that, and decides. It writes nothing.
GpuStatus examine(Gpu& gpu, NodeState& state, const Config& config,
                  const std::function<PowerCurve()>& curve);

bool needs_writing(const GpuStatus& status, const GpuRecord& record);

/// Writes what differs, each part even if another fails, and reads it back.
/// `record.intent` must hold `status.wanted`.
void write_and_read_back(Gpu& gpu, GpuRecord& record, GpuStatus& status);

}  // namespace joulepod
