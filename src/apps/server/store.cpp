#include "apps/server/store.hpp"

#include "base/formats/record.hpp"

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

constexpr const char* server_version_2 = R"sql(
CREATE TABLE cap_accounts (node TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE limit_history (
  key TEXT NOT NULL, hour_ms INTEGER NOT NULL, samples INTEGER NOT NULL, capping INTEGER NOT NULL,
  slowdown REAL NOT NULL, peak_w REAL, PRIMARY KEY (key, hour_ms)
)
)sql";

constexpr const char* server_version_3 = R"sql(
CREATE TABLE deferred_starts (job TEXT PRIMARY KEY, start_ms INTEGER NOT NULL)
)sql";

// From this version on, cap accounts have fallbacks, which an earlier server would not count.
constexpr const char* server_version_4 = R"sql(
CREATE TABLE time_extensions (job TEXT PRIMARY KEY, minutes INTEGER NOT NULL, time_ms INTEGER NOT NULL)
)sql";

constexpr const char* server_version_5 = R"sql(
ALTER TABLE tokens ADD COLUMN expires_ms INTEGER;
CREATE TABLE node_sleep (mode TEXT NOT NULL, node TEXT NOT NULL, json TEXT NOT NULL, PRIMARY KEY (mode, node));
CREATE TABLE compliance (
  id TEXT PRIMARY KEY, name TEXT NOT NULL, from_ms INTEGER NOT NULL, to_ms INTEGER NOT NULL,
  finished INTEGER NOT NULL, json TEXT NOT NULL
);
CREATE INDEX compliance_by_name ON compliance (name, from_ms);
CREATE INDEX compliance_by_end ON compliance (to_ms);
CREATE TABLE suspended_jobs (job TEXT PRIMARY KEY, json TEXT NOT NULL)
)sql";

constexpr const char* server_version_6 = R"sql(
CREATE TABLE queue_waits (
  partition TEXT NOT NULL, day_ms INTEGER NOT NULL, longest_ms INTEGER NOT NULL,
  PRIMARY KEY (partition, day_ms)
)
)sql";

/// Longer than a job runs.
constexpr Duration extension_history = 60 * units::day;
constexpr Duration repeat_window = units::h;
constexpr Duration power_history = 8 * units::day;

}  // namespace

const Schema& Store::schema() {
  static const Schema schema{"server database",
                             0x4a505356,
                             {server_version_1, server_version_2, server_version_3,
                              server_version_4, server_version_5, server_version_6}};
  return schema;
}

Result<std::unique_ptr<Store>> Store::open(const std::string& state_dir) {
  TRY(make_private_folder(state_dir));
  const auto connect = [&](Database::Access access) {
    return Database::open(store_file_in(state_dir), schema(), access, 5 * units::s);
  };
  Database writer = TRY(connect(Database::Access::write));
  Database reader = TRY(connect(Database::Access::read));
  return std::make_unique<Store>(std::move(writer), std::move(reader));
}

Result<void> Store::read(const std::function<void()>& work) {
  const std::lock_guard lock(reading_);
  return reader_.read([&]() -> Result<void> {
    work();
    return {};
  });
}

Result<void> Store::write(const std::function<void()>& work) {
  const std::lock_guard lock(writing_);
  return writer_.write([&]() -> Result<void> {
    work();
    return {};
  });
}

std::int64_t Store::add_entry(const AuditEntry& entry) {
  return writer_.insert("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?)", to_ms(entry.time),
                        entry.who, name_in(audit_action_names, entry.action), entry.target,
                        compact(entry.before), compact(entry.after));
}

std::optional<std::int64_t> Store::change_repeated_by(const AuditEntry& entry) {
  return writer_.integer(R"sql(
      SELECT id FROM (SELECT * FROM audit WHERE target = ? AND before <> after
                      ORDER BY id DESC LIMIT 1)
      WHERE who = ? AND action = ? AND after = ? AND time_ms >= ?)sql",
                         entry.target, entry.who, name_in(audit_action_names, entry.action),
                         compact(entry.after), to_ms(entry.time - repeat_window));
}

Result<ClusterSettings> Store::settings() {
  std::string text;
  TRY(read([&] {
    if (Rows rows = reader_.query("SELECT json FROM settings"); rows.next()) text = rows.text(0);
  }));
  return parse_record<ClusterSettings>(writer_.path(), text);
}

Result<std::int64_t> Store::save_settings(const ClusterSettings& settings,
                                          const AuditEntry& entry) {
  const std::string text = compact(to_record(settings));
  std::int64_t id = 0;
  TRY(write([&] {
    const bool is_stored =
        writer_.integer("SELECT 1 FROM settings WHERE json = ?", text).has_value();
    const auto repeated = is_stored ? change_repeated_by(entry) : std::nullopt;
    writer_.execute("UPDATE settings SET json = ?", text);
    id = repeated ? *repeated : add_entry(entry);
  }));
  return id;
}

Result<void> Store::audit(const AuditEntry& entry) {
  return write([&] { add_entry(entry); });
}

Result<Instant> Store::last_audited(const std::string& who) {
  std::optional<std::int64_t> time_ms;
  TRY(read(
      [&] { time_ms = reader_.integer("SELECT max(time_ms) FROM audit WHERE who = ?", who); }));
  return instant_at_ms(time_ms.value_or(0));
}

