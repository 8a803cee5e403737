#pragma once

#include "operation/ledger/sqlite/tables.hpp"
#include "operation/ledger/store.hpp"

namespace joulepod {

/// It lives inside one transaction.
class SqliteSnapshot final : public LedgerSnapshot {
 public:
  explicit SqliteSnapshot(LedgerTables& tables) : tables_(tables), db_(tables.db) {}

  // snapshot_usage.cpp
  std::vector<Label> labels() override { return known_labels(); }
  std::vector<std::string> node_names() override { return tables_.node_names(); }
  std::vector<std::vector<std::string>> node_clusters() override;
  std::set<std::int64_t> nodes_named(const std::set<std::string>& names) override;
  std::vector<std::int64_t> usage_days() override;
  bool scan_usage(Period period, Detail detail, const UsageVisitor& visit) override;
  Coverage coverage(Period period) override;
  std::optional<Instant> pruned_until() override;
  std::vector<Closure> closed_periods() override;
  std::vector<std::pair<Closure, Factors>> closures(Period period) override;
  std::optional<NodeGroupings> groupings_of(const Closure& closure) override;
  std::vector<Reopening> reopenings(Period period) override;

  // snapshot_attempts.cpp
  std::vector<ListedAttempt> find_attempts(const JobQuery& query) override;
  Attempt attempt(std::int64_t id) override;
  std::string job_id_of(std::int64_t attempt) override;
  std::string cluster_of(std::int64_t attempt) override;
  std::vector<UsageGroup> usage_of(std::int64_t attempt) override;
  std::vector<Attempt> incomplete_attempts() override;
  std::int64_t undated_jobs(const UsageFilter& filter) override;
  std::unordered_map<std::int64_t, JobState> unsuccessful_attempts(Period period) override;
  void for_each_past_job(const std::function<void(const PastJob&)>& visit) override;
  std::vector<GpuHost> gpu_hosts() override;
  std::set<std::string> cluster_nodes() override;
  void for_each_followed_attempt(const std::function<void(const Attempt&)>& visit) override;
  void for_each_import(const std::function<void(const ImportedJob&)>& job,
                       const std::function<void(const Reading&)>& reading) override;

  // savings.cpp
  void scan_savings(Period period, const std::function<bool(const StoredSaving&)>& visit) override;
  std::unordered_map<std::int64_t, StoredDeferral> deferrals(Period period) override;

  // site_meters.cpp
  std::vector<StoredMeter> meters() override;
  MeterRows meter_readings(const SiteMeter& meter, Period period,
                           std::optional<std::int64_t> epoch) override;

  // sleep_spells.cpp
  void scan_sleeps(Period period, const std::function<void(const StoredSleep&)>& visit) override;

 private:
  const std::vector<Label>& known_labels();
  bool scan_rows(std::int64_t start_ms, std::int64_t end_ms, const UsageVisitor& visit);
  bool scan_rollups(std::int64_t start_ms, std::int64_t end_ms, const UsageVisitor& visit);
  bool has_usage_like(std::int64_t attempt, const UsageFilter& filter,
                      const std::optional<std::set<std::int64_t>>& nodes);

  LedgerTables& tables_;
  Database& db_;
  std::vector<Label> labels_;
};

}  // namespace joulepod
