#include "operation/ledger/receipt.hpp"

#include "operation/ledger/live_attempts.hpp"
#include "operation/ledger/receipt_details.hpp"
#include "operation/ledger/unseen.hpp"

namespace joulepod {
namespace {

/// An array with more tasks comes without their power.
constexpr std::size_t most_power_charts = 100;
constexpr std::size_t most_notes = 50;

/// A note that several nodes have is given once.
void add_node_notes(const Attempt& attempt, Receipt& receipt) {
  std::set<std::string_view> given;
  for (const AttemptStay& each : attempt.stays) {
    const Duration error = attempt.clock_error_of(each.stay);
    if (error != Duration{} && receipt.clock_errors.size() < most_notes)
      receipt.clock_errors.emplace_back(each.node, error);
    for (const std::string& note : each.stay.notes) {
      if (receipt.notes.size() >= most_notes || given.contains(note)) continue;
      given.insert(note);
      receipt.notes.push_back(each.node + ": " + note);
    }
  }
}

/// Every node that reports gives the whole job's counts.
JobProgress highest_progress(const Attempt& attempt, JobProgress highest) {
  for (const AttemptStay& each : attempt.stays) {
    highest.steps = std::max(highest.steps, each.stay.progress.steps);
    highest.tokens = std::max(highest.tokens, each.stay.progress.tokens);
  }
  return highest;
}

Receipt receipt_without_usage(const Attempt& attempt) {
  Receipt receipt{.job_id = attempt.job_id,
                  .alias = attempt.alias,
                  .cluster = attempt.cluster,
                  .name = attempt.name,
                  .owner = attempt.owner,
                  .period = attempt.period,
                  .running = attempt.is_running(),
                  .metered = !attempt.stays.empty(),
                  .imported = attempt.imported_gpus.has_value()};
  receipt.state = attempt.shown_state();
  receipt.gpus = attempt.metered_gpus();
  for (const AttemptStay& each : attempt.stays) {
    receipt.nodes.insert(each.node);
    receipt.end_estimated = receipt.end_estimated || each.stay.end_estimated;
    if (!each.stay.finished && (each.lost || attempt.end_confirmed))
      receipt.lost_nodes.push_back(each.node);
    if (!receipt.estimate) receipt.estimate = each.stay.estimate;
  }
  add_node_notes(attempt, receipt);
  receipt.findings = gpu_findings(attempt);
  if (receipt.metered && !receipt.running && !attempt.end_confirmed && !attempt.was_seen_to_end())
    receipt.end_estimated = true;

  const std::vector<std::string> silent = silent_nodes(attempt);
  if (!attempt.settled && !receipt.imported) {
    receipt.missing_nodes = silent;
  } else if (!silent.empty()) {
    receipt.gpus += receipt.gpus * static_cast<double>(silent.size()) /
                    static_cast<double>(attempt.stays.size());
    std::ranges::copy(silent, std::back_inserter(receipt.lost_nodes));
  }
  if (receipt.imported && (!silent.empty() || receipt.gpus < *attempt.imported_gpus))
    receipt.gpus = *attempt.imported_gpus;
  return receipt;
}

/// With no date, only its IT energy can be known.
void forget_what_needs_a_date(Receipt& receipt) {
  receipt.sources.clear();
  receipt.tally.forget_carbon();
  for (const Tally::Sum sum : {Tally::facility_mj, Tally::distribution_mj, Tally::water_l,
                               Tally::cost, Tally::market_carbon_kg, Tally::typical_mj}) {
    receipt.tally[sum] = NAN;
  }
}

/// Spans of whole seconds that cover the periods. A gap of over a year is left out, so that one job
/// with a wrong date does not cause decades to be priced.
std::vector<Period> spans_covering(std::vector<Period> periods) {
  for (Period& each : periods)
    each = {floor_to(each.begin, units::s), floor_to(each.end, units::s) + units::s};
  return join_periods(std::move(periods), 366 * units::day);
}

class FoundReceipts final : public Receipts {
 public:
  FoundReceipts(LedgerSnapshot& ledger, const JobQuery& query, const FactorSource& source,
                const LiveUsage& live)
      : ledger_(ledger),
        query_(query),
        source_(source),
        labels_(ledger.labels()),
        nodes_(ledger.node_names()),
        live_(live_attempts(live, query, labels_, nodes_)) {
    find_attempts();
    find_unknown_ids();
    std::vector<Period> periods;
    for (const Found& each : found_) {
      if (each.stored) periods.push_back(each.stored->period);
    }
    for (const LiveAttempt& each : live_) {
      const Period period = each.attempt.period.value();
      periods.push_back({period.begin, std::max(period.end, live.now)});
    }
    spans_to_price_ = spans_covering(std::move(periods));
  }

