#include "ledger/report.hpp"

#include "core/limits.hpp"

namespace joulepod {
namespace {

/// An open end of the period is where the ledger's usage ends.
Result<Period> period_of(Ledger& ledger, const UsageFilter& filter) {
  Database& db = ledger.db;
  const auto first = db.integer("SELECT min(start_ms) FROM usage WHERE start_ms > 0");
  const auto last = db.integer(
      "SELECT max(end_ms) FROM usage WHERE start_ms > 0 AND start_ms >="
      " (SELECT max(start_ms) FROM usage) - (SELECT longest_row_ms FROM ledger)");
  Period period;
  period.begin = filter.from.value_or(first ? floor_to(instant_at_ms(*first), units::s)
                                            : filter.to.value_or(Instant{units::s}) - units::s);
  period.end = filter.to.value_or(Instant{ceil_to(from_ms(last.value_or(0)), units::s)});
  if (period.empty() && filter.from && filter.to) return bad_input("--to must be after --from");
  if (period.empty())
    period = filter.to ? Period{period.end - units::s, period.end}
                       : Period{period.begin, period.begin + units::s};
  if (period.length() > limits::report_period)
    return bad_input("the period is past the limit of 30 years; give --from and --to");
  return period;
}

std::vector<Instant> chart_edges(Period period) {
  Duration step = 30 * units::day;
  for (const Duration finer :
       {7 * units::day, units::day, 6 * units::h, units::h, 15 * units::min, units::min}) {
    if (period.length() / finer <= 200) step = finer;
  }
  std::vector<Instant> edges;
  for (Instant t = floor_to(period.begin, step) + step; t < period.end; t = t + step)
    edges.push_back(t);
  return edges;
}

struct Epochs {
  std::int64_t added = 0;
  std::optional<std::int64_t> removed;

  [[nodiscard]] bool counts_in(const Pricing::Piece& piece) const {
    if (!piece.closure) return !removed;
    return added <= piece.closure->epoch && removed.value_or(INT64_MAX) > piece.closure->epoch;
  }
};

/// Calls `visit(row, epochs, piece)` for each piece of each row that the filter admits.
template <class Visit>
void scan_usage(Ledger& ledger, const UsageFilter& filter, const Pricing& pricing,
                const std::vector<std::string>& nodes, const Visit& visit) {
  std::vector<bool> label_counts;
  std::vector<bool> node_counts;
  label_counts.reserve(pricing.labels().size());
  node_counts.reserve(nodes.size());
  for (const Label& label : pricing.labels())
    label_counts.push_back(label.kind.use != Use::nested && filter.admits(label));
  for (const std::string& node : nodes)
    node_counts.push_back(!filter.nodes || filter.nodes->contains(node));
  Rows rows = ledger.db.query("SELECT " USAGE_COLUMNS
                              ", added, removed FROM usage u"
                              " WHERE start_ms >= ?1 - (SELECT longest_row_ms FROM ledger) AND "
                              "start_ms < ?2 AND end_ms > ?1",
                              to_ms(pricing.pieces().front().period.begin),
                              to_ms(pricing.pieces().back().period.end));
  while (rows.next()) {
    const StoredUsage row = stored_usage_in(rows);
    if (!label_counts.at(row.label) || !node_counts.at(row.node)) continue;
    const Epochs epochs{rows.integer(usage_column_count),
                        rows.maybe_integer(usage_column_count + 1)};
    for (auto [piece, end] = pricing.pieces_of(row); piece < end; ++piece)
      visit(row, epochs, piece);
  }
}

std::string group_name(const Label& label, Grouping by) {
  if (by == Grouping::profile) return label.kind.profile;
  if (label.kind.use != Use::job) return fmt::format("({})", name_in(use_names, label.kind.use));
  const JobOwner& owner = label.owner;
  return by == Grouping::user      ? owner.user
         : by == Grouping::account ? owner.account
                                   : owner.partition;
}

class ReportBuilder {
 public:
  ReportBuilder(const ReportQuery& query, const Pricing& pricing,
                const std::vector<std::string>& nodes, Report& report)
      : pricing_(pricing),
        report_(report),
        by_node_(query.by == Grouping::node || query.by == Grouping::group) {
    std::map<std::string, std::uint32_t> known;
    const auto add_group = [&](const std::string& name) {
      const auto [entry, added] =
          known.try_emplace(name.empty() ? "(none)" : name, report.rows.size());
      if (added) report.rows.push_back({entry->first});
      groups_.push_back(entry->second);
    };
    if (by_node_) {
      for (const std::string& node : nodes)
        add_group(query.by == Grouping::node ? node : query.group_of(node));
    } else {
      for (const Label& label : pricing.labels()) add_group(group_name(label, query.by));
    }
    for (const Pricing::Piece& piece : pricing.pieces())
      report.timeline.emplace_back(piece.period, Tally{});
  }

