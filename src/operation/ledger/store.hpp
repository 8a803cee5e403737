#pragma once

#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <unordered_map>

#include "operation/ledger/attempt.hpp"
#include "operation/ledger/closure.hpp"
#include "operation/ledger/delivery.hpp"
#include "operation/ledger/gpu_hosts.hpp"
#include "operation/ledger/imported_usage.hpp"
#include "operation/ledger/site_meter.hpp"
#include "operation/ledger/sleep_spell.hpp"
#include "operation/ledger/stored_saving.hpp"
#include "operation/ledger/usage_filter.hpp"

// What joulepod asks of a database. ledger/sqlite implements it, and has all the SQL.

namespace joulepod {

/// Where the ledger knows what was used, by node. Spans may overlap.
struct Coverage {
  std::map<std::string, std::vector<Period>> metered;
  /// Of imported jobs and readings.
  std::map<std::string, std::vector<Period>> imported;
};

/// An attempt as a replay needs it.
struct PastJob {
  std::int64_t attempt = 0;
  std::string job_id;
  /// Empty if it has no dates. One that only hooks saw is taken as submitted when it started.
  std::optional<Instant> submit;
  Duration duration;
  std::optional<Duration> time_limit;
  double gpus = 0;
};

struct ListedAttempt {
  std::int64_t id = 0;
  Period period;
};

struct StoredMeter {
  SiteMeter meter;
  /// From its first reading to its last. Empty if all have been replaced or removed.
  std::optional<Period> extent;
};

/// A ledger as it was at one moment. A fault of the database is thrown, and `LedgerStore::read`
/// returns it.
class LedgerSnapshot {
 public:
  /// Returns false to stop.
  using UsageVisitor = std::function<bool(const UsageGroup&)>;
  enum class Detail { sums, rows };

  virtual ~LedgerSnapshot() = default;

  /// Indexed by their numbers.
  virtual std::vector<Label> labels() = 0;
  virtual std::vector<std::string> node_names() = 0;
  /// The clusters whose jobs ran on each node, indexed by its number.
  virtual std::vector<std::vector<std::string>> node_clusters() = 0;
  /// The numbers of these nodes, by the ledger's names for them or by Slurm's. "dgx001" is that
  /// node of every cluster, and "alpha/dgx001" that of one.
  virtual std::set<std::int64_t> nodes_named(const std::set<std::string>& names) = 0;

  /// The days that have usage, counted from 1970, in order.
  virtual std::vector<std::int64_t> usage_days() = 0;
  /// The period's usage, cut to it. Nested usage is left out unless it is unseen. Days that are
  /// pruned come only as sums. False if `visit` stopped it.
  virtual bool scan_usage(Period period, Detail detail, const UsageVisitor& visit) = 0;
  virtual Coverage coverage(Period period) = 0;
  /// The end of the last day whose rows are pruned.
  virtual std::optional<Instant> pruned_until() = 0;

  /// The latest first.
  virtual std::vector<ListedAttempt> find_attempts(const JobQuery& query) = 0;
  virtual Attempt attempt(std::int64_t id) = 0;
  virtual std::string job_id_of(std::int64_t attempt) = 0;
  virtual std::string cluster_of(std::int64_t attempt) = 0;
  /// Includes nested usage, and leaves out rows that have been replaced.
  virtual std::vector<UsageGroup> usage_of(std::int64_t attempt) = 0;
  /// Metered attempts of which there may be more to learn.
  virtual std::vector<Attempt> incomplete_attempts() = 0;
  virtual std::int64_t undated_jobs(const UsageFilter& filter) = 0;
  /// The states of those that reach into the period, and are known not to have completed.
  virtual std::unordered_map<std::int64_t, JobState> unsuccessful_attempts(Period period) = 0;
  virtual void for_each_past_job(const std::function<void(const PastJob&)>& visit) = 0;

  /// Those of stays that reach into the period, of every epoch. A stay's come together. It stops
  /// when `visit` returns false.
  virtual void scan_savings(Period period,
                            const std::function<bool(const StoredSaving&)>& visit) = 0;
  /// Those that reach into the period.
  virtual void scan_sleeps(Period period, const std::function<void(const StoredSleep&)>& visit) = 0;
  /// By attempt, for those that reach into the period.
  virtual std::unordered_map<std::int64_t, StoredDeferral> deferrals(Period period) = 0;

  /// The one that was read most recently comes last.
  virtual std::vector<StoredMeter> meters() = 0;
  /// Those that reach into the period, as the ledger had them in an epoch, or else has them now.
  virtual MeterRows meter_readings(const SiteMeter& meter, Period period,
                                   std::optional<std::int64_t> epoch) = 0;

  /// All of them in order, without their factors.
  virtual std::vector<Closure> closed_periods() = 0;
  /// Those that overlap the period, in order.
  virtual std::vector<std::pair<Closure, Factors>> closures(Period period) = 0;
  /// Those of the day on which it was closed. Empty if no server closed it.
  virtual std::optional<NodeGroupings> groupings_of(const Closure& closure) = 0;
  virtual std::vector<Reopening> reopenings(Period period) = 0;

