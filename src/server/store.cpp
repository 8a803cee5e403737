#include "server/store.hpp"

#include <filesystem>

#include "ledger/ledger.hpp"
#include "node/protocol.hpp"
#include "os/folder.hpp"

namespace joulepod {
namespace {

constexpr const char* server_version_1 = R"sql(
CREATE TABLE settings (json TEXT NOT NULL);
INSERT INTO settings VALUES ('{}');
CREATE TABLE audit (
  id INTEGER PRIMARY KEY, time_ms INTEGER NOT NULL, who TEXT NOT NULL, action TEXT NOT NULL,
  target TEXT NOT NULL, before TEXT NOT NULL, after TEXT NOT NULL
);
CREATE TABLE tokens (
  id TEXT PRIMARY KEY, name TEXT NOT NULL, role TEXT NOT NULL, stored_key TEXT NOT NULL,
  created_ms INTEGER NOT NULL
);
CREATE TABLE power (time_ms INTEGER PRIMARY KEY, it_w REAL NOT NULL)
)sql";

constexpr Duration power_history = 8 * units::day;
constexpr const char* ledger_file_name = "ledger.sqlite";

/// These files have every user's jobs, so only the server's user may enter their folder.
Result<void> make_private_folder(const std::string& path) {
  const bool is_new = !std::filesystem::exists(path);
  const Folder folder = TRY(Folder::open(path, Folder::Missing::create));
  if (is_new) ::fchmod(folder.fd(), 0700);
  return {};
}

Result<void> copy_database(const std::string& from, const std::string& to, const Schema& schema) {
  if (!file_exists(from)) return bad_input("there is no {}", printable(from));
  Database source = TRY(Database::open(from, schema, Database::Access::read, units::min));
  TRY(source.read([&]() -> Result<void> {
    Rows check = source.query("PRAGMA quick_check");
    return check.next() && check.text(0) == "ok"
               ? Result<void>{}
               : failure("{} is damaged, and is not copied", source.path());
  }));
  Database target = TRY(Database::open(to, schema, Database::Access::write, units::min));
  return source.copy_to(target);
}

}  // namespace

const Schema& Store::schema() {
  static const Schema schema{"server database", 0x4a505356, {server_version_1}};
  return schema;
}

Result<std::unique_ptr<Store>> Store::open(const std::string& state_dir) {
  TRY(make_private_folder(state_dir));
  return std::make_unique<Store>(TRY(Database::open(state_dir + '/' + file_name, schema(),
                                                    Database::Access::write, 5 * units::s)));
}

Result<void> Store::read(const std::function<void()>& work) {
  const std::lock_guard lock(mutex_);
  return db_.read([&] { return work(), Result<void>{}; });
}

Result<void> Store::write(const std::function<void()>& work) {
  const std::lock_guard lock(mutex_);
  return db_.write([&] { return work(), Result<void>{}; });
}

std::int64_t Store::add_entry(const AuditEntry& entry) {
  return db_.insert("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?)", to_ms(entry.time),
                    entry.who, entry.action, entry.target, compact(entry.before),
                    compact(entry.after));
}

Result<ClusterSettings> Store::settings() {
  std::string text;
  TRY(read([&] {
    if (Rows rows = db_.query("SELECT json FROM settings"); rows.next()) text = rows.text(0);
  }));
  return parse_record<ClusterSettings>(db_.path(), text);
}

Result<std::int64_t> Store::save_settings(const ClusterSettings& settings,
                                          const AuditEntry& entry) {
  const std::string text = compact(to_record(settings));
  std::int64_t id = 0;
  TRY(write([&] {
    db_.execute("UPDATE settings SET json = ?", text);
    id = add_entry(entry);
  }));
  return id;
}

Result<void> Store::audit(const AuditEntry& entry) {
  return write([&] { add_entry(entry); });
}

Result<std::vector<AuditEntry>> Store::audit_before(std::int64_t id, int most) {
  std::vector<AuditEntry> entries;
  TRY(read([&] {
    Rows rows = db_.query(
        "SELECT who, action, target, before, after, id, time_ms FROM audit WHERE id < ? ORDER BY "
        "id DESC LIMIT ?",
        id, most);
    while (rows.next()) {
      entries.push_back({rows.text(0), rows.text(1), rows.text(2), Json::parse(rows.text(3)),
                         Json::parse(rows.text(4)), rows.integer(5),
                         instant_at_ms(rows.integer(6))});
    }
  }));
  return entries;
}

