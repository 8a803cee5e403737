#pragma once

#include "apps/server/agent_gate.hpp"
#include "apps/server/allowance_keeper.hpp"
#include "apps/server/fleet.hpp"
#include "apps/server/gate.hpp"
#include "apps/server/job_follower.hpp"
#include "apps/server/job_suspender.hpp"
#include "apps/server/meter_poller.hpp"
#include "apps/server/receipt_sender.hpp"
#include "apps/server/scheduler_steering.hpp"
#include "apps/server/sleep_keeper.hpp"
#include "apps/server/time_extender.hpp"
#include "apps/server/usage_intake.hpp"
#include "apps/server/waste_follower.hpp"
#include "operation/ledger/factors.hpp"
#include "operation/schedulers/slurm/power_saving.hpp"

namespace joulepod {

/// Everything that the routes work on. Each part is safe to use from any thread.
class ClusterService {
 public:
  using Edit = std::function<Result<AuditEntry>(ClusterSettings&)>;

  static Result<std::unique_ptr<ClusterService>> open(Config config, bool simulated);
  ClusterService(Config settings, bool is_simulated, Descriptor only_server,
                 std::unique_ptr<Store> records, Ledger ledger, Catalog hardware);

  [[nodiscard]] ClusterSettings settings() const;
  /// `edit` changes the settings and describes that; both are then stored and sent to the nodes.
  /// Returns the id of the audit entry.
  Result<std::int64_t> change(const Edit& edit);
  /// The same, but unless it is forced, it refuses a change after which caps cannot reach a limit.
  Result<std::int64_t> change_within_limits(bool force, const Edit& edit);
  /// What the limit of this name would do under those settings.
  LimitPreview preview_limit(const ClusterSettings& next, const std::string& name);
  /// What the limits in force would do to GPUs that had the ladders of other profiles.
  CapsTrial preview_caps(const GpuLadders& ladders, TrialLoad load);
  /// The most that any known node can draw.
  Power largest_node();

  /// The site's factors for the last week and the next hours.
  [[nodiscard]] std::shared_ptr<const FactorIndex> recent_factors() const;
  /// What is wrong with the server itself.
  [[nodiscard]] std::vector<std::string> problems() const;
  /// Records the cluster's power, follows Slurm's partitions and keeps the factors fresh.
  void do_housekeeping();

  /// One decision of the power budget.
  void enforce_limits();
  /// From one thread only.
  void steer_schedulers() { steering_.steer(power_limits(), recent_factors()->factors()); }
  /// From one thread only.
  void keep_sleep();
  [[nodiscard]] SleepStatus sleep_status() const { return sleep_.status(); }
  std::vector<std::string> nodes_not_cleared_to_wake();
  /// From one thread only.
  void suspend_jobs();
  /// From one thread only.
  void extend_time_limits() { extender_.extend(); }
  /// From one thread only.
  void follow_jobs() { receipt_sender_.send(follower_.follow()); }
  /// Tells the nodes of each job what they need to know of one another. From one thread only.
  void follow_reports();
  /// Applies the config's retention, if it has one.
  void prune_ledger(const std::stop_token& stop);
  [[nodiscard]] BudgetStatus budget_status() const;
  /// By its id, or the latest of the limit with this name.
  Result<ComplianceRecord> compliance_record(const std::string& id_or_name);

  [[nodiscard]] std::string ledger_file() const { return ledger_file_in(config.server.state_dir); }

  const Config config;
  /// The whole cluster is a demonstration.
  const bool simulated;
  const Catalog catalog;
  const std::unique_ptr<Store> store;
  AllowanceKeeper allowances{config, ledger_file()};
  Gate gate{config.server, *store};
  AgentGate agent_gate{config.server, *store, config.kubernetes};
  Fleet fleet{config.server.report_interval, config.budget.lease};
  UsageIntake intake;
  MeterPoller meters{config.accounting.meters, ledger_file(),
                     [this](const std::string& group) -> Result<std::string> {
                       return TRY(group_named(settings(), group)).nodes;
                     }};

 private:
  Result<void> refresh_factors(Warnings& warnings);
  Result<void> follow_partition(const std::string& name, const NodeGroup& group);
  Result<void> drop_old_limits();
  [[nodiscard]] PowerLimits power_limits() const;

  Schedulers schedulers_;
  BudgetKeeper budget_{catalog, config.budget, fleet, *store};
  SchedulerSteering steering_{config, catalog, fleet, *store,
                              *schedulers_.at(SchedulerKind::slurm)};
  SleepKeeper sleep_{config, catalog, fleet, *store, std::make_unique<SlurmPowerSaving>()};
  JobSuspender suspender_{config.budget, fleet, *store, *schedulers_.at(SchedulerKind::slurm)};
  TimeExtender extender_{fleet, *store, schedulers_};
  JobFollower follower_{ledger_file(), fleet, schedulers_};
  ReceiptSender receipt_sender_{config, schedulers_};
  WasteFollower waste_follower_{fleet, *store};
  std::mutex deciding_;
  Descriptor only_server_;
  std::mutex changing_;
  mutable std::mutex mutex_;
  ClusterSettings settings_;
  std::shared_ptr<const FactorIndex> factors_;
  Warnings site_problems_;
  Warnings other_problems_;
  std::string pruning_problem_;
  std::optional<Duration> factors_at_;
};

/// Sums over the nodes that are reporting. Empty where none knows.
struct FleetPower {
  std::optional<Power> gpus;
  std::optional<Power> it;
};
FleetPower power_of(const std::vector<SeenNode>& nodes);

}  // namespace joulepod