  /// Where imported readings of each GPU are stored, in the order in which that was learnt.
  virtual std::vector<GpuHost> gpu_hosts() = 0;
  /// The names that imported jobs and meters have for nodes.
  virtual std::set<std::string> cluster_nodes() = 0;
  /// Metered attempts whose end Slurm has confirmed, or that have unseen parts.
  virtual void for_each_followed_attempt(const std::function<void(const Attempt&)>& visit) = 0;
  virtual void for_each_import(const std::function<void(const ImportedJob&)>& job,
                               const std::function<void(const Reading&)>& reading) = 0;
};

/// One transaction of an import. Usage is derived from what it is given when it ends.
class ImportWriter {
 public:
  virtual ~ImportWriter() = default;

  /// With what has been written so far.
  virtual LedgerSnapshot& snapshot() = 0;
  virtual Stored add_job(const ImportedJob& job) = 0;
  /// Of readings that overlap, the longest is kept, but a measured one replaces an estimate, and
  /// any replaces one that cannot be true.
  virtual Stored add_reading(const Reading& reading) = 0;
  virtual MeterChange add_meter_readings(const SiteMeter& meter, const MeterRows& readings) = 0;
  /// Removes those that reach into the period, and returns the time that they covered.
  virtual Duration remove_meter_readings(const SiteMeter& meter, Period period) = 0;
  /// The name to store a cluster's node under: its own, or "cluster/name" if another cluster has a
  /// node of that name.
  virtual std::string name_in_cluster(const std::string& cluster, const std::string& node) = 0;
  /// Stores the readings of `host` under another place.
  virtual void move_readings(const GpuHost& host, const GpuPlace& to) = 0;
  virtual void set_gpu_hosts(const std::vector<GpuHost>& hosts) = 0;
  /// Usage from another ledger. Returns how many rows were new.
  virtual std::size_t add_merged(const UsageBatch& batch) = 0;
  /// What that ledger had learnt of a metered attempt.
  virtual void add_followed_attempt(const Attempt& attempt) = 0;
  /// What a node of that ledger had saved by sleeping.
  virtual void add_merged_sleep(const std::string& node, StoredSleep sleep) = 0;
  /// Leaves the usage of this transaction's readings to a later one, which calls `derive_node`.
  virtual void defer_readings() = 0;
  virtual void derive_node(const std::string& node) = 0;
};

struct ImportOutcome {
  /// Nodes that have readings under two kinds of name at once.
  std::vector<std::string> named_twice;
};

/// Each write is one transaction, and is on the disk when it returns. A metered row counts once,
/// however often and by whatever route it comes.
class LedgerStore {
 public:
  enum class Access { read, write };
  /// `own` leaves out the nodes that came by merging other ledgers.
  enum class Nodes { all, own };

  virtual ~LedgerStore() = default;

  /// Its file.
  [[nodiscard]] virtual const std::string& location() const = 0;
  virtual Result<void> read(const std::function<Result<void>(LedgerSnapshot&)>& work) = 0;

  /// Returns how many rows were new.
  virtual Result<std::size_t> add_usage(std::span<const UsageBatch> batches) = 0;
  /// The same, and it moves each node's cursor.
  virtual Result<std::size_t> add_deliveries(std::span<const UsageDelivery> deliveries) = 0;
  /// Their usage and their savings. Of each node, only the time after its last spell counts.
  virtual Result<void> add_sleep(std::span<const SleepSpell> spells) = 0;
  /// How far each agent's rows have been stored. Empty if that is unchanged since the last call.
  virtual Result<std::optional<std::map<std::string, UsageCursor>>> changed_cursors() = 0;
  /// Metered rows in the order in which they were stored. If the cursor is not one of this ledger
  /// as it is now, they start from the first.
  virtual Result<UsagePage> usage_after(const UsageCursor& cursor, int most, Nodes nodes) = 0;

  virtual Result<ImportOutcome> add_imports(
      const std::function<Result<void>(ImportWriter&)>& work) = 0;
  virtual Result<void> update_attempts(std::span<const AttemptUpdate> update) = 0;

  /// It gets the present epoch. It fails if it overlaps a closed period.
  virtual Result<void> close_period(const Closure& closure, const Factors& factors,
                                    const std::optional<NodeGroupings>& groupings) = 0;
  virtual Result<void> reopen_period(const Reopening& reopening) = 0;

  /// Deletes the metered rows of whole days before then, but for closed periods'. Their sums stay.
  /// Returns how many it deleted.
  virtual Result<std::int64_t> prune(Instant before, const std::stop_token& stop) = 0;
};

using Ledger = std::unique_ptr<LedgerStore>;

/// In a node's or the server's state folder.
inline std::string ledger_file_in(const std::string& folder) { return folder + "/ledger.sqlite"; }

/// Whether it is a regular file with SQLite's header. Do not call it on a file that this process
/// has open as a ledger: closing any descriptor of that file drops SQLite's locks on it.
bool is_ledger_file(const std::string& path);

/// For reading, a file that is missing is an empty ledger. One of an older version is upgraded,
/// and if that takes long its progress is shown on stderr.
Result<Ledger> open_ledger_file(const std::string& path, LedgerStore::Access access,
                                Duration timeout = 30 * units::s);

}  // namespace joulepod
