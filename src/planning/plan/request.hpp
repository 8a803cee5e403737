#pragma once

#include <optional>
#include <string>

#include "model/hardware/profile.hpp"
#include "model/pod/cluster.hpp"
#include "planning/plan/objective.hpp"

namespace joulepod {

/// A job of training or of inference, where it would run, and what the user wants of it.
template <class AnyJob>
struct RequestFor {
  AnyJob job;
  Cluster cluster;
  Site site;
  Goal goal;
  /// Set if the user allows only this one.
  std::optional<Profile> profile;
  /// The file of the site's measurements, if one is in use.
  std::optional<std::string> calibration;

  [[nodiscard]] bool allows(Profile other) const { return profile.value_or(other) == other; }
};

}  // namespace joulepod
