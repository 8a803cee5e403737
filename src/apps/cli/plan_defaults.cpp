#include "apps/cli/plan_defaults.hpp"

#include <unistd.h>

#include "base/core/paths.hpp"

namespace joulepod {

Result<void> default_to_config_calibration(HardwareSettings& settings,
                                           const OptionalSetting& config_flag) {
  if (settings.calibration) return {};
  // The machine's config may be readable by root only.
  if (!config_flag && ::access(paths::config, R_OK) != 0) return {};
  const TomlTable config = TRY(TomlTable::read(config_flag ? config_flag->text : paths::config));
  settings.calibration = setting_in(config.table("node"), "calibration");
  return {};
}

Result<void> default_to_config(PlanSettings& settings, const OptionalSetting& config_flag) {
  TRY(default_to_config_calibration(settings.hardware, config_flag));
  return default_to_config_site(settings.site, config_flag);
}

}  // namespace joulepod
