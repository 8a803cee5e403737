#pragma once

#include "apps/cli/command.hpp"
#include "planning/plan/files/plan_settings.hpp"
#include "planning/plan/planner.hpp"

namespace joulepod {

/// The flags that override a job file's [plan] table, and --config.
struct PlanOptions {
  PlanSettings settings;
  OptionalSetting config;
};

void add_plan_options(const Command& command, PlanOptions& options);

/// A training job's request. Each setting comes from a flag, or else the file, or else the config.
/// Those of the last two are added to `options`.
Result<PlanRequest> read_plan_request(const TomlTable& file, PlanOptions& options,
                                      Context& context);

}  // namespace joulepod
