#pragma once

#include "ledger/tally.hpp"

namespace joulepod {

struct Closure {
  Period period;
  /// It counts the rows that the ledger had in this epoch.
  std::int64_t epoch = 0;
  Instant closed;
  std::string closed_by;
};

/// Factors with what they come to for each label.
struct PricedFactors {
  PricedFactors(Factors factors, const std::vector<Label>& labels);

  FactorIndex index;
  std::vector<double> embodied_per_hour;
};

/// A period cut where closed periods begin and end, each piece with its factors.
class Pricing {
 public:
  struct Piece {
    Period period;
    /// Empty while it is open.
    std::optional<Closure> closure;
    /// The closure's, or else today's.
    std::shared_ptr<const PricedFactors> factors;
    /// What a closed piece would have today.
    std::shared_ptr<const PricedFactors> current;
  };

  /// Inside `read`. `cuts` are further edges, in rising order.
  static Result<Pricing> load(Ledger& ledger, Period period, const FactorSource& source,
                              const std::vector<Instant>& cuts = {});

  [[nodiscard]] const std::vector<Label>& labels() const { return labels_; }
  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_; }
  /// The pieces that a row reaches into, as [first, last).
  [[nodiscard]] std::pair<std::size_t, std::size_t> pieces_of(const StoredUsage& row) const;
  [[nodiscard]] Tally tally(const StoredUsage& row, Period period,
                            const PricedFactors& factors) const {
    return Tally::of(row, labels_.at(row.label).kind, period, factors.index,
                     factors.embodied_per_hour[row.label]);
  }

 private:
  std::vector<Label> labels_;
  std::vector<Piece> pieces_;
  std::vector<std::int64_t> ends_ms_;
};

/// Freezes a period that is over: its rows as they are now, and the factors that `source` gives.
/// Closing the same period again changes nothing.
Result<void> close_period(Ledger& ledger, Period period, const FactorSource& source, Instant now,
                          const std::string& by);

/// Adds those that are new. False if they then differ in basis, so that carbon cannot be added up.
bool add_sources(std::vector<FactorSources>& all, const FactorSources& sources);

}  // namespace joulepod
