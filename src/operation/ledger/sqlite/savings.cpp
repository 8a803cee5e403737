#include "operation/ledger/sqlite/savings.hpp"

#include <algorithm>

#include "base/core/limits.hpp"
#include "operation/ledger/sqlite/snapshot.hpp"

namespace joulepod {
namespace {

/// The governor's last period may be later than the meter's last reading.
Instant end_of_saving(const JobStay& stay) {
  Duration covered;
  for (const SavingPart& part : stay.saving.parts) covered += part.time;
  return std::max(stay.end, stay.start + std::max(covered, 0.001 * units::s));
}

void insert_saving(Database& db, std::int64_t id, const JobStay& stay,
                   const std::optional<SavingPart>& given) {
  const SavingPart part = given.value_or(SavingPart{});
  db.insert_row("savings",
                {{"stay", id},
                 {"start_ms", to_ms(stay.start)},
                 {"end_ms", to_ms(end_of_saving(stay))},
                 {"lever", given ? std::optional(name_in(lever_names, part.lever)) : std::nullopt},
                 {"basis", name_in(speed_basis_names, part.basis)},
                 {"profile", part.profile},
                 {"simulated", stay.saving.simulated},
                 {"used_j", part.used / units::J},
                 {"saved_j", part.saved.value / units::J},
                 {"saved_noise_j", part.saved.noise / units::J},
                 {"saved_below_j", part.saved.below / units::J},
                 {"saved_above_j", part.saved.above / units::J},
                 {"lost_s", part.lost.value / units::s},
                 {"lost_noise_s", part.lost.noise / units::s},
                 {"lost_below_s", part.lost.below / units::s},
                 {"lost_above_s", part.lost.above / units::s},
                 {"added", db.integer("SELECT epoch FROM ledger")}});
}

SavingPart saving_part_in(const Rows& rows) {
  return {.lever = value_named(lever_names, rows.bytes("lever")).value(),
          .basis = value_named(speed_basis_names, rows.bytes("basis")).value(),
          .profile = rows.text("profile"),
          .used = rows.real("used_j") * units::J,
          .saved = {.value = rows.real("saved_j") * units::J,
                    .noise = rows.real("saved_noise_j") * units::J,
                    .below = rows.real("saved_below_j") * units::J,
                    .above = rows.real("saved_above_j") * units::J},
          .lost = {.value = rows.real("lost_s") * units::s,
                   .noise = rows.real("lost_noise_s") * units::s,
                   .below = rows.real("lost_below_s") * units::s,
                   .above = rows.real("lost_above_s") * units::s}};
}

}  // namespace

void store_saving(Database& db, std::int64_t id, const JobStay& stay) {
  if (stay.saving.empty()) return;
  db.execute("UPDATE stays SET saving = ? WHERE id = ?", compact(to_record(stay.saving)), id);
  db.execute("DELETE FROM savings WHERE stay = ? AND added = (SELECT epoch FROM ledger)", id);
  db.execute(
      "UPDATE savings SET removed = (SELECT epoch FROM ledger) WHERE stay = ? AND removed IS NULL",
      id);
  for (const SavingPart& part : stay.saving.parts) insert_saving(db, id, stay, part);
  if (stay.saving.parts.empty()) insert_saving(db, id, stay, std::nullopt);
  db.execute("UPDATE ledger SET longest_saving_ms = :span WHERE longest_saving_ms < :span",
             {{":span", to_ms(end_of_saving(stay)) - to_ms(stay.start)}});
}

void store_deferral(Database& db, std::int64_t attempt, Duration span) {
  if (span < units::s || span > limits::counted_deferral) return;
  db.execute(
      "UPDATE runs SET deferred_ms = ?, deferred_added = (SELECT epoch FROM ledger) WHERE id = ? "
      "AND deferred_ms IS NULL",
      to_ms(span), attempt);
}

void SqliteSnapshot::scan_savings(Period period,
                                  const std::function<bool(const StoredSaving&)>& visit) {
  Rows rows = db_.query(R"sql(
      SELECT v.*, s.run, s.node, r.user, r.account, r.partition
      FROM savings v INDEXED BY savings_by_end JOIN stays s ON s.id = v.stay JOIN runs r ON r.id = s.run
      WHERE v.end_ms > :from AND v.end_ms < :to + (SELECT longest_saving_ms FROM ledger) AND v.start_ms < :to
      ORDER BY v.end_ms, v.id)sql",
                        {{":from", to_ms(period.begin)}, {":to", to_ms(period.end)}});
  while (rows.next()) {
    const StoredSaving saving{
        .stay = rows.integer("stay"),
        .attempt = rows.integer("run"),
        .node = rows.integer("node"),
        .owner = owner_in(rows),
        .period = period_in(rows),
        .epochs = {.added = rows.integer("added"), .removed = rows.maybe_integer("removed")},
        .simulated = rows.flag("simulated"),
        .part = rows.is_null("lever") ? std::nullopt : std::optional(saving_part_in(rows))};
    if (!visit(saving)) return;
  }
}

std::unordered_map<std::int64_t, StoredDeferral> SqliteSnapshot::deferrals(Period period) {
  std::unordered_map<std::int64_t, StoredDeferral> found;
  for (Rows rows =
           db_.query("SELECT id, deferred_ms, deferred_added FROM runs INDEXED BY deferred_runs"
                     " WHERE deferred_ms IS NOT NULL AND end_ms >= ? AND start_ms < ?",
                     to_ms(period.begin), to_ms(period.end));
       rows.next();) {
    found[rows.integer("id")] = {.span = from_ms(rows.integer("deferred_ms")),
                                 .epochs = {.added = rows.integer("deferred_added")}};
  }
  return found;
}

}  // namespace joulepod
