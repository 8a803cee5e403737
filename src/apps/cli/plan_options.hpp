#pragma once

#include "apps/cli/command.hpp"
#include "planning/plan/job_file.hpp"

namespace joulepod {

/// The flags that override a job file's [plan] table.
inline void add_plan_options(const Command& command, PlanSettings& settings) {
  command.options(hardware_keys, settings.hardware);
  command.options(goal_keys, settings.goal);
  command.options(site_keys, settings.site);
  command.option("--config", "FILE", "Its site and calibration hold where nothing else names one",
                 settings.config);
}

}  // namespace joulepod
