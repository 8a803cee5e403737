#pragma once

#include "operation/ledger/job_saving.hpp"
#include "operation/ledger/pricing.hpp"

namespace joulepod {

struct PowerStep {
  Period period;
  /// The mean of all the job's GPUs together.
  Power gpu_power;
  ByActivity<Duration> gpu_time;
};

/// What its meters saw of its GPUs one by one.
struct GpuFindings {
  int never_had_a_process = 0;
  /// The mean while they were busy, against their top clock.
  std::optional<double> clock_share;
  std::optional<Straggler> straggler;
};

/// What one attempt of a job cost.
struct Receipt {
  std::string job_id;
  std::optional<std::string> alias;
  std::string cluster;
  std::string name;
  JobOwner owner;
  /// Empty for a job that was imported without dates.
  std::optional<Period> period;
  ReportedState state;
  bool running = false;
  bool metered = false;
  bool imported = false;
  bool end_estimated = false;
  /// Its energy is also in another job's, or in its node's own figures, so reports leave it out.
  bool nested = false;
  double gpus = 0;
  std::set<std::string> nodes;
  /// Nodes that lost their record of it before it ended, and nodes that this ledger has nothing of.
  std::vector<std::string> lost_nodes, missing_nodes;
  std::set<std::string> gpu_models;
  /// GPU time under each.
  std::map<std::string, Duration> profiles;
  std::set<Method> gpu_methods, host_methods;
  /// The meters' notes, each after its node's name.
  std::vector<std::string> notes;
  /// Nodes whose clocks were wrong, and how far each was ahead.
  std::vector<std::pair<std::string, Duration>> clock_errors;
  /// What `submit` expected.
  std::optional<JobEstimate> estimate;
  Tally tally;
  /// The parts of `tally`.
  ByActivity<Tally> by_activity;
  GpuFindings findings;
  JobSaving saving;
  std::vector<FactorSources> sources;
  /// Filled only on request.
  std::vector<PowerStep> power;
  /// The highest counts of any of its nodes.
  JobProgress progress;

  /// It has ended, and the ledger has the last usage of all its nodes.
  [[nodiscard]] bool is_complete() const {
    return !running && lost_nodes.empty() && missing_nodes.empty();
  }
  /// It is known to have had none, as against having had GPUs of which nothing is known.
  [[nodiscard]] bool has_no_gpus() const { return metered && gpus == 0; }
};

/// What meters know of running jobs that the ledger may not have yet.
struct LiveUsage {
  /// Their stays, with the rows that still grow.
  std::vector<UsageBatch> batches;
  Instant now;
  /// Rows of those stays that have ended, and that a meter holds until it knows their activity.
  std::vector<UsageRow> held_rows;
};

struct JobSearch {
  /// The limit left some out.
  bool more = false;
  /// Those of the query's ids that no job has.
  std::vector<std::string> unknown_ids;
};

/// The receipts that a query finds, one at a time, so that a long list takes little memory.
class Receipts {
 public:
  using Visitor = std::function<Result<void>(const Receipt&)>;

  virtual ~Receipts() = default;
  [[nodiscard]] virtual const JobSearch& search() const = 0;
  /// The latest first, or in the query's order. It stops at the first failure of `visit`.
  virtual Result<void> for_each(const Visitor& visit) = 0;
};

/// The receipts are valid only during `work`.
Result<void> read_receipts(LedgerStore& ledger, const JobQuery& query, const FactorSource& source,
                           const LiveUsage& live,
                           const std::function<Result<void>(Receipts&)>& work);

/// All at once, for a few.
Result<std::vector<Receipt>> find_jobs(LedgerStore& ledger, const JobQuery& query,
                                       const FactorSource& source, const LiveUsage& live = {});

}  // namespace joulepod
