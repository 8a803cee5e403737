#include "server/backup.hpp"

#include "ledger/ledger.hpp"
#include "server/store.hpp"

namespace joulepod {
namespace {

Result<Database> open_if_sound(const std::string& path, const Schema& schema) {
  if (!file_exists(path)) return bad_input("there is no {}", printable(path));
  Database database = TRY(Database::open(path, schema, Database::Access::read, units::min));
  TRY(database.read([&]() -> Result<void> {
    Rows check = database.query("PRAGMA quick_check");
    if (check.next() && check.text(0) == "ok") return {};
    return failure("{} is damaged, and is not copied", database.path());
  }));
  return database;
}

Result<void> copy_database(Database source, const std::string& to, const Schema& schema) {
  Database target = TRY(Database::open(to, schema, Database::Access::write, units::min));
  return source.copy_to(target);
}

/// A sound ledger is copied, so that a server can go on using it. A damaged one can only be moved.
Result<void> keep_old_ledger(const std::string& state_dir, const std::string& kept) {
  const std::string ledger = ledger_file_in(state_dir);
  if (auto sound = open_if_sound(ledger, ledger_schema()))
    return copy_database(std::move(*sound), kept, ledger_schema());

  const auto lock = lock_state_folder(state_dir);
  if (!lock) {
    return failure("{} cannot be read, and {}; stop the server, and restore again",
                   printable(ledger), lock.error().message);
  }
  return move_database(ledger, kept);
}

}  // namespace

Result<void> back_up_server(const std::string& state_dir, const std::string& folder) {
  if (!file_exists(ledger_file_in(state_dir)))
    return bad_input("{} has no ledger; check --state-dir", printable(state_dir));
  if (file_exists(ledger_file_in(folder)))
    return bad_input("{} has a ledger already; name a new folder", printable(folder));
  Database ledger = TRY(open_if_sound(ledger_file_in(state_dir), ledger_schema()));
  Database store = TRY(open_if_sound(store_file_in(state_dir), Store::schema()));
  TRY(make_private_folder(folder));
  TRY(copy_database(std::move(store), store_file_in(folder), Store::schema()));
  return copy_database(std::move(ledger), ledger_file_in(folder), ledger_schema());
}

Result<bool> restore_server(const std::string& state_dir, const std::string& folder,
                            const std::string& by) {
  if (!file_exists(ledger_file_in(folder)))
    return bad_input("{} has no backup in it", printable(folder));
  Database backup = TRY(open_if_sound(ledger_file_in(folder), ledger_schema()));
  TRY(make_private_folder(state_dir));
  const bool with_records = !file_exists(store_file_in(state_dir));
  if (with_records) {
    Database records = TRY(open_if_sound(store_file_in(folder), Store::schema()));
    TRY(copy_database(std::move(records), store_file_in(state_dir), Store::schema()));
    TRY(TRY(Store::open(state_dir))->distrust_cap_accounts());
  }
  const auto store = TRY(Store::open(state_dir));

  // What it replaces may have imports and closed periods that no agent can send again.
  const std::string ledger = ledger_file_in(state_dir);
  const std::string kept = fmt::format("{}.before-{}", ledger, to_ms(wall_clock()));
  if (file_exists(ledger)) TRY(keep_old_ledger(state_dir, kept));
  TRY(copy_database(std::move(backup), ledger, ledger_schema()));
  TRY(store->audit(
      {by, "restore ledger", folder, file_exists(kept) ? Json(kept) : Json(), nullptr}));
  return with_records;
}

}  // namespace joulepod
