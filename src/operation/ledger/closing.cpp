#include "operation/ledger/closing.hpp"

#include "base/core/limits.hpp"
#include "base/formats/human.hpp"

namespace joulepod {
namespace {

/// A period is poor if more than this share of it, or of its GPU time, is not known.
constexpr double most_missing_share = 0.1;
/// Imported jobs say nothing of the time between them, so a pause as long as a weekend is no gap.
constexpr Duration longest_pause_in_imports = 3 * units::day;

double share_within(std::vector<Period> spans, Period period) {
  Duration covered;
  for (const Period& span : join_periods(std::move(spans), {}))
    covered += std::max(Duration{}, span.clipped_to(period).length());
  return covered / period.length();
}

/// The time that imported jobs cover on any node, since a node with no job may have been idle. The
/// longest few of many jobs are left out: a long job does not show that the import also has the
/// jobs that started while it ran.
std::vector<Period> imported_history(const Coverage& coverage) {
  constexpr std::size_t many = 10;
  std::vector<Period> all;
  for (const auto& [node, spans] : coverage.imported)
    all.insert(all.end(), spans.begin(), spans.end());
  if (all.size() >= many) {
    std::ranges::sort(all, {}, &Period::length);
    const Duration usual = all[all.size() - 2 - all.size() / 50].length();
    std::erase_if(all, [&](Period span) { return span.length() > 2 * usual; });
  }
  return join_periods(std::move(all), longest_pause_in_imports);
}

FiledFigures figures_of(const ReportRow& row) {
  FiledFigures figures = row.tally.figures();
  figures.jobs = row.jobs;
  return figures;
}

Result<Report> whole_report(LedgerStore& ledger, Period period, const FactorSource& source) {
  return make_report(
      ledger, {.filter = {.from = period.begin, .to = period.end}, .by = {Grouping::account}},
      source);
}

/// Empty for a period that is fit to close.
std::optional<std::string> why_poor(const Report& report, double covered) {
  const Tally& total = report.total.tally;
  if (total[Tally::rows] == 0) return "the ledger has no usage in it";
  if (covered < 1 - most_missing_share)
    return fmt::format("the ledger covers only {} of it", format_share(covered));
  const double missing = (total[Tally::unknown_gpu_s] + total[Tally::unseen_gpu_s]) /
                         std::max(total[Tally::gpu_s], 1.0);
  if (missing > most_missing_share)
    return fmt::format("{} of its GPU time is unknown or was not seen", format_share(missing));
  return std::nullopt;
}

std::string period_in_words(Period period) {
  return fmt::format("{} to {}", format_rfc3339(period.begin), format_rfc3339(period.end));
}

}  // namespace

double covered_share(const Coverage& coverage, Period period) {
  if (coverage.metered.empty()) return share_within(imported_history(coverage), period);
  double sum = 0;
  for (const auto& [node, metered] : coverage.metered) {
    std::vector<Period> spans;
    if (const auto found = coverage.imported.find(node); found != coverage.imported.end())
      spans = join_periods(found->second, longest_pause_in_imports);
    spans.insert(spans.end(), metered.begin(), metered.end());
    sum += share_within(std::move(spans), period);
  }
  return sum / static_cast<double>(coverage.metered.size());
}

std::string describe(const FiledFigures& figures) {
  const auto in = [](std::optional<double> amount, auto unit) {
    return amount ? format(*amount * unit) : "an unknown amount";
  };
  return fmt::format("{} {}, {} GPU-hours, {} of facility energy and {} of CO2e", figures.jobs,
                     figures.jobs == 1 ? "job" : "jobs", format_number(figures.gpu_hours),
                     in(figures.facility_energy_kwh, units::kWh), in(figures.carbon_kg, units::kg));
}

Result<std::optional<FiledFigures>> close_period(LedgerStore& ledger, const CloseOrder& order,
                                                 const FactorSource& source) {
  const Period period = order.period;
  if (period.end > order.now)
    return bad_input("the period is not over until {}", format_rfc3339(period.end));
  std::set<std::string> models;
  std::optional<Period> closed;
  Coverage coverage;
  Period priced = period;
  TRY(ledger.read([&](LedgerSnapshot& snapshot) -> Result<void> {
    models = gpu_models_in(snapshot.labels());
    priced = with_earliest_starts(snapshot, period);
    if (const auto all = snapshot.closures(period); !all.empty()) closed = all[0].first.period;
    // The margin finds a node that was metered until just before the period, and is missing in it.
    const Duration margin = std::min(period.length(), 7 * units::day);
    coverage = snapshot.coverage({period.begin - margin, period.end + longest_pause_in_imports});
    std::erase_if(coverage.metered, [&](const auto& node) {
      return std::ranges::min(node.second, {}, &Period::begin).begin >= period.end;
    });
    return {};
  }));
  if (closed == period) return std::nullopt;
  if (closed) {
    return bad_input("{} is closed already; close a period that does not overlap it",
                     period_in_words(*closed));
  }

  const Factors factors = TRY(source(priced, models));
  if (factors.provisional)
    return failure("a provider did not answer; try again, or give --grid and --weather");
  if (!factors.sources.grid)
    return bad_input("there is no grid to count carbon by; give --site or --grid");
  const auto those_factors = [&](Period /*period*/, const std::set<std::string>& /*models*/) {
    return Result<Factors>(factors);
  };
  const Report report = TRY(whole_report(ledger, period, those_factors));
  const FiledFigures figures = figures_of(report.total);
  if (const auto poor = why_poor(report, covered_share(coverage, period)); poor && !order.force) {
    return needs_force(
        "{} is not closed, since {}. It would freeze {}. Import what is missing, or add --force "
        "(force=true in the API)",
        period_in_words(period), *poor,
        report.total.tally[Tally::rows] == 0 ? "nothing" : describe(figures));
  }
  TRY(ledger.close_period(
      {.period = period, .closed = order.now, .closed_by = order.by, .timezone = order.timezone},
      factors, order.groupings));
  return figures;
}

Result<Reopening> reopen_period(LedgerStore& ledger, const ReopenOrder& order,
                                const FactorSource& source) {
  const Report report = TRY(whole_report(ledger, order.period, source));
  if (report.closures.empty()) return bad_input("{} is not closed", period_in_words(order.period));
  const Closure& closure = report.closures.front();
  if (closure.period != order.period) {
    return bad_input("the period that was closed is {}; name exactly that with --from and --to",
                     period_in_words(closure.period));
  }
  if (order.reason.size() > limits::comment_bytes)
    return bad_input("the reason is past the limit of {} bytes", limits::comment_bytes);
  Reopening reopening{.closure = closure,
                      .reopened = order.now,
                      .reopened_by = order.by,
                      .reason = order.reason,
                      .total = figures_of(report.total)};
  for (const ReportRow& row : report.rows) {
    if (row.tally[Tally::rows] > 0) reopening.accounts[row.name] = figures_of(row);
  }
  TRY(ledger.reopen_period(reopening));
  return reopening;
}

}  // namespace joulepod
