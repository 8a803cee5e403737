#pragma once

#include <functional>

#include "gpu/gpu_model.hpp"
#include "node/config.hpp"
#include "node/state.hpp"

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
struct Realised {
  GpuSetting setting;
  /// "baseline", "native", "emulated" or "defined".
  std::string method = "baseline";
  /// What of the request could not be had.
  std::vector<std::string> reasons;
};

Realised realise(const std::string& profile, const ProfileBook& book, const GpuFacts& gpu);

struct Decision : Realised {
  ProfileRequest winner{"default", "the baseline"};
  /// Each request that lost, and why.
  std::vector<std::string> losers;
};

/// Strongest first: a locked profile; the job's request; the node's default; its group's; the
/// baseline. Of live jobs on one board, the fastest request wins.
Decision arbitrate(const NodeState& state, const Config& config, const GpuFacts& gpu);

}  // namespace joulepod
