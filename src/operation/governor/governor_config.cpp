#include "operation/governor/governor_config.hpp"

#include <algorithm>

#include "base/formats/values.hpp"

namespace joulepod {

bool GovernorConfig::covers(const ProfileName& profile) const {
  return profile.is_auto() || std::ranges::count(checked_profiles, profile) > 0;
}

GovernorConfig read_governor_config(ConfigFile& file, const ProfileBook& profiles) {
  const TomlTable table = file.table(Section::governor);
  GovernorConfig governor;
  table.update("period", duration_in(0.2 * units::s, 10 * units::min), governor.period);
  for (const std::string& name : table.list("check")) {
    const Result<ProfileName> profile = profiles.canonical(name);
    if (!profile) {
      table.fail("check", "check: " + profile.error().message);
    } else if (profile->is_default()) {
      table.fail("check",
                 "check: default is the baseline itself; name the profiles to compare with it");
    } else {
      governor.checked_profiles.push_back(*profile);
    }
  }
  return governor;
}

}  // namespace joulepod
