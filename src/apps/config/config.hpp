#pragma once

#include "operation/activity/waste_config.hpp"
#include "operation/agent/agent_config.hpp"
#include "operation/allowance/allowance.hpp"
#include "operation/budget/budget_config.hpp"
#include "operation/governor/governor_config.hpp"
#include "operation/ledger/accounting_config.hpp"
#include "operation/schedulers/kubernetes/kubernetes_config.hpp"
#include "operation/schedulers/scheduler.hpp"
#include "operation/schedulers/slurm/slurm_config.hpp"
#include "operation/sleep/sleep_config.hpp"
#include "operation/starts/starts_config.hpp"
#include "operation/wire/server_config.hpp"

// Puts together the domains' sections of the config for one program.
namespace joulepod {

/// The sections that a program uses beside [node] and [profile]. Only those are read and checked.
struct ConfigUse {
  /// [baseline], [meter] and [slurm].
  bool gpus = false;
  /// [accounting] and [site].
  bool accounting = false;
  bool allowances = false;
  /// [budget], [starts] and [sleep].
  bool budget = false;
  bool server = false;
  bool agent = false;
  bool waste = false;
  bool governor = false;
  bool kubernetes = false;
};

inline constexpr ConfigUse whole_config{.gpus = true,
                                        .accounting = true,
                                        .allowances = true,
                                        .budget = true,
                                        .server = true,
                                        .agent = true,
                                        .waste = true,
                                        .governor = true,
                                        .kubernetes = true};
/// For commands that read or write a ledger, the node's or the server's.
inline constexpr ConfigUse ledger_sections{.gpus = true, .accounting = true, .server = true};
inline constexpr ConfigUse server_sections{
    .accounting = true, .allowances = true, .budget = true, .server = true, .kubernetes = true};

/// A section that was not asked for has its defaults.
struct Config : NodeConfig {
  SlurmConfig slurm;
  KubernetesConfig kubernetes;
  AgentConfig agent;
  ServerConfig server;
  BudgetConfig budget;
  StartsConfig starts;
  SleepConfig sleep;
  WasteConfig waste;
  GovernorConfig governor;
  AccountingConfig accounting;
  std::vector<Allowance> allowances;
};

Result<Config> load_config(const NodeSettings& settings, const ConfigUse& use);
/// With whatever of the file makes sense, for work that must go on whatever the file holds.
Config config_despite_errors(const NodeSettings& settings, const ConfigUse& use);
/// [server] alone, for a command that only calls the server.
Result<ServerConfig> load_server_config(const NodeSettings& settings);

Schedulers schedulers_for(const Config& config);

}  // namespace joulepod
