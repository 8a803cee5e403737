#include "operation/ledger/report.hpp"

#include <deque>
#include <set>

#include "operation/ledger/report_groups.hpp"
#include "operation/ledger/report_period.hpp"
#include "operation/ledger/usage_selection.hpp"

namespace joulepod {
namespace {

Duration chart_step(Period period) {
  Duration step = 30 * units::day;
  for (const Duration finer :
       {7 * units::day, units::day, 6 * units::h, units::h, 15 * units::min, units::min}) {
    if (period.length() / finer <= 200) step = finer;
  }
  return step;
}

/// The times of which the ledger knows any node's usage, in whole seconds.
std::vector<Period> covered_times(LedgerSnapshot& ledger, Period period, Duration least_gap) {
  const Coverage coverage = ledger.coverage(period);
  std::vector<Period> spans;
  for (const auto* by_node : {&coverage.metered, &coverage.imported}) {
    for (const auto& [node, own] : *by_node) {
      for (const Period span : own)
        spans.push_back(
            {floor_to(span.begin, units::s), Instant{ceil_to(span.end - Instant{}, units::s)}});
    }
  }
  return join_periods(std::move(spans), least_gap);
}

/// Steps are also cut where the ledger's coverage begins and ends. A step's mean power is
/// otherwise too low by the time of which nothing is known.
std::vector<std::pair<Period, Tally>> empty_timeline(LedgerSnapshot& ledger, Period period) {
  const Duration step = chart_step(period);
  std::set<Instant> edges{period.end};
  for (Instant t = floor_to(period.begin, step); t < period.end; t = t + step) edges.insert(t);
  for (const Period covered : covered_times(ledger, period, step / 100))
    edges.insert({covered.begin, covered.end});
  std::vector<std::pair<Period, Tally>> timeline;
  Instant begin = period.begin;
  for (const Instant end : edges) {
    if (end <= begin || end > period.end) continue;
    timeline.emplace_back(Period{begin, end}, Tally{});
    begin = end;
  }
  return timeline;
}

/// Counts each attempt once in the total, and once in each group that it has usage in.
class JobCounter {
 public:
  void add(std::int64_t attempt, std::uint32_t group) {
    if (attempt >= std::ssize(first_group_)) first_group_.resize(attempt + 1, none);
    if (first_group_[attempt] == none) first_group_[attempt] = group;
    if (first_group_[attempt] != group)
      other_groups_.push_back(static_cast<std::uint64_t>(attempt) << group_bits | group);
  }

  void count_into(Report& report) {
    for (const std::uint32_t group : first_group_) {
      if (group == none) continue;
      ++report.rows[group].jobs;
      ++report.total.jobs;
    }
    std::ranges::sort(other_groups_);
    other_groups_.erase(std::unique(other_groups_.begin(), other_groups_.end()),
                        other_groups_.end());
    for (const std::uint64_t each : other_groups_) ++report.rows[each % (1U << group_bits)].jobs;
  }

 private:
  static constexpr std::uint32_t none = UINT32_MAX;
  static constexpr unsigned group_bits = 24;

  /// By attempt.
  std::vector<std::uint32_t> first_group_;
  std::deque<std::uint64_t> other_groups_;
};

class ReportBuilder {
 public:
  ReportBuilder(LedgerSnapshot& ledger, const ReportQuery& query, const UsageSelection& selection,
                Report& report)
      : labels_(selection.labels), report_(report), groups_(ledger, query, selection, report) {
    for (const CalendarStep& step : groups_.steps())
      calendar_ends_ms_.push_back(to_ms(step.period.end));
    if (query.with_timeline) report.timeline = empty_timeline(ledger, report.period);
    for (const auto& [step, tally] : report.timeline) step_ends_ms_.push_back(to_ms(step.end));
  }

  void begin(const PricedPeriod& piece) { groups_.begin_piece(piece.closure); }

  void add(const UsageGroup& usage, const PricedPeriod& piece) {
    if (calendar_ends_ms_.size() == 1) return add_to_row(usage, 0, piece);
    const Segment extent = usage.extent();
    std::size_t step =
        std::ranges::upper_bound(calendar_ends_ms_, extent.start_ms) - calendar_ends_ms_.begin();
    if (extent.end_ms <= calendar_ends_ms_.at(step)) return add_to_row(usage, step, piece);
    UsageCutter cutter(usage, extent.start_ms);
    for (std::int64_t reached_ms = extent.start_ms; reached_ms < extent.end_ms; ++step) {
      reached_ms = calendar_ends_ms_.at(step);
      const UsageGroup& part = cutter.cut_up_to(reached_ms);
      if (!part.segments.empty()) add_to_row(part, step, piece);
    }
  }

