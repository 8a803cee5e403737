#pragma once

#include <optional>
#include <vector>

#include "inputs/config_file.hpp"
#include "model/hardware/profile_book.hpp"
#include "operation/governor/constants.hpp"

namespace joulepod {

/// The config's [governor].
struct GovernorConfig {
  /// All of the governor's timing scales with it.
  Duration period = 10 * units::s;
  /// Fixed and native profiles whose jobs also get baseline periods.
  std::vector<ProfileName> checked_profiles;
  /// In place of the catalogue's. No key sets it: a benchmark does, to leave a workload out.
  std::optional<CounterBias> counter_bias;

  /// Whether jobs under this profile are governed or checked.
  [[nodiscard]] bool covers(const ProfileName& profile) const;
};

GovernorConfig read_governor_config(ConfigFile& file, const ProfileBook& profiles);

}  // namespace joulepod