  [[nodiscard]] const JobSearch& search() const override { return search_; }

  Result<void> for_each(const Visitor& visit) override {
    for (const Found& each : found_) TRY(visit(TRY(receipt_of(each))));
    return {};
  }

  /// Puts all that the query admits in its order, and only then applies its offset and limit.
  Result<void> sort() {
    const JobOrder& order = query_.order.value();
    for (Found& each : found_) {
      const std::optional<double> figure = order.figure(TRY(receipt_of(each)));
      // Unknown figures come last, in either order.
      each.rank = figure ? std::optional(order.ascending ? -*figure : *figure) : std::nullopt;
    }
    std::ranges::stable_sort(found_, std::greater{}, &Found::rank);
    found_.erase(found_.begin(),
                 found_.begin() + std::min<std::int64_t>(query_.offset, std::ssize(found_)));
    search_.more = std::ssize(found_) > query_.limit;
    if (search_.more) found_.resize(query_.limit);
    return {};
  }

 private:
  /// It is in the ledger, known to a meter, or both.
  struct Found {
    std::optional<ListedAttempt> stored;
    const LiveAttempt* live = nullptr;
    std::optional<double> rank;
  };

  /// Jobs that the ledger lacks have only just begun, so they come first.
  void find_attempts() {
    std::map<std::int64_t, const LiveAttempt*> live_by_attempt;
    for (const LiveAttempt& each : live_) {
      const auto same_id = ledger_.find_attempts({.ids = {each.attempt.job_id}});
      const auto same = std::ranges::find_if(same_id, [&](const ListedAttempt& stored) {
        return is_same_attempt(ledger_.attempt(stored.id), each.attempt);
      });
      if (same == same_id.end()) {
        found_.push_back({.live = &each});
      } else {
        live_by_attempt[same->id] = &each;
      }
    }

    JobQuery rest = query_;
    if (query_.order) {
      rest.offset = 0;
      rest.limit = INT32_MAX;
    }
    const std::int64_t limit = rest.limit;
    const std::int64_t passed_over = std::min<std::int64_t>(rest.offset, std::ssize(found_));
    found_.erase(found_.begin(), found_.begin() + passed_over);
    rest.offset -= passed_over;
    rest.limit += 1 - std::ssize(found_);
    for (const ListedAttempt& each : ledger_.find_attempts(rest)) {
      const auto live = live_by_attempt.find(each.id);
      found_.push_back(
          {.stored = each, .live = live == live_by_attempt.end() ? nullptr : live->second});
    }
    search_.more = std::ssize(found_) > limit;
    if (search_.more) found_.resize(limit);
  }

  Result<Receipt> receipt_of(const Found& found) {
    if (query_.abandoned && query_.abandoned())
      return failure("the list was stopped, since nobody waits for it");
    if (!found.stored) return receipt_of(found.live->attempt, {}, found.live);
    return receipt_of(ledger_.attempt(found.stored->id), ledger_.usage_of(found.stored->id),
                      found.live);
  }

  void find_unknown_ids() {
    for (const std::string& id : query_.ids) {
      const auto is_it = [&](const LiveAttempt& each) { return each.attempt.has_id(id); };
      if (std::ranges::none_of(live_, is_it) &&
          ledger_.find_attempts({.filter = query_.filter, .ids = {id}, .limit = 1}).empty()) {
        search_.unknown_ids.push_back(id);
      }
    }
  }

  Result<Receipt> receipt_of(Attempt attempt, std::vector<UsageGroup> usage,
                             const LiveAttempt* live) {
    // Agents' reports have no progress, so that on a server it is as old as the usage.
    const JobProgress stored_progress = highest_progress(attempt, {});
    if (live != nullptr && attempt.is_running()) {
      add_live_stays(attempt, live->attempt);
      // An open row may have been closed and stored since the journal was read.
      std::int64_t stored_to_ms = 0;
      for (const UsageGroup& group : usage)
        stored_to_ms = std::max(stored_to_ms, group.extent().end_ms);
      std::ranges::copy_if(live->open_rows, std::back_inserter(usage), [&](const UsageGroup& row) {
        return row.extent().end_ms > stored_to_ms;
      });
      std::ranges::copy(live->held_rows, std::back_inserter(usage));
      if (usage.empty()) usage = live->estimate;
      for (const UsageGroup& group : usage) {
        const Period used = group.extent().period();
        if (!are_far_apart(*attempt.period, used))
          attempt.period->end = std::max(attempt.period->end, used.end);
      }
    }
    Receipt receipt = receipt_without_usage(attempt);
    receipt.progress = highest_progress(attempt, stored_progress);
    for (UsageGroup& group : usage) {
      add_label(group, receipt);
      if (!attempt.period)
        group.segments = {{.start_ms = 0, .end_ms = 1, .it_mj = group.extent().it_mj}};
      TRY(price(group, receipt));
    }
    if (!attempt.period) forget_what_needs_a_date(receipt);
    receipt.saving = saving_of(attempt, receipt.tally);
    if (attempt.deferred && attempt.period)
      receipt.saving.carbon_at_earliest_start = carbon_if_sooner(usage, *attempt.deferred);
    if (query_.with_power && receipt.period && found_.size() <= most_power_charts)
      receipt.power = power_steps(*receipt.period, usage, labels_);
    return receipt;
  }