Result<std::vector<AuditEntry>> Store::audit_before(std::int64_t id, int most) {
  std::vector<AuditEntry> entries;
  TRY(read([&] {
    enum Column { who, action, target, before, after, entry_id, time_ms };
    Rows rows = reader_.query(
        "SELECT who, action, target, before, after, id, time_ms FROM audit "
        "WHERE id < ? ORDER BY id DESC LIMIT ?",
        id, most);
    while (rows.next()) {
      entries.push_back({.who = rows.text(who),
                         .action = value_named(audit_action_names, rows.text(action)).value(),
                         .target = rows.text(target),
                         .before = Json::parse(rows.text(before)),
                         .after = Json::parse(rows.text(after)),
                         .id = rows.integer(entry_id),
                         .time = instant_at_ms(rows.integer(time_ms))});
    }
  }));
  return entries;
}

Result<void> Store::add_power(const std::vector<std::pair<Instant, Power>>& samples) {
  return write([&] {
    for (const auto& [time, power] : samples)
      writer_.execute("INSERT OR REPLACE INTO power VALUES (?, ?)", to_ms(time), power / units::W);
    writer_.execute("DELETE FROM power WHERE time_ms < ?", to_ms(wall_clock() - power_history));
  });
}

Result<std::map<Instant, Power>> Store::power_since(Instant from, Duration step) {
  std::map<Instant, Power> means;
  TRY(read([&] {
    enum Column { step_ms, mean_w };
    Rows rows = reader_.query(
        "SELECT time_ms / ?2 * ?2, avg(it_w) FROM power WHERE time_ms >= ?1 GROUP BY 1",
        to_ms(from), to_ms(step));
    while (rows.next()) means[instant_at_ms(rows.integer(step_ms))] = rows.real(mean_w) * units::W;
  }));
  return means;
}

Result<std::map<std::string, CapAccount>> Store::cap_accounts() {
  std::map<std::string, std::string> texts;
  TRY(read([&] {
    enum Column { node, json };
    for (Rows rows = reader_.query("SELECT node, json FROM cap_accounts"); rows.next();)
      texts[rows.text(node)] = rows.text(json);
  }));
  std::map<std::string, CapAccount> accounts;
  for (const auto& [node, text] : texts)
    accounts[node] = TRY(parse_record<CapAccount>(writer_.path(), text));
  return accounts;
}

Result<void> Store::save_cap_accounts(const std::map<std::string, CapAccount>& accounts) {
  return write([&] {
    for (const auto& [node, account] : accounts)
      writer_.execute("INSERT OR REPLACE INTO cap_accounts VALUES (?, ?)", node,
                      compact(to_record(account)));
  });
}

Result<void> Store::distrust_cap_accounts() {
  std::map<std::string, CapAccount> accounts = TRY(cap_accounts());
  for (auto& [node, account] : accounts) account.distrust();
  return save_cap_accounts(accounts);
}

Result<void> Store::forget_cap_account(const std::string& node) {
  return write([&] { writer_.execute("DELETE FROM cap_accounts WHERE node = ?", node); });
}

Result<std::map<std::string, LimitHistory>> Store::add_limit_samples(
    const std::map<std::string, LimitHistory>& samples, Instant now) {
  std::map<std::string, LimitHistory> sums;
  TRY(write([&] {
    for (const auto& [key, sample] : samples) {
      writer_.execute(R"sql(
          INSERT INTO limit_history VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE
          SET samples = samples + ?3, capping = capping + ?4, slowdown = slowdown + ?5,
              peak_w = coalesce(max(peak_w, ?6), peak_w, ?6))sql",
                      key, to_ms(floor_to(now, units::h)), sample.samples, sample.capping_samples,
                      sample.slowdown_sum,
                      sample.peak ? std::optional(*sample.peak / units::W) : std::nullopt);
    }
    writer_.execute("DELETE FROM limit_history WHERE hour_ms < ?", to_ms(now - units::day));
    enum Column { history_key, sample_count, capping, slowdown, peak_w };
    for (Rows rows =
             writer_.query("SELECT key, sum(samples), sum(capping), sum(slowdown), max(peak_w) "
                           "FROM limit_history GROUP BY key");
         rows.next();) {
      sums[rows.text(history_key)] = {.samples = rows.integer(sample_count),
                                      .capping_samples = rows.integer(capping),
                                      .slowdown_sum = rows.real(slowdown),
                                      .peak = rows.is_null(peak_w)
                                                  ? std::nullopt
                                                  : std::optional(rows.real(peak_w) * units::W)};
    }
  }));
  return sums;
}

Result<int> Store::minutes_added(const std::string& job) {
  std::int64_t minutes = 0;
  TRY(read([&] {
    minutes = reader_.integer("SELECT minutes FROM time_extensions WHERE job = ?", job).value_or(0);
  }));
  return static_cast<int>(minutes);
}

Result<void> Store::save_minutes_added(const std::string& job, int minutes) {
  return write([&] {
    writer_.execute("INSERT OR REPLACE INTO time_extensions VALUES (?, ?, ?)", job, minutes,
                    to_ms(wall_clock()));
    writer_.execute("DELETE FROM time_extensions WHERE time_ms < ?",
                    to_ms(wall_clock() - extension_history));
  });
}

}  // namespace joulepod
