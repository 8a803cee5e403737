#include "operation/ledger/receipt.hpp"

#include "operation/ledger/live_attempts.hpp"
#include "operation/ledger/unseen.hpp"

namespace joulepod {
namespace {

constexpr int power_steps = 96;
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
  receipt.state = reported_as(receipt.running ? JobState::running : JobState::ended);
  if (attempt.end_confirmed && attempt.state.value != JobState::unstated)
    receipt.state = attempt.state;
  for (const AttemptStay& each : attempt.stays) {
    receipt.nodes.insert(each.node);
    receipt.gpus += each.stay.gpus;
    receipt.end_estimated = receipt.end_estimated || each.stay.end_estimated;
    if (!each.stay.finished && (each.lost || attempt.end_confirmed))
      receipt.lost_nodes.push_back(each.node);
    if (!receipt.estimate) receipt.estimate = each.stay.estimate;
  }
  add_node_notes(attempt, receipt);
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

void add_power(Receipt& receipt, const std::vector<UsageGroup>& usage) {
  if (!receipt.period || receipt.period->empty() || usage.empty()) return;
  const Period span = *receipt.period;
  std::int64_t shortest_ms = INT64_MAX;
  for (const UsageGroup& group : usage) {
    for (const Segment& segment : group.segments)
      shortest_ms = std::min(shortest_ms, segment.end_ms - segment.start_ms);
  }
  const int steps = std::clamp(
      static_cast<int>(std::min(1e6, span.length() / from_ms(shortest_ms))), 1, power_steps);
  for (int i = 0; i < steps; ++i) {
    const Period step{span.begin + span.length() * i / steps,
                      span.begin + span.length() * (i + 1) / steps};
    std::int64_t gpu_mj = 0;
    for (const UsageGroup& group : usage) {
      const Segment extent = group.extent();
      if (extent.end_ms > to_ms(step.begin) && extent.start_ms < to_ms(step.end))
        gpu_mj += part_of(group, to_ms(step.begin), to_ms(step.end)).amounts.gpu_mj;
    }
    receipt.power.emplace_back(step, from_mj(gpu_mj) / step.length());
  }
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
    periods.reserve(stored_.size() + live_.size());
    for (const ListedAttempt& each : stored_) periods.push_back(each.period);
    for (const LiveAttempt& each : live_) {
      const Period period = each.attempt.period.value();
      periods.push_back({period.begin, std::max(period.end, live.now)});
    }
    spans_to_price_ = spans_covering(std::move(periods));
  }

  [[nodiscard]] const JobSearch& search() const override { return search_; }

  Result<void> for_each(const Visitor& visit) override {
    for (const LiveAttempt* each : only_live_) TRY(visit(TRY(receipt_of(each->attempt, {}, each))));
    for (const ListedAttempt& each : stored_) {
      if (query_.abandoned && query_.abandoned())
        return failure("the list was stopped, since nobody waits for it");
      const auto live = live_by_attempt_.find(each.id);
      TRY(visit(TRY(receipt_of(ledger_.attempt(each.id), ledger_.usage_of(each.id),
                               live == live_by_attempt_.end() ? nullptr : live->second))));
    }
    return {};
  }

 private:
  /// Jobs that the ledger lacks have only just begun, so they come first.
  void find_attempts() {
    for (const LiveAttempt& each : live_) {
      const auto same_id = ledger_.find_attempts({.ids = {each.attempt.job_id}});
      const auto same = std::ranges::find_if(same_id, [&](const ListedAttempt& stored) {
        return is_same_attempt(ledger_.attempt(stored.id), each.attempt);
      });
      if (same == same_id.end()) {
        only_live_.push_back(&each);
      } else {
        live_by_attempt_[same->id] = &each;
      }
    }
    const std::int64_t passed_over = std::min<std::int64_t>(query_.offset, std::ssize(only_live_));
    only_live_.erase(only_live_.begin(), only_live_.begin() + passed_over);
    search_.more = std::ssize(only_live_) > query_.limit;
    if (search_.more) only_live_.resize(query_.limit);

    JobQuery rest = query_;
    rest.offset -= passed_over;
    rest.limit = query_.limit - std::ssize(only_live_) + 1;
    stored_ = ledger_.find_attempts(rest);
    if (std::ssize(stored_) < rest.limit) return;
    search_.more = true;
    stored_.pop_back();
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
    if (live != nullptr && attempt.is_running()) {
      add_live_stays(attempt, live->attempt);
      // An open row may have been closed and stored since the journal was read.
      std::int64_t stored_to_ms = 0;
      for (const UsageGroup& group : usage)
        stored_to_ms = std::max(stored_to_ms, group.extent().end_ms);
      std::ranges::copy_if(live->open_rows, std::back_inserter(usage), [&](const UsageGroup& row) {
        return row.extent().end_ms > stored_to_ms;
      });
      if (usage.empty()) usage = live->estimate;
      for (const UsageGroup& group : usage) {
        const Period used = group.extent().period();
        if (!are_far_apart(*attempt.period, used))
          attempt.period->end = std::max(attempt.period->end, used.end);
      }
    }
    Receipt receipt = receipt_without_usage(attempt);
    for (UsageGroup& group : usage) {
      add_label(group, receipt);
      if (!attempt.period)
        group.segments = {{.start_ms = 0, .end_ms = 1, .it_mj = group.extent().it_mj}};
      TRY(price(group, receipt));
    }
    if (!attempt.period) forget_what_needs_a_date(receipt);
    if (query_.with_power && stored_.size() <= most_power_charts) add_power(receipt, usage);
    return receipt;
  }

  void add_label(const UsageGroup& usage, Receipt& receipt) const {
    const UsageKind& kind = labels_.at(usage.label).kind;
    receipt.nested =
        receipt.nested || (kind.use == Use::nested && kind.gpu_method != Method::unseen);
    receipt.nodes.insert(nodes_.at(usage.node));
    if (!kind.gpu_model.empty()) receipt.gpu_models.insert(kind.gpu_model);
    receipt.profiles[kind.profile] += from_ms(usage.amounts.gpu_ms);
    receipt.gpu_methods.insert(kind.gpu_method);
    receipt.host_methods.insert(kind.host_method);
  }

  Result<void> price(const UsageGroup& usage, Receipt& receipt) {
    const Period whole = usage.extent().period();
    for (const PricedPeriod& piece : *TRY(pieces_over(whole))) {
      const Period part = whole.clipped_to(piece.period);
      if (part.empty()) continue;
      receipt.tally.add(
          part == whole ? piece.factors->tally(usage)
                        : piece.factors->tally(part_of(usage, to_ms(part.begin), to_ms(part.end))));
      if (!add_sources(receipt.sources, piece.factors->factors().sources))
        receipt.tally.forget_carbon();
    }
    return {};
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
  std::vector<const LiveAttempt*> only_live_;
  std::map<std::int64_t, const LiveAttempt*> live_by_attempt_;
  std::vector<ListedAttempt> stored_;
  JobSearch search_;
  std::vector<Period> spans_to_price_;
  std::vector<std::vector<PricedPeriod>> priced_;
};

}  // namespace

Result<void> read_receipts(LedgerStore& ledger, const JobQuery& query, const FactorSource& source,
                           const LiveUsage& live,
                           const std::function<Result<void>(Receipts&)>& work) {
  return ledger.read([&](LedgerSnapshot& snapshot) {
    FoundReceipts receipts(snapshot, query, source, live);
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
