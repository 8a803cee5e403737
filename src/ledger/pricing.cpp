#include "ledger/pricing.hpp"

namespace joulepod {
namespace {

std::set<std::string> models_in(const std::vector<Label>& labels) {
  std::set<std::string> models;
  for (const Label& label : labels) models.insert(label.kind.gpu_model);
  return models;
}

}  // namespace

PricedFactors::PricedFactors(Factors factors, const std::vector<Label>& labels)
    : index(std::move(factors)) {
  const auto& rates = index.factors().embodied_kg_per_hour;
  for (const Label& label : labels) {
    const auto found = rates.find(label.kind.gpu_model);
    embodied_per_hour.push_back(found == rates.end() ? NAN : found->second);
  }
}

Result<Pricing> Pricing::load(Ledger& ledger, Period period, const FactorSource& source,
                              const std::vector<Instant>& cuts) {
  Pricing pricing;
  pricing.labels_ = ledger.labels();
  const auto current = std::make_shared<const PricedFactors>(
      TRY(source(period, models_in(pricing.labels_))), pricing.labels_);
  auto cut = cuts.begin();
  const auto add = [&](Piece piece) {
    const Instant end = piece.period.end;
    while (piece.period.begin < end) {
      while (cut != cuts.end() && *cut <= piece.period.begin) ++cut;
      piece.period.end = cut == cuts.end() ? end : std::min(end, *cut);
      pricing.pieces_.push_back(piece);
      pricing.ends_ms_.push_back(to_ms(piece.period.end));
      piece.period.begin = piece.period.end;
    }
  };

  Instant reached = period.begin;
  Rows rows = ledger.db.query(
      "SELECT start_ms, end_ms, epoch, closed_ms, closed_by, factors FROM closures"
      " WHERE end_ms > ? AND start_ms < ? ORDER BY start_ms",
      to_ms(period.begin), to_ms(period.end));
  while (rows.next()) {
    const Closure closure{{instant_at_ms(rows.integer(0)), instant_at_ms(rows.integer(1))},
                          rows.integer(2),
                          instant_at_ms(rows.integer(3)),
                          rows.text(4)};
    const auto frozen = std::make_shared<const PricedFactors>(
        TRY(parse_record<Factors>(ledger.db.path(), rows.text(5))), pricing.labels_);
    const Period part = closure.period.clipped_to(period);
    add({{reached, part.begin}, {}, current, current});
    // With no site named today, there is nothing to revise the factors by.
    add({part, closure, frozen, current->index.factors().named ? current : frozen});
    reached = part.end;
  }
  add({{reached, period.end}, {}, current, current});
  return pricing;
}

std::pair<std::size_t, std::size_t> Pricing::pieces_of(const StoredUsage& row) const {
  if (row.end_ms <= to_ms(pieces_.front().period.begin)) return {0, 0};
  const auto first = std::ranges::upper_bound(ends_ms_, row.start_ms);
  const auto last = std::lower_bound(first, ends_ms_.end(), row.end_ms);
  return {first - ends_ms_.begin(),
          std::min<std::size_t>(last - ends_ms_.begin() + 1, ends_ms_.size())};
}

Result<void> close_period(Ledger& ledger, Period period, const FactorSource& source, Instant now,
                          const std::string& by) {
  if (period.end > now)
    return bad_input("the period is not over until {}", format_rfc3339(period.end));
  std::set<std::string> models;
  TRY(ledger.read([&]() -> Result<void> {
    models = models_in(ledger.labels());
    return {};
  }));
  const Factors factors = TRY(source(period, models));
  return ledger.write([&]() -> Result<void> {
    Database& db = ledger.db;
    if (Rows rows =
            db.query("SELECT start_ms, end_ms FROM closures WHERE end_ms > ? AND start_ms < ?",
                     to_ms(period.begin), to_ms(period.end));
        rows.next()) {
      const Period closed{instant_at_ms(rows.integer(0)), instant_at_ms(rows.integer(1))};
      if (closed == period) return {};
      return bad_input("{} to {} is closed already; close a period that does not overlap it",
                       format_rfc3339(closed.begin), format_rfc3339(closed.end));
    }
    if (factors.provisional)
      return failure(
          "closing is for good, and a provider did not answer; try again, or give --grid and "
          "--weather");
    if (!factors.sources.grid)
      return bad_input(
          "closing is for good, and there is no grid to count carbon by; give --site or --grid");
    db.execute("INSERT INTO closures SELECT ?, ?, epoch, ?, ?, ? FROM ledger", to_ms(period.begin),
               to_ms(period.end), to_ms(now), by, compact(to_record(factors)));
    db.execute("UPDATE ledger SET epoch = epoch + 1");
    return {};
  });
}

bool add_sources(std::vector<FactorSources>& all, const FactorSources& sources) {
  if (std::ranges::count(all, sources) == 0) all.push_back(sources);
  return std::ranges::all_of(
      all, [&](const FactorSources& each) { return each.basis == sources.basis; });
}

}  // namespace joulepod
