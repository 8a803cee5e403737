#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "operation/ledger/pricing.hpp"
#include "operation/ledger/report_period.hpp"
#include "operation/ledger/usage_selection.hpp"
#include "operation/waste/waste.hpp"

namespace joulepod {
namespace {

/// It reads the usage twice, so that it keeps only one figure for each job of a year, and whole
/// rows for only the worst.
class PeriodWaste {
 public:
  PeriodWaste(LedgerSnapshot& ledger, const WasteQuery& query, WasteReport& report)
      : ledger_(ledger),
        query_(query),
        report_(report),
        selection_(ledger, query.filter, query.abandoned),
        by_label_(selection_.labels.size()) {}

  Result<void> add_up(const FactorSource& source) {
    pieces_ = TRY(price_period(ledger_, report_.period, source, selection_.labels));
    for (const PricedPeriod& piece : pieces_)
      add_sources(report_.sources, piece.factors->factors().sources);
    unsuccessful_ = ledger_.unsuccessful_attempts(report_.period);
    TRY(scan(
        [this](const UsageGroup& usage, const PricedFactors& factors) { count(usage, factors); }));
    sum_labels();
    return add_worst_jobs();
  }

 private:
  template <class Visit>
  Result<void> scan(const Visit& visit) {
    for (const PricedPeriod& piece : pieces_) {
      TRY(selection_.scan(piece.period, LedgerSnapshot::Detail::sums, [&](const UsageGroup& usage) {
        if (piece.counts(usage) && kind_of(usage).use != Use::nested) visit(usage, *piece.factors);
        return true;
      }));
    }
    return {};
  }

  [[nodiscard]] const UsageKind& kind_of(const UsageGroup& usage) const {
    return selection_.labels[usage.label].kind;
  }

  /// Carbon on different bases, or cost in different currencies, has no sum.
  [[nodiscard]] Tally price(const UsageGroup& usage, const PricedFactors& factors) const {
    Tally tally = factors.tally(usage);
    for (const FactorSources& each : report_.sources) {
      if (each.basis != report_.sources.front().basis) tally.forget_carbon();
      if (each.currency != report_.sources.front().currency) tally[Tally::cost] = NAN;
    }
    return tally;
  }

  void count(const UsageGroup& usage, const PricedFactors& factors) {
    const UsageKind& kind = kind_of(usage);
    report_.simulated = report_.simulated || kind.simulated;
    // Imported telemetry can show a process on a GPU of no job that the ledger knows.
    const bool has_no_process =
        kind.activity == Activity::empty || kind.activity == Activity::unknown;
    if (kind.use != Use::job && has_no_process) {
      if (kind.use == Use::idle) report_.idle_nodes.add(price(usage, factors));
      return;
    }
    WasteRow& row = by_label_[usage.label];
    row.gpu_time[kind.activity] += from_ms(usage.amounts.gpu_ms);
    if (usage.attempt) count_if_unsuccessful(usage, factors);
    if (!is_waste(kind.activity)) return;
    const Tally tally = price(usage, factors);
    row.wasted.add(tally);
    if (!usage.attempt) return;
    if (*usage.attempt >= std::ssize(ranks_)) ranks_.resize(*usage.attempt + 1);
    Rank& rank = ranks_[*usage.attempt];
    rank.figure += static_cast<float>(tally.known(query_.order).value_or(0));
    rank.gpu_s += static_cast<float>(tally[Tally::gpu_s]);
  }

  void count_if_unsuccessful(const UsageGroup& usage, const PricedFactors& factors) {
    const auto found = unsuccessful_.find(usage.attempt.value());
    if (found == unsuccessful_.end()) return;
    const JobState state = found->second;
    const bool timed_out = state == JobState::timeout || state == JobState::deadline;
    const bool failed = state == JobState::failed || state == JobState::out_of_memory ||
                        state == JobState::node_fail || state == JobState::boot_fail;
    if (!timed_out && !failed) return;
    EndedJobs& ended = timed_out ? report_.timed_out : report_.failed;
    ended.tally.add(price(usage, factors));
    if (counted_.insert(found->first).second) ++ended.jobs;
  }

  void sum_labels() {
    OwnerSums owners;
    for (std::size_t i = 0; i < by_label_.size(); ++i) {
      const Label& label = selection_.labels[i];
      report_.total.add(by_label_[i]);
      report_.causes[label.kind.activity].add(by_label_[i].wasted);
      const JobOwner no_job{.user = "(no job)", .account = "(no job)"};
      owners.add(label.kind.use == Use::job ? label.owner : no_job, by_label_[i]);
    }
    owners.rank_into(report_, query_);
  }

  Result<void> add_worst_jobs() {
    std::vector<std::int64_t> worst;
    for (std::int64_t attempt = 0; attempt < std::ssize(ranks_); ++attempt) {
      if (ranks_[attempt].gpu_s > 0) worst.push_back(attempt);
    }
    report_.wasteful_jobs = worst.size();
    if (worst.empty()) return {};
    std::ranges::stable_sort(worst, std::greater{}, [&](std::int64_t attempt) {
      return std::pair(ranks_[attempt].figure, ranks_[attempt].gpu_s);
    });
    worst.resize(std::min(worst.size(), query_.limit));

    std::unordered_map<std::int64_t, std::size_t> places;
    for (const std::int64_t id : worst) {
      places[id] = report_.jobs.size();
      report_.jobs.push_back(row_of(ledger_.attempt(id)));
    }
    TRY(scan([&](const UsageGroup& usage, const PricedFactors& factors) {
      const auto place = places.find(usage.attempt.value_or(0));
      if (place == places.end()) return;
      WastefulJob& job = report_.jobs[place->second];
      const Activity activity = kind_of(usage).activity;
      job.gpu_time[activity] += from_ms(usage.amounts.gpu_ms);
      if (is_waste(activity)) job.wasted.add(price(usage, factors));
    }));
    rank_rows(report_.jobs, query_);
    return {};
  }

  static WastefulJob row_of(const Attempt& attempt) {
    WastefulJob job{.job_id = attempt.job_id,
                    .job_name = attempt.name,
                    .owner = attempt.owner,
                    .state = attempt.shown_state().text};
    job.name = attempt.alias.value_or(attempt.job_id);
    return job;
  }

  struct Rank {
    float figure = 0;
    float gpu_s = 0;
  };

  LedgerSnapshot& ledger_;
  const WasteQuery& query_;
  WasteReport& report_;
  UsageSelection selection_;
  std::vector<PricedPeriod> pieces_;
  std::vector<WasteRow> by_label_;
  /// By attempt.
  std::vector<Rank> ranks_;
  std::unordered_map<std::int64_t, JobState> unsuccessful_;
  std::unordered_set<std::int64_t> counted_;
};

}  // namespace

Result<WasteReport> waste_in_period(LedgerStore& ledger, const WasteQuery& query,
                                    const FactorSource& source) {
  WasteReport report{.order = query.order};
  TRY(ledger.read([&](LedgerSnapshot& snapshot) -> Result<void> {
    report.period = TRY(period_to_report(snapshot, query.filter, query.now)).period;
    return PeriodWaste(snapshot, query, report).add_up(source);
  }));
  return report;
}

}  // namespace joulepod