  void add(const StoredUsage& row, const Epochs& epochs, std::size_t index) {
    const Pricing::Piece& piece = pricing_.pieces()[index];
    const std::uint32_t group = groups_[by_node_ ? row.node : row.label];
    ReportRow& target = report_.rows[group];
    const bool counts = epochs.counts_in(piece);
    if (counts) {
      const Tally tally = pricing_.tally(row, piece.period, *piece.factors);
      target.tally.add(tally);
      report_.timeline[index].second.add(tally);
      const UsageKind& kind = pricing_.labels()[row.label].kind;
      gpu_mj_[static_cast<std::size_t>(kind.gpu_method)] += tally[Tally::gpu_mj];
      host_mj_[static_cast<std::size_t>(kind.host_method)] += tally[Tally::host_mj];
      const std::uint64_t membership =
          static_cast<std::uint64_t>(row.run.value_or(0)) << 24 | group;
      if (row.run && (memberships_.empty() || memberships_.back() != membership))
        memberships_.push_back(membership);
    }
    if (!piece.closure) return;
    report_.adjusted = report_.adjusted || counts == epochs.removed.has_value();
    Tally change;
    if (!epochs.removed) change = pricing_.tally(row, piece.period, *piece.current);
    if (counts) change.add(pricing_.tally(row, piece.period, *piece.factors), -1);
    target.adjustment.add(change);
  }

  void finish() {
    count_jobs();
    std::erase_if(report_.rows, [](const ReportRow& row) {
      return row.tally[Tally::rows] == 0 && row.adjustment[Tally::rows] == 0;
    });
    std::ranges::stable_sort(report_.rows, std::greater{},
                             [](const ReportRow& row) { return row.tally[Tally::facility_mj]; });
    for (const auto& [name, method] : method_names) {
      const auto i = static_cast<std::size_t>(method);
      if (gpu_mj_[i] > 0) report_.gpu_methods[method] = gpu_mj_[i] / 1000 * units::J;
      if (host_mj_[i] > 0) report_.host_methods[method] = host_mj_[i] / 1000 * units::J;
    }

    bool one_basis = true;
    bool same_basis_today = true;
    bool one_currency = true;
    report_.wholly_closed = true;
    for (const Pricing::Piece& piece : pricing_.pieces()) {
      const FactorSources& sources = piece.factors->index.factors().sources;
      one_basis = add_sources(report_.sources, sources);
      one_currency = one_currency && sources.currency == report_.sources.front().currency;
      same_basis_today =
          same_basis_today && sources.basis == piece.current->index.factors().sources.basis;
      report_.wholly_closed = report_.wholly_closed && piece.closure;
      if (piece.closure &&
          (report_.closures.empty() || report_.closures.back().epoch != piece.closure->epoch)) {
        report_.closures.push_back(*piece.closure);
      }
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
  void count_jobs() {
    std::ranges::sort(memberships_);
    for (std::size_t i = 0; i < memberships_.size(); ++i) {
      if (i > 0 && memberships_[i] == memberships_[i - 1]) continue;
      ++report_.rows[memberships_[i] & 0xffffff].jobs;
      if (i == 0 || memberships_[i] >> 24 != memberships_[i - 1] >> 24) ++report_.total.jobs;
    }
  }

  const Pricing& pricing_;
  Report& report_;
  bool by_node_;
  /// By node or by label.
  std::vector<std::uint32_t> groups_;
  /// A run's id, above 24 bits of a group's.
  std::vector<std::uint64_t> memberships_;
  std::array<double, method_names.size()> gpu_mj_{};
  std::array<double, method_names.size()> host_mj_{};
};

}  // namespace

bool UsageFilter::admits(const Label& label) const {
  const auto fits = [](const std::optional<std::string>& wanted, const std::string& value) {
    return !wanted || *wanted == value;
  };
  const bool wants_jobs = user || account || partition;
  return (!wants_jobs || label.kind.use == Use::job || label.kind.use == Use::nested) &&
         fits(user, label.owner.user) && fits(account, label.owner.account) &&
         fits(partition, label.owner.partition) && fits(profile, label.kind.profile);
}

Result<Report> make_report(Ledger& ledger, const ReportQuery& query, const FactorSource& source) {
  Report report{.by = query.by, .total = {"(total)"}};
  TRY(ledger.read([&]() -> Result<void> {
    report.period = TRY(period_of(ledger, query.filter));
    const Pricing pricing =
        TRY(Pricing::load(ledger, report.period, source, chart_edges(report.period)));
    const std::vector<std::string> nodes = ledger.node_names();
    ReportBuilder builder(query, pricing, nodes, report);
    scan_usage(ledger, query.filter, pricing, nodes,
               [&](const StoredUsage& row, const Epochs& epochs, std::size_t piece) {
                 builder.add(row, epochs, piece);
               });
    builder.finish();
    report.undated_jobs = ledger.db.integer("SELECT count(*) FROM runs WHERE start_ms = 0").value();
    return {};
  }));
  return report;
}

Result<void> for_each_audit_line(Ledger& ledger, const UsageFilter& filter,
                                 const FactorSource& source,
                                 const std::function<void(const AuditLine&)>& visit) {
  return ledger.read([&]() -> Result<void> {
    const Pricing pricing = TRY(Pricing::load(ledger, TRY(period_of(ledger, filter)), source));
    const std::vector<std::string> nodes = ledger.node_names();
    scan_usage(
        ledger, filter, pricing, nodes,
        [&](const StoredUsage& row, const Epochs& epochs, std::size_t index) {
          const Pricing::Piece& piece = pricing.pieces()[index];
          if (!epochs.counts_in(piece)) return;
          Rows run = ledger.db.query("SELECT job_id FROM runs WHERE id = ?", row.run);
          const std::string job_id = run.next() ? run.text(0) : "";
          const Period part =
              piece.period.clipped_to({instant_at_ms(row.start_ms), instant_at_ms(row.end_ms)});
          visit({part, pricing.labels()[row.label], nodes[row.node], job_id,
                 pricing.tally(row, part, *piece.factors), piece.factors->index.factors().sources});
        });
    return {};
  });
}

}  // namespace joulepod
