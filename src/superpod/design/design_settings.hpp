#pragma once

#include <array>

#include "base/formats/setting.hpp"
#include "superpod/design/pod_design.hpp"

namespace joulepod {

struct DesignSettings {
  OptionalSetting cluster, catalog, power, rack_power, rack_air, site, altitude, storage,
      oversubscription;
};

inline constexpr std::array<SettingKey<DesignSettings>, 8> design_keys{{
    {"power", &DesignSettings::power, "POWER",
     "A limit on the pod's peak IT power, such as 2MW; it sets the node count"},
    {"rack_power", &DesignSettings::rack_power, "POWER",
     "A limit for each rack; that of NVIDIA's reference rack by default"},
    {"rack_air", &DesignSettings::rack_air, "POWER",
     "The heat that the hall's air can take from a rack at sea level"},
    {"site", &DesignSettings::site, "NAME|FILE",
     "A built-in site or a site file, for its altitude"},
    {"altitude", &DesignSettings::altitude, "LENGTH", "Such as 2266m; sea level by default"},
    {"storage", &DesignSettings::storage, "TIER", "good, better or best (default)"},
    {"oversubscription", &DesignSettings::oversubscription, "NUMBER",
     "A leaf's links down over its links up; 1 by default"},
    {"catalog", &DesignSettings::catalog, "FILE", "Your own GPUs, switches and systems"},
}};

Result<DesignRequest> read_design_request(const DesignSettings& settings, Warnings& warnings);

}  // namespace joulepod
