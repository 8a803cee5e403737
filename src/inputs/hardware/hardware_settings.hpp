#pragma once

#include <array>
#include <string_view>

#include "base/formats/setting.hpp"
#include "inputs/hardware/calibration.hpp"
#include "model/pod/cluster.hpp"

namespace joulepod {

struct HardwareSettings {
  OptionalSetting cluster, catalog, profile, calibration;
};

inline constexpr std::array<SettingKey<HardwareSettings>, 4> hardware_keys{{
    {"cluster", &HardwareSettings::cluster, "SYSTEM:NODES|FILE",
     "Such as dgx-h100:127, or a cluster file"},
    {"catalog", &HardwareSettings::catalog, "FILE", "Your own GPUs, switches and systems"},
    {"profile", &HardwareSettings::profile, "NAME", "Use this power profile and no other"},
    {"calibration", &HardwareSettings::calibration, "FILE",
     "Your site's measurements, as `calibrate` wrote them"},
}};

/// With the curves and the host power of the calibration.
Result<Catalog> catalog_of(const HardwareSettings& settings);
/// `name` is the job's, for messages.
Result<Cluster> cluster_of(const HardwareSettings& settings, std::string_view name);
/// An empty one if the settings name none.
Result<Calibration> calibration_of(const HardwareSettings& settings);

}  // namespace joulepod