  void finish(const std::vector<PricedPeriod>& pieces) {
    jobs_.count_into(report_);
    std::erase_if(report_.rows, [](const ReportRow& row) {
      return row.tally[Tally::rows] == 0 && row.tally[Tally::unseen_gpu_s] == 0 &&
             row.adjustment[Tally::rows] == 0;
    });
    std::ranges::stable_sort(report_.rows, {}, [](const ReportRow& row) {
      return std::tuple(row.start, -row.tally[Tally::facility_mj], std::string_view(row.name));
    });
    for (const auto& [name, method] : method_names) {
      const auto i = static_cast<std::size_t>(method);
      if (gpu_mj_[i] > 0) report_.gpu_methods[method] = gpu_mj_[i] / 1000 * units::J;
      if (host_mj_[i] > 0) report_.host_methods[method] = host_mj_[i] / 1000 * units::J;
    }

    bool one_basis = true;
    bool same_basis_today = true;
    bool one_currency = true;
    report_.wholly_closed = true;
    for (const PricedPeriod& piece : pieces) {
      const FactorSources& sources = piece.factors->factors().sources;
      one_basis = add_sources(report_.sources, sources);
      one_currency = one_currency && sources.currency == report_.sources.front().currency;
      same_basis_today =
          same_basis_today && sources.basis == piece.current->factors().sources.basis;
      report_.wholly_closed = report_.wholly_closed && piece.closure;
      if (piece.closure) report_.closures.push_back(*piece.closure);
    }
    for (ReportRow& row : report_.rows) {
      if (!one_basis) row.tally.forget_carbon();
      if (!one_basis || !same_basis_today) row.adjustment.forget_carbon();
      if (!one_currency) row.tally[Tally::cost] = NAN;
      report_.total.tally.add(row.tally);
      report_.total.adjustment.add(row.adjustment);
    }
    const auto moved = [&](Tally::Sum sum) {
      return std::abs(report_.total.adjustment[sum]) > 1e-9 * std::abs(report_.total.tally[sum]);
    };
    report_.adjusted = report_.adjusted || moved(Tally::facility_mj) || moved(Tally::carbon_kg);
  }

 private:
  void add_to_row(const UsageGroup& usage, std::size_t step, const PricedPeriod& piece) {
    const std::uint32_t group = groups_.row_of(usage, step);
    ReportRow& target = report_.rows[group];
    const bool counts = piece.counts(usage);
    const bool counts_today = !usage.epochs.removed;
    if (labels_[usage.label].kind.use == Use::nested) {
      const Duration unseen = counts ? from_ms(usage.amounts.gpu_ms) : Duration{};
      target.tally[Tally::unseen_gpu_s] += unseen / units::s;
      report_.unseen_but_counted += unseen;
      return;
    }
    if (counts) {
      const Tally tally = piece.factors->tally(usage);
      target.tally.add(tally);
      if (!step_ends_ms_.empty()) add_to_timeline(usage, tally, *piece.factors);
      const UsageKind& kind = labels_[usage.label].kind;
      gpu_mj_[static_cast<std::size_t>(kind.gpu_method)] += tally[Tally::gpu_mj];
      host_mj_[static_cast<std::size_t>(kind.host_method)] += tally[Tally::host_mj];
      if (usage.attempt) jobs_.add(*usage.attempt, group);
      if (counts_today && piece.current == piece.factors) return;
      Tally change = counts_today ? piece.current->tally(usage) : Tally{};
      change.add(tally, -1);
      target.adjustment.add(change);
    } else if (counts_today) {
      target.adjustment.add(piece.current->tally(usage));
    }
    report_.adjusted = report_.adjusted || counts != counts_today;
  }

  void add_to_timeline(const UsageGroup& usage, const Tally& whole, const PricedFactors& factors) {
    const Segment extent = usage.extent();
    std::size_t step =
        std::ranges::upper_bound(step_ends_ms_, extent.start_ms) - step_ends_ms_.begin();
    if (extent.end_ms <= step_ends_ms_.at(step)) return report_.timeline[step].second.add(whole);
    UsageCutter cutter(usage, extent.start_ms);
    for (std::int64_t reached_ms = extent.start_ms; reached_ms < extent.end_ms; ++step) {
      reached_ms = step_ends_ms_.at(step);
      const UsageGroup& part = cutter.cut_up_to(reached_ms);
      if (!part.segments.empty()) report_.timeline[step].second.add(factors.tally(part));
    }
  }

