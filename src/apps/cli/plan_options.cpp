#include "apps/cli/plan_options.hpp"

#include "apps/cli/plan_defaults.hpp"
#include "planning/plan/files/job_file.hpp"

namespace joulepod {

void add_plan_options(const Command& command, PlanOptions& options) {
  command.options(hardware_keys, options.settings.hardware);
  command.options(goal_keys, options.settings.goal);
  command.options(site_keys, options.settings.site);
  command.option("--config", "FILE", "Its site and calibration hold where nothing else names one",
                 options.config);
}

Result<PlanRequest> read_plan_request(const TomlTable& file, PlanOptions& options,
                                      Context& context) {
  PlanSettings& settings = options.settings;
  Job job = TRY(read_job_file(file, settings, TRY(load_training_constants()), context.warnings));
  TRY(default_to_config(settings, options.config));
  return request_at_site(std::move(job), settings, context.now, context.warnings);
}

}  // namespace joulepod
