#include "apps/server/cluster_service.hpp"

#include "apps/config/accounting.hpp"
#include "apps/server/plan_relay.hpp"
#include "inputs/hardware/catalog_file.hpp"
#include "operation/schedulers/local/local_scheduler.hpp"

namespace joulepod {
namespace {

/// A demonstration's jobs must not be taken for those of this host's Slurm.
Schedulers schedulers_that_do_nothing() {
  Schedulers schedulers;
  for (const auto& [name, kind] : scheduler_names)
    schedulers[kind] = std::make_shared<LocalScheduler>();
  return schedulers;
}

}  // namespace

FleetPower power_of(const std::vector<SeenNode>& nodes) {
  FleetPower total;
  for (const SeenNode& node : nodes) {
    if (node.is_off()) total.it = total.it.value_or(Power{}) + node.it_power().value();
    const auto gpus = node.gpu_power();
    if (!gpus) continue;
    total = {total.gpus.value_or(Power{}) + *gpus,
             total.it.value_or(Power{}) + node.it_power().value_or(*gpus)};
  }
  return total;
}

ClusterService::ClusterService(Config settings, bool is_simulated, Descriptor only_server,
                               std::unique_ptr<Store> records, Ledger ledger, Catalog hardware)
    : config(std::move(settings)),
      simulated(is_simulated),
      catalog(std::move(hardware)),
      store(std::move(records)),
      intake(std::move(ledger), *store),
      schedulers_(is_simulated ? schedulers_that_do_nothing() : schedulers_for(config)),
      only_server_(std::move(only_server)) {}

Result<std::unique_ptr<ClusterService>> ClusterService::open(Config config, bool simulated) {
  const std::string folder = config.server.state_dir;
  auto store = TRY(Store::open(folder));
  Descriptor lock = TRY(lock_state_folder(folder));
  Ledger ledger =
      TRY(open_ledger_file(ledger_file_in(folder), LedgerStore::Access::write, 5 * units::s));
  Catalog catalog = TRY(load_catalog(config.catalogs));
  auto service =
      std::make_unique<ClusterService>(std::move(config), simulated, std::move(lock),
                                       std::move(store), std::move(ledger), std::move(catalog));
  service->settings_ = TRY(service->store->settings());
  service->fleet.adopt(service->settings_);
  TRY(service->refresh_factors(service->site_problems_));
  TRY(service->steering_.load());
  TRY(service->sleep_.load());
  TRY(service->budget_.load(service->settings_.limits));
  TRY(service->suspender_.load());
  service->budget_.set_suspended(service->suspender_.suspended());
  service->enforce_limits();
  return service;
}

ClusterSettings ClusterService::settings() const {
  const std::lock_guard lock(mutex_);
  return settings_;
}

Result<std::int64_t> ClusterService::change(const Edit& edit) {
  const std::lock_guard one_at_a_time(changing_);
  ClusterSettings next = settings();
  const AuditEntry entry = TRY(edit(next));
  const std::int64_t id = TRY(store->save_settings(next, entry));
  fleet.adopt(next);
  const std::lock_guard lock(mutex_);
  settings_ = std::move(next);
  return id;
}

Result<std::int64_t> ClusterService::change_within_limits(bool force, const Edit& edit) {
  if (force) return change(edit);
  return change([&](ClusterSettings& next) -> Result<AuditEntry> {
    const ClusterSettings present = next;
    AuditEntry entry = TRY(edit(next));
    if (next.limits.empty()) return entry;
    const auto factors = recent_factors();
    const std::lock_guard one_at_a_time(deciding_);
    TRY(budget_.check_change(present, next, factors->factors()));
    return entry;
  });
}

LimitPreview ClusterService::preview_limit(const ClusterSettings& next, const std::string& name) {
  const auto factors = recent_factors();
  const std::lock_guard one_at_a_time(deciding_);
  return budget_.preview(next, name, factors->factors());
}

CapsTrial ClusterService::preview_caps(const GpuLadders& ladders, TrialLoad load) {
  const ClusterSettings present = settings();
  const auto factors = recent_factors();
  const std::lock_guard one_at_a_time(deciding_);
  return budget_.preview_caps(present, ladders, load, factors->factors());
}

Power ClusterService::largest_node() {
  enforce_limits();
  const std::lock_guard one_at_a_time(deciding_);
  return budget_.largest_node();
}

std::shared_ptr<const FactorIndex> ClusterService::recent_factors() const {
  const std::lock_guard lock(mutex_);
  return factors_;
}

std::vector<std::string> ClusterService::problems() const {
  std::vector<std::string> all = meters.problems();
  if (std::string ledger = intake.problem(); !ledger.empty())
    all.push_back("usage waits on the nodes: " + ledger);
  const std::lock_guard lock(mutex_);
  all.insert(all.end(), site_problems_.begin(), site_problems_.end());
  all.insert(all.end(), other_problems_.begin(), other_problems_.end());
  if (!pruning_problem_.empty()) all.push_back(pruning_problem_);
  return all;
}

Result<void> ClusterService::refresh_factors(Warnings& warnings) {
  const Instant now = floor_to(wall_clock(), units::s);
  factors_at_ = uptime();
  auto fresh = std::make_shared<const FactorIndex>(TRY(
      factor_source(config, {}, now, warnings)({now - 8 * units::day, now + 6 * units::h}, {})));
  const std::lock_guard lock(mutex_);
  factors_ = std::move(fresh);
  return {};
}

Result<void> ClusterService::follow_partition(const std::string& name, const NodeGroup& group) {
  const std::string nodes = TRY(located("group " + name, nodes_of_partition(name)));
  if (nodes == group.nodes) return {};
  TRY(change([&](ClusterSettings& next) -> Result<AuditEntry> {
    const auto found = next.groups.find(name);
    if (found == next.groups.end() || !found->second.follows_slurm)
      return failure("group {} changed meanwhile", name);
    return AuditEntry{"Slurm", AuditAction::follow_partition, name,
                      std::exchange(found->second.nodes, nodes), nodes};
  }));
  return {};
}

PowerLimits ClusterService::power_limits() const {
  const std::lock_guard lock(mutex_);
  return settings_.limits;
}

void ClusterService::enforce_limits() {
  const std::lock_guard one_at_a_time(deciding_);
  budget_.decide(power_limits(), recent_factors()->factors());
}

void ClusterService::keep_sleep() {
  // A demonstration must not switch the nodes of this host's Slurm.
  if (simulated) return;
  sleep_.follow(power_limits(), [this] {
    enforce_limits();
    const std::lock_guard one_at_a_time(deciding_);
    return budget_.wake_room(recent_factors()->factors());
  });
}

std::vector<std::string> ClusterService::nodes_not_cleared_to_wake() {
  enforce_limits();
  const std::lock_guard one_at_a_time(deciding_);
  return budget_.nodes_not_cleared_to_wake(recent_factors()->factors());
}

void ClusterService::suspend_jobs() {
  if (const auto limits = budget_.unreachable_limits()) suspender_.follow(*limits);
  budget_.set_suspended(suspender_.suspended());
}

Result<ComplianceRecord> ClusterService::compliance_record(const std::string& id_or_name) {
  const std::optional<ComplianceRecord> stored = TRY(store->compliance(id_or_name));
  // The store is some seconds behind a limit that holds now.
  const std::lock_guard one_at_a_time(deciding_);
  const ComplianceRecord* live = budget_.compliance_of(stored ? stored->name : id_or_name);
  if (live != nullptr && (live->name == id_or_name || live->id() == id_or_name)) return *live;
  if (stored) return *stored;
  return not_found(
      "there is no report {}; a limit has one once it has begun, unless it is a shadow. joulepod "
      "budget report lists them",
      quote(id_or_name));
}

BudgetStatus ClusterService::budget_status() const {
  BudgetStatus status = budget_.status();
  steering_.add_to(status);
  extender_.add_to(status);
  suspender_.add_alarm_to(status);
  return status;
}

/// One that has ended is listed for a day, with its history.
Result<void> ClusterService::drop_old_limits() {
  const auto is_old = [](const auto& each) {
    return each.second.has_ended(wall_clock() - units::day);
  };
  if (std::ranges::none_of(power_limits(), is_old)) return {};
  TRY(change([&](ClusterSettings& next) -> Result<AuditEntry> {
    Json dropped = Json::object();
    for (const auto& each : next.limits) {
      if (is_old(each)) dropped[each.first] = to_record(each.second);
    }
    std::erase_if(next.limits, is_old);
    return AuditEntry{"the budget", AuditAction::remove_limit, "those that have ended", dropped,
                      nullptr};
  }));
  return {};
}

void ClusterService::follow_reports() {
  const AgentReports reports = reports_of(fleet.nodes());
  fleet.set_job_plans(agreed_plans(reports));
  waste_follower_.follow(reports);
}

void ClusterService::prune_ledger(const std::stop_token& stop) {
  if (!config.server.retention) return;
  const Instant before = wall_clock() - *config.server.retention;
  const auto pruned =
      open_ledger_file(ledger_file(), LedgerStore::Access::write)
          .and_then([&](const Ledger& ledger) { return ledger->prune(before, stop); });
  if (pruned && *pruned > 0) {
    const Json what{{"rows", *pruned}, {"before", format_rfc3339(floor_to(before, units::day))}};
    static_cast<void>(
        store->audit({"the server", AuditAction::prune_usage, "ledger", nullptr, what}));
  }
  const std::lock_guard lock(mutex_);
  pruning_problem_ = pruned ? "" : "old usage is not pruned: " + pruned.error().message;
}

void ClusterService::do_housekeeping() {
  Warnings found;
  const auto note = [](const Result<void>& outcome, Warnings& list) {
    if (!outcome) list.push_back(outcome.error().message);
  };
  if (const auto power = power_of(fleet.nodes()).it)
    note(store->add_power({{wall_clock(), *power}}), found);
  for (const auto& [name, group] : settings().groups) {
    if (group.follows_slurm) note(follow_partition(name, group), found);
  }
  note(drop_old_limits(), found);
  std::optional<Warnings> site;
  if (uptime() - factors_at_.value() > 10 * units::min) {
    site.emplace();
    note(refresh_factors(*site), *site);
  }
  const std::lock_guard lock(mutex_);
  other_problems_ = std::move(found);
  if (site) site_problems_ = std::move(*site);
}

}  // namespace joulepod
