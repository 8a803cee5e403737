#pragma once

#include "operation/ledger/store.hpp"
#include "operation/ledger/tally.hpp"
#include "operation/waste/live_jobs.hpp"

namespace joulepod {

enum class WasteRanking { job, user, account };
inline constexpr std::array<Named<WasteRanking>, 3> waste_ranking_names{
    {{"job", WasteRanking::job}, {"user", WasteRanking::user}, {"account", WasteRanking::account}}};

inline constexpr std::array<Named<Tally::Sum>, 4> waste_order_names{{{"gpu-hours", Tally::gpu_s},
                                                                     {"energy", Tally::facility_mj},
                                                                     {"carbon", Tally::carbon_kg},
                                                                     {"cost", Tally::cost}}};

struct WasteQuery {
  UsageFilter filter;
  Instant now;
  Tally::Sum order = Tally::gpu_s;
  /// For each ranking.
  std::size_t limit = 10;
  /// Polled during the work, which fails once it returns true.
  std::function<bool()> abandoned;
};

/// The waste of a job, a user, an account or them all.
struct WasteRow {
  std::string name;
  /// All the time for which it held GPUs. Right now, that of their present spells.
  ByActivity<Duration> gpu_time;
  Tally wasted;
  /// Right now: its GPUs, and what those that are wasted draw.
  JobActivity current;
  Power wasted_power;

  void add(const WasteRow& other);
  /// Of its GPU time, or right now of its GPUs.
  [[nodiscard]] double wasted_share() const;
  /// The kind that took the most time. It must have some waste.
  [[nodiscard]] Activity cause() const;
};

struct WastefulJob : WasteRow {
  /// `name` is its id as its user knows it, which for an array's task is another.
  std::string job_id;
  std::string job_name;
  JobOwner owner;
  std::string state;
};

struct EndedJobs {
  std::int64_t jobs = 0;
  Tally tally;
};

struct StragglingJob {
  std::string job_id;
  Straggler straggler;
};

struct WasteReport {
  /// Right now, from the start of the longest spell.
  Period period;
  bool is_now = false;
  Tally::Sum order = Tally::gpu_s;
  WasteRow total;
  ByActivity<Tally> causes;
  /// The worst first. Each has only those that wasted something.
  std::vector<WastefulJob> jobs;
  std::vector<WasteRow> users, accounts;
  std::size_t wasteful_jobs = 0;
  bool simulated = false;
  std::vector<FactorSources> sources;

  // What is counted apart.
  /// All that these jobs used, with any waste of theirs.
  EndedJobs failed, timed_out;
  /// GPUs that no job held, with their share of the hosts.
  Tally idle_nodes;
  /// The same right now, without the hosts. Empty where the nodes' GPUs are not known.
  std::optional<int> unheld_gpus;
  std::optional<Power> unheld_power;
  std::vector<StragglingJob> stragglers;

  /// If not, its waste is unknown, and not 0.
  [[nodiscard]] bool knows_activity() const;
};

/// Keeps the worst of the rows that have waste, in order.
template <class Row>
void rank_rows(std::vector<Row>& rows, const WasteQuery& query) {
  std::erase_if(rows, [](const Row& row) { return row.wasted[Tally::gpu_s] <= 0; });
  std::ranges::stable_sort(rows, std::greater{}, [&](const Row& row) {
    return std::pair(row.wasted.known(query.order), row.wasted[Tally::gpu_s]);
  });
  rows.resize(std::min(rows.size(), query.limit));
}

/// Adds rows up by user and by account.
class OwnerSums {
 public:
  void add(const JobOwner& owner, const WasteRow& row);
  /// Fills in the report's users and accounts.
  void rank_into(WasteReport& report, const WasteQuery& query) const;

 private:
  std::map<std::string, WasteRow> users_, accounts_;
};

Result<WasteReport> waste_in_period(LedgerStore& ledger, const WasteQuery& query,
                                    const FactorSource& source);

/// The spells of waste that have not ended, each from its start.
Result<WasteReport> waste_now(const AgentReports& reports, const WasteQuery& query,
                              const FactorSource& source);

}  // namespace joulepod