  void add_label(const UsageGroup& usage, Receipt& receipt) const {
    const UsageKind& kind = labels_.at(usage.label).kind;
    receipt.nested =
        receipt.nested || (kind.use == Use::nested && kind.gpu_method != Method::unseen);
    receipt.nodes.insert(nodes_.at(usage.node));
    if (!kind.gpu_model.empty()) receipt.gpu_models.insert(kind.gpu_model);
    receipt.profiles[kind.profile] += from_ms(usage.amounts.gpu_ms);
    const bool is_of_cpus = usage.amounts.gpu_ms == 0 && kind.gpu_method == Method::unknown;
    if (!is_of_cpus) receipt.gpu_methods.insert(kind.gpu_method);
    receipt.host_methods.insert(kind.host_method);
  }

  Result<void> price(const UsageGroup& usage, Receipt& receipt) {
    const Period whole = usage.extent().period();
    for (const PricedPeriod& piece : *TRY(pieces_over(whole))) {
      const Period part = whole.clipped_to(piece.period);
      if (part.empty()) continue;
      const Tally tally =
          part == whole ? piece.factors->tally(usage)
                        : piece.factors->tally(part_of(usage, to_ms(part.begin), to_ms(part.end)));
      receipt.tally.add(tally);
      receipt.by_activity[labels_[usage.label].kind.activity].add(tally);
      if (!add_sources(receipt.sources, piece.factors->factors().sources))
        receipt.tally.forget_carbon();
    }
    return {};
  }

  /// Empty where the grid of that time is not known.
  std::optional<Mass> carbon_if_sooner(const std::vector<UsageGroup>& usage, Duration span) {
    Receipt sooner;
    for (const UsageGroup& group : usage) {
      if (!price(moved_back(group, span), sooner)) return std::nullopt;
    }
    return sooner.tally.mass(Tally::carbon_kg);
  }

  /// Usage lies within its attempt's period, unless a clock was stepped meanwhile.
  Result<const std::vector<PricedPeriod>*> pieces_over(Period period) {
    const auto covers_it = [&](Period span) { return period.clipped_to(span) == period; };
    for (const auto& pieces : priced_) {
      if (covers_it({pieces.front().period.begin, pieces.back().period.end})) return &pieces;
    }
    const auto planned = std::ranges::find_if(spans_to_price_, covers_it);
    const Period span = planned != spans_to_price_.end()
                            ? *planned
                            : Period{floor_to(period.begin, units::day),
                                     floor_to(period.end, units::day) + units::day};
    priced_.push_back(TRY(price_period(ledger_, span, source_, labels_)));
    return &priced_.back();
  }

  LedgerSnapshot& ledger_;
  const JobQuery& query_;
  const FactorSource& source_;
  std::vector<Label> labels_;
  std::vector<std::string> nodes_;
  std::vector<LiveAttempt> live_;
  std::vector<Found> found_;
  JobSearch search_;
  std::vector<Period> spans_to_price_;
  std::vector<std::vector<PricedPeriod>> priced_;
};

}  // namespace

Result<void> read_receipts(LedgerStore& ledger, const JobQuery& query, const FactorSource& source,
                           const LiveUsage& live,
                           const std::function<Result<void>(Receipts&)>& work) {
  return ledger.read([&](LedgerSnapshot& snapshot) -> Result<void> {
    FoundReceipts receipts(snapshot, query, source, live);
    if (query.order) TRY(receipts.sort());
    return work(receipts);
  });
}

Result<std::vector<Receipt>> find_jobs(LedgerStore& ledger, const JobQuery& query,
                                       const FactorSource& source, const LiveUsage& live) {
  std::vector<Receipt> found;
  const auto keep = [&](const Receipt& receipt) -> Result<void> {
    found.push_back(receipt);
    return {};
  };
  TRY(read_receipts(ledger, query, source, live,
                    [&](Receipts& receipts) { return receipts.for_each(keep); }));
  return found;
}

}  // namespace joulepod
