#pragma once

#include <functional>

#include "model/hardware/gpu_model.hpp"
#include "operation/node/node_config.hpp"
#include "operation/node/state.hpp"
#include "operation/wire/report.hpp"

namespace joulepod {

/// What the arbitration needs to know about one GPU.
struct GpuFacts {
  const GpuIdentity& identity;
  const Abilities& abilities;
  const GpuSetting& baseline;
  /// Asked only when a profile must be emulated or compared.
  std::function<PowerCurve()> curve;
};

/// A profile as one GPU would have it.
struct ResolvedProfile {
  GpuSetting setting;
  ProfileMethod method = ProfileMethod::baseline;
  /// The kind of work that the profile's NVIDIA ids are for. The GPU is assumed to be doing that.
  Work work = Work::compute_bound;
  /// Why parts of the request could not be met.
  std::vector<std::string> reasons;
};

ResolvedProfile resolve_profile(const ProfileName& profile, const ProfileBook& book,
                                const GpuFacts& gpu);

/// Why a request lost, in words.
struct LostRequest {
  std::string text;
  std::string job_id;
};

struct Decision : ResolvedProfile {
  ProfileRequest winner;
  std::vector<LostRequest> losses;
  /// The winner is what a job's own user asked for.
  bool is_users_choice = false;
  /// How a job's slowdown limit has eased the winner, in words.
  std::optional<std::string> eased;
  /// The setting has a lower clock than the winner's, for as long as the GPU is idle.
  bool is_clock_lowered = false;
  /// The governor has chosen the setting, and keeps it within the slowdown limit by measuring.
  bool is_steered = false;
};

/// Strongest first: a locked profile; the job's request; the node's default; its group's; the
/// baseline. Of live jobs on one board, the fastest request wins. A job's slowdown limit eases any
/// winner that is not locked, and the governor steers max-q-auto and the profiles that it checks.
Decision arbitrate(const NodeState& state, const NodeConfig& config, const GpuFacts& gpu);

/// Whether an administrator's profile holds on the GPU against every other request.
bool has_locked_profile(const NodeState& state, const NodeConfig& config, const std::string& gpu);

}  // namespace joulepod
