#include "apps/config/config.hpp"

#include "operation/schedulers/kubernetes/kubernetes_scheduler.hpp"
#include "operation/schedulers/local/local_scheduler.hpp"
#include "operation/schedulers/slurm/slurm_scheduler.hpp"

namespace joulepod {

Config config_despite_errors(const NodeSettings& settings, const ConfigUse& use) {
  ConfigFile file = open_config_file(settings);
  Config config{read_node_config(file, settings)};
  if (use.gpus) {
    read_gpu_sections(file, config);
    config.slurm = read_slurm_config(file, config);
  }
  if (use.kubernetes) config.kubernetes = read_kubernetes_config(file, config.profiles);
  if (use.agent) config.agent = read_agent_config(file);
  if (use.waste) config.waste = read_waste_config(file);
  if (use.governor) config.governor = read_governor_config(file, config.profiles);
  if (use.server) config.server = read_server_config(file);
  if (use.budget) {
    config.budget = read_budget_config(file);
    config.starts = read_starts_config(file);
    config.sleep = read_sleep_config(file);
  }
  if (use.accounting) config.accounting = read_accounting_config(file);
  if (use.allowances) config.allowances = read_allowances(file);
  if (const auto checked = file.finish(); !checked) config.mistake = checked.error();
  return config;
}

Result<Config> load_config(const NodeSettings& settings, const ConfigUse& use) {
  Config config = config_despite_errors(settings, use);
  if (config.mistake) return Failure(*config.mistake);
  return config;
}

Result<ServerConfig> load_server_config(const NodeSettings& settings) {
  ConfigFile file = open_config_file(settings);
  ServerConfig server = read_server_config(file);
  TRY(file.finish());
  return server;
}

Schedulers schedulers_for(const Config& config) {
  return {{SchedulerKind::slurm, std::make_shared<SlurmScheduler>(config.meter.sysfs)},
          {SchedulerKind::local, std::make_shared<LocalScheduler>()},
          {SchedulerKind::kubernetes, std::make_shared<KubernetesScheduler>(config.kubernetes)}};
}

}  // namespace joulepod
