#pragma once

#include <functional>

#include "model/hardware/gpu_model.hpp"
#include "operation/node/config.hpp"
#include "operation/node/state.hpp"

namespace joulepod {

/// What the arbitration needs to know about one GPU.
struct GpuFacts {
  const GpuIdentity& identity;
  const Abilities& abilities;
  const GpuSetting& baseline;
  /// Asked only when a profile must be emulated or compared.
  std::function<PowerCurve()> curve;
};

/// "655 W", "max_q+llm_training, 1000 W", "700 W, up to 1800 MHz".
std::string describe(const GpuSetting& setting);

/// A profile as one GPU would have it.
struct Realised {
  GpuSetting setting;
  /// "baseline", "native", "emulated" or "defined".
  std::string method = "baseline";
  /// What of the request could not be had.
  std::vector<std::string> reasons;
};

Realised realise(const std::string& profile, const ProfileBook& book, const GpuFacts& gpu);

/// A report does not say what a GPU's work is, so its profile stands for that.
inline Work work_under(std::string_view profile) {
  return contains(profile, "inference") ? Work::memory_bound : Work::compute_bound;
}

/// A request that competes for a GPU.
struct RivalRequest : ProfileRequest {
  /// Empty for an administrator's.
  std::string job_id;
};

/// Why a request lost, in words.
struct LostRequest {
  std::string text;
  std::string job_id;
};

struct Decision : Realised {
  RivalRequest winner{{"default", origins::baseline}};
  std::vector<LostRequest> losses;
  /// The winner is what a job's own user asked for.
  bool is_users_choice = false;
  /// How a job's slowdown bound has eased the winner, in words.
  std::optional<std::string> eased;
};

/// Strongest first: a locked profile; the job's request; the node's default; its group's; the
/// baseline. Of live jobs on one board, the fastest request wins. A job's slowdown bound eases
/// any winner that is not locked.
Decision arbitrate(const NodeState& state, const Config& config, const GpuFacts& gpu);

}  // namespace joulepod
