#include "apps/server/backup.hpp"

#include "apps/server/store.hpp"
#include "base/core/limits.hpp"
#include "operation/ledger/sqlite/tables.hpp"

namespace joulepod {
namespace {

Result<void> copy_records(const std::string& from, const std::string& to) {
  TRY(check_database(store_file_in(from), Store::schema()));
  return copy_database(store_file_in(from), store_file_in(to), Store::schema());
}

/// A sound ledger is copied, so that a server can go on using it. A damaged one can only be moved.
Result<void> keep_old_ledger(const std::string& state_dir, const std::string& kept) {
  const std::string ledger = ledger_file_in(state_dir);
  if (check_database(ledger, ledger_schema())) return copy_database(ledger, kept, ledger_schema());

  const auto lock = lock_state_folder(state_dir);
  if (!lock) {
    return failure("{} cannot be read, and {}; stop the server, and restore again",
                   printable(ledger), lock.error().message);
  }
  return move_database(ledger, kept);
}

/// What a ledger has that a merge cannot carry.
struct Unmergeable {
  std::vector<Period> closed;
  std::size_t reopenings = 0;
  std::optional<Instant> pruned_until;
  std::int64_t identity = 0;
};

Result<Unmergeable> unmergeable_in(const std::string& path) {
  const Ledger ledger = TRY(open_ledger_file(path, LedgerStore::Access::read));
  Unmergeable found{.identity =
                        TRY(ledger->usage_after({}, 1, LedgerStore::Nodes::all)).after.ledger};
  TRY(ledger->read([&](LedgerSnapshot& snapshot) -> Result<void> {
    const Period all_time{{}, wall_clock() + limits::report_period};
    for (const auto& each : snapshot.closures(all_time)) found.closed.push_back(each.first.period);
    found.reopenings = snapshot.reopenings(all_time).size();
    found.pruned_until = snapshot.pruned_until();
    return {};
  }));
  return found;
}

/// Merges the replaced ledger's usage into the restored one, since a node that has been re-imaged,
/// or has pruned its rows, cannot send them again.
Result<void> merge_replaced_ledger(const std::string& path, const std::string& kept,
                                   Restored& restored) {
  const Unmergeable replaced = TRY(unmergeable_in(kept));
  const Unmergeable backup = TRY(unmergeable_in(path));
  if (replaced.identity == backup.identity && replaced.pruned_until > backup.pruned_until) {
    TRY(copy_database(kept, path, ledger_schema()));
    restored.warnings.emplace_back(
        "the ledger stays as it was: it is sound, has all that the backup has, and has since been "
        "pruned, so its sums are all there is of some days");
    return {};
  }

  const Ledger ledger = TRY(open_ledger_file(path, LedgerStore::Access::write, units::min));
  Importer importer(*ledger, {}, restored.warnings);
  TRY(importer.import_ledger(kept));
  restored.kept = importer.counts();
  for (const Period& period : replaced.closed) {
    if (std::ranges::count(backup.closed, period) > 0) continue;
    restored.warnings.push_back(fmt::format(
        "{} to {} was closed after the backup, and is open now; its filed figures are in {}",
        format_rfc3339(period.begin), format_rfc3339(period.end), printable(kept)));
  }
  if (replaced.reopenings > backup.reopenings) {
    restored.warnings.push_back(
        fmt::format("a period that was reopened after the backup is as the backup has it; the "
                    "record of that is in {}",
                    printable(kept)));
  }
  return {};
}

}  // namespace

Result<void> back_up_server(const std::string& state_dir, const std::string& folder) {
  if (!file_exists(ledger_file_in(state_dir)))
    return bad_input("{} has no ledger; check --state-dir", printable(state_dir));
  if (file_exists(ledger_file_in(folder)))
    return bad_input("{} has a ledger already; name a new folder", printable(folder));
  TRY(check_database(ledger_file_in(state_dir), ledger_schema()));
  TRY(make_private_folder(folder));
  TRY(copy_records(state_dir, folder));
  return copy_database(ledger_file_in(state_dir), ledger_file_in(folder), ledger_schema());
}

Result<Restored> restore_server(const std::string& state_dir, const std::string& folder,
                                const std::string& by) {
  if (!file_exists(ledger_file_in(folder)))
    return bad_input("{} has no backup in it", printable(folder));
  TRY(check_database(ledger_file_in(folder), ledger_schema()));
  TRY(make_private_folder(state_dir));
  Restored restored{.with_records = !file_exists(store_file_in(state_dir))};
  if (restored.with_records) {
    TRY(copy_records(folder, state_dir));
    TRY(TRY(Store::open(state_dir))->distrust_cap_accounts());
  }
  const auto store = TRY(Store::open(state_dir));

  const std::string ledger = ledger_file_in(state_dir);
  const std::string kept = fmt::format("{}.before-{}", ledger, to_ms(wall_clock()));
  if (file_exists(ledger)) TRY(keep_old_ledger(state_dir, kept));
  TRY(copy_database(ledger_file_in(folder), ledger, ledger_schema()));
  TRY(store->audit(
      {by, AuditAction::restore_ledger, folder, file_exists(kept) ? Json(kept) : Json(), nullptr}));
  if (!file_exists(kept)) return restored;
  if (const auto taken = merge_replaced_ledger(ledger, kept, restored); !taken) {
    restored.warnings.push_back("usage that only the replaced ledger had is not restored: " +
                                taken.error().message);
  }
  return restored;
}

}  // namespace joulepod
