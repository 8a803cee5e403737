#include "operation/node/open_rows.hpp"

#include <algorithm>
#include <random>
#include <set>

namespace joulepod {
namespace {

bool differ_only_in_activity(const UsageRow& one, const UsageRow& other) {
  UsageKind kind = one.kind;
  kind.activity = other.kind.activity;
  return kind == other.kind && one.stay == other.stay;
}

/// A pause's closed rows are joined over time too, so that a long one cannot fill the journal.
void join_alike_rows(std::vector<OpenRow>& rows) {
  std::vector<OpenRow> joined;
  for (OpenRow& row : rows) {
    const auto alike = std::ranges::find_if(joined, [&](const OpenRow& each) {
      return each.kind == row.kind && each.stay == row.stay && each.pause == row.pause &&
             each.is_closed == row.is_closed &&
             (each.period == row.period || (row.pause && row.is_closed));
    });
    if (alike == joined.end()) {
      joined.push_back(std::move(row));
    } else {
      alike->period = alike->period.extended_to(row.period);
      alike->amounts += row.amounts;
    }
  }
  rows = std::move(joined);
}

void move_to_outbox(NodeState& state) {
  MeterState& meter = state.meter;
  if (meter.stream == 0) {
    // Small enough for any JSON reader to keep exactly.
    std::random_device source;
    meter.stream = std::uniform_int_distribution<std::int64_t>(1, std::int64_t{1} << 52)(source);
  }
  const auto is_final = [](const OpenRow& row) { return row.is_closed && !row.pause; };
  UsageBatch& outbox = meter.outbox;
  for (OpenRow& row : meter.open) {
    if (!is_final(row)) continue;
    ++meter.sequence;
    row.stream = meter.stream;
    row.sequence = meter.sequence;
    outbox.rows.push_back(static_cast<const UsageRow&>(row));
  }
  std::erase_if(meter.open, is_final);
  for (const NodeJob& job : state.jobs) {
    const std::string key = job.stay.key();
    std::erase_if(outbox.stays, [&](const JobStay& stay) { return stay.key() == key; });
    if (std::ranges::count(outbox.rows, key, &UsageRow::stay) > 0)
      outbox.stays.push_back(job.stay_for_ledger());
  }
}

/// Empty while the pause goes on.
std::optional<Activity> outcome_of(const PauseId& pause, bool job_has_ended, const ActivityLog& log,
                                   Duration uptime) {
  const auto logged = log.gpus.find(pause.gpu);
  if (logged == log.gpus.end()) return Activity::unknown;
  for (const Spell& spell : logged->second.spells) {
    if (pause.begin < spell.begin || pause.begin >= spell.end) continue;
    if (!spell.is_pause) return spell.activity;
    if (uptime > logged->second.valid_until) break;
    return job_has_ended ? std::optional(spell.counts_as()) : std::nullopt;
  }
  return Activity::unknown;
}

}  // namespace

void add_open_row(std::vector<OpenRow>& rows, OpenRow row) {
  const Period added = row.period;
  OpenRow* same = nullptr;
  for (OpenRow& each : rows) {
    const bool follows_on =
        added.begin <= each.period.end + units::s && added.end >= each.period.begin;
    if (each.is_closed || !follows_on || !differ_only_in_activity(each, row)) continue;
    each.period.end = std::max(each.period.end, added.end);
    row.period = each.period;
    if (each.kind == row.kind && each.pause == row.pause) same = &each;
  }
  if (same == nullptr) return rows.push_back(std::move(row));
  same->amounts += row.amounts;
}

void close_rows(NodeState& state) {
  for (OpenRow& row : state.meter.open) row.is_closed = true;
  join_alike_rows(state.meter.open);
  move_to_outbox(state);
}

void close_rows_of_finished(NodeState& state) {
  std::set<std::string> running;
  for (const NodeJob& job : state.jobs) {
    if (!job.stay.finished) running.insert(job.stay.key());
  }
  for (OpenRow& row : state.meter.open)
    row.is_closed = row.is_closed || !running.contains(row.stay);
  join_alike_rows(state.meter.open);
  move_to_outbox(state);
}

void settle_pauses(NodeState& state, const ActivityLog& log, Duration uptime) {
  bool any_settled = false;
  for (OpenRow& row : state.meter.open) {
    if (!row.pause) continue;
    const bool job_has_ended = std::ranges::none_of(state.jobs, [&](const NodeJob& job) {
      return !job.stay.finished && job.stay.key() == row.stay;
    });
    const std::optional<Activity> outcome = outcome_of(*row.pause, job_has_ended, log, uptime);
    if (!outcome) continue;
    row.kind.activity = *outcome;
    row.pause.reset();
    any_settled = true;
  }
  if (!any_settled) return;
  join_alike_rows(state.meter.open);
  move_to_outbox(state);
}

}  // namespace joulepod