Result<std::string> Store::create_token(const std::string& name, Role role, const std::string& by) {
  const std::string token = fmt::format("jp_{}_{}", random_secret(6), random_secret());
  const TokenKeys keys(token);
  TRY(write([&] {
    db_.execute("INSERT INTO tokens VALUES (?, ?, ?, ?, ?)", keys.id, name,
                name_in(role_names, role), digest(keys.client_key), to_ms(wall_clock()));
    add_entry({by, "create token", name, nullptr, {{"id", keys.id}, {"role", to_record(role)}}});
  }));
  return token;
}

Result<int> Store::revoke_tokens(const std::string& which, const std::string& by) {
  std::vector<AuditEntry> entries;
  TRY(write([&] {
    for (Rows rows =
             db_.query("DELETE FROM tokens WHERE ?1 IN (id, name) RETURNING name, id, role", which);
         rows.next();) {
      entries.push_back({by,
                         "revoke token",
                         rows.text(0),
                         {{"id", rows.text(1)}, {"role", rows.text(2)}},
                         nullptr});
    }
    for (const AuditEntry& entry : entries) add_entry(entry);
  }));
  return static_cast<int>(entries.size());
}

Result<std::vector<Token>> Store::tokens(const std::optional<std::string>& id) {
  std::vector<Token> found;
  TRY(read([&] {
    Rows rows = db_.query(id ? "SELECT * FROM tokens WHERE id = ?"
                             : "SELECT * FROM tokens WHERE ? IS NULL ORDER BY created_ms",
                          id);
    while (rows.next()) {
      found.push_back({rows.text(0), rows.text(1),
                       parse_named(role_names, rows.text(2), "").value(), rows.text(3),
                       instant_at_ms(rows.integer(4))});
    }
  }));
  return found;
}

Result<void> Store::add_power(const std::vector<std::pair<Instant, Power>>& samples) {
  return write([&] {
    for (const auto& [time, power] : samples)
      db_.execute("INSERT OR REPLACE INTO power VALUES (?, ?)", to_ms(time), power / units::W);
    db_.execute("DELETE FROM power WHERE time_ms < ?", to_ms(wall_clock() - power_history));
  });
}

Result<std::map<Instant, Power>> Store::power_since(Instant from, Duration step) {
  std::map<Instant, Power> means;
  TRY(read([&] {
    Rows rows =
        db_.query("SELECT time_ms / ?2 * ?2, avg(it_w) FROM power WHERE time_ms >= ?1 GROUP BY 1",
                  to_ms(from), to_ms(step));
    while (rows.next()) means[instant_at_ms(rows.integer(0))] = rows.real(1) * units::W;
  }));
  return means;
}

Result<void> back_up_server(const std::string& state_dir, const std::string& folder) {
  if (!file_exists(state_dir + '/' + ledger_file_name))
    return bad_input("{} has no ledger; check --state-dir", printable(state_dir));
  if (file_exists(folder + '/' + ledger_file_name))
    return bad_input("{} has a ledger already; name a new folder", printable(folder));
  TRY(make_private_folder(folder));
  TRY(copy_database(state_dir + '/' + ledger_file_name, folder + '/' + ledger_file_name,
                    ledger_schema()));
  return copy_database(state_dir + '/' + Store::file_name, folder + '/' + Store::file_name,
                       Store::schema());
}

Result<void> restore_server(const std::string& state_dir, const std::string& folder,
                            const std::string& by) {
  const std::string ledger = state_dir + '/' + ledger_file_name;
  if (!file_exists(folder + '/' + ledger_file_name))
    return bad_input("{} has no backup in it", printable(folder));
  TRY(make_private_folder(state_dir));
  // What it replaces may have imports and closed periods that no agent can send again.
  const std::string kept = fmt::format("{}.before-{}", ledger, to_ms(wall_clock()));
  if (file_exists(ledger)) TRY(copy_database(ledger, kept, ledger_schema()));
  TRY(copy_database(folder + '/' + ledger_file_name, ledger, ledger_schema()));
  if (const std::string own = state_dir + '/' + Store::file_name; !file_exists(own)) {
    TRY(copy_database(folder + '/' + Store::file_name, own, Store::schema()));
  }
  return TRY(Store::open(state_dir))
      ->audit({by, "restore ledger", folder, file_exists(kept) ? Json(kept) : Json(), nullptr});
}

}  // namespace joulepod