  const std::vector<Label>& labels_;
  Report& report_;
  ReportGroups groups_;
  std::vector<std::int64_t> calendar_ends_ms_;
  std::vector<std::int64_t> step_ends_ms_;
  JobCounter jobs_;
  std::array<double, method_names.size()> gpu_mj_{};
  std::array<double, method_names.size()> host_mj_{};
};

}  // namespace

Result<Report> make_report(LedgerStore& ledger, const ReportQuery& query,
                           const FactorSource& source) {
  Report report{.by = query.by, .total = {"(total)"}};
  TRY(ledger.read([&](LedgerSnapshot& snapshot) -> Result<void> {
    ReportPeriod found = TRY(period_to_report(snapshot, query.filter, query.now));
    report.period = with_meters(snapshot, query.filter, found);
    report.zone = query.calendar.zone_at(report.period.begin);
    report.stray = std::move(found.stray);
    UsageSelection selection(snapshot, query.filter, query.abandoned);
    // Making factors can ask a provider, so usage and savings share them.
    const Factors current = TRY(source(report.period, gpu_models_in(selection.labels)));
    const auto factors = [&](Period period, const std::set<std::string>& models) {
      return period == report.period ? Result<Factors>(current) : source(period, models);
    };
    const auto pieces = TRY(price_period(snapshot, report.period, factors, selection.labels));
    ReportBuilder builder(snapshot, query, selection, report);
    BalanceBuilder balances(snapshot, query.filter, pieces);
    DemandBuilder demand(query.filter, pieces);
    const auto has_too_many_rows = [&] { return report.rows.size() > most_report_rows; };
    for (const PricedPeriod& piece : pieces) {
      builder.begin(piece);
      const auto add = [&](const UsageGroup& usage) {
        builder.add(usage, piece);
        const UsageKind& kind = selection.labels[usage.label].kind;
        if (kind.use != Use::nested && piece.counts(usage)) {
          balances.add(usage, kind, piece);
          demand.add(usage);
        }
        return !has_too_many_rows();
      };
      Result<void> scanned = selection.scan(piece.period, LedgerSnapshot::Detail::sums, add);
      if (has_too_many_rows())
        return bad_input(
            "the report is past the limit of {} rows; give fewer keys or a shorter period",
            most_report_rows);
      TRY(std::move(scanned));
    }
    builder.finish(pieces);
    report.balances = balances.finish();
    report.has_late_readings = balances.has_late_readings();
    report.demand = TRY(demand.finish(snapshot));

    TRY(scan_savings(
        snapshot, {.period = report.period, .filter = query.filter, .abandoned = query.abandoned},
        factors, [&](const CountedSaving& saving) { report.saved.add(saving); }));
    report.undated_jobs = snapshot.undated_jobs(query.filter);
    // Reopenings hold the whole ledger's figures, and a user may be limited to their own.
    if (!query.filter.user) report.reopenings = snapshot.reopenings(report.period);
    return {};
  }));
  return report;
}

Result<void> for_each_audit_line(LedgerStore& ledger, const ReportQuery& query,
                                 const FactorSource& source,
                                 const std::function<Result<void>(const AuditLine&)>& visit) {
  return ledger.read([&](LedgerSnapshot& snapshot) -> Result<void> {
    const Period period = TRY(period_to_report(snapshot, query.filter, query.now)).period;
    UsageSelection selection(snapshot, query.filter, query.abandoned);
    const auto pieces = TRY(price_period(snapshot, period, source, selection.labels));
    for (const PricedPeriod& piece : pieces) {
      Result<void> visited;
      Result<void> scanned =
          selection.scan(piece.period, LedgerSnapshot::Detail::rows, [&](const UsageGroup& usage) {
            if (!piece.counts(usage) || selection.labels[usage.label].kind.use == Use::nested)
              return true;
            const std::string job_id = usage.attempt ? snapshot.job_id_of(*usage.attempt) : "";
            visited = visit({.period = usage.extent().period(),
                             .label = selection.labels[usage.label],
                             .node = selection.nodes[usage.node],
                             .job_id = job_id,
                             .tally = piece.factors->tally(usage),
                             .sources = piece.factors->factors().sources});
            return visited.has_value();
          });
      TRY(std::move(visited));
      TRY(std::move(scanned));
    }
    return {};
  });
}

}  // namespace joulepod
