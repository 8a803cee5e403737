#include "operation/ledger/sqlite/database.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sqlite3.h>

#include <filesystem>

#include "base/core/text.hpp"
#include "base/formats/text_file.hpp"
#include "base/os/clock.hpp"
#include "base/os/folder.hpp"

namespace joulepod {
namespace {

constexpr int creating = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;

struct SqliteError : std::runtime_error {
  explicit SqliteError(int result) : std::runtime_error(sqlite3_errstr(result)), code(result) {}
  int code;
};

void expect_ok(int code) {
  if (code != SQLITE_OK) throw SqliteError(code);
}

/// SQLite follows symbolic links, so one that another user has made is refused.
Result<void> check_place(const std::string& path) {
  const std::filesystem::path whole = std::filesystem::absolute(path);
  const Folder folder = TRY(Folder::open(whole.parent_path(), Folder::Missing::create));
  const auto status = folder.status_of(whole.filename());
  if (status && S_ISLNK(status->st_mode) && status->st_uid != 0 && status->st_uid != ::geteuid()) {
    return failure("{} is a link that another user made; remove it", printable(path));
  }
  return {};
}

std::string immutable_uri(const std::string& path) {
  return "file:" + replace_all(replace_all(replace_all(path, "%", "%25"), "?", "%3f"), "#", "%23") +
         "?immutable=1";
}

}  // namespace

Rows::~Rows() {
  if (statement_ == nullptr) return;
  sqlite3_reset(handle());
  sqlite3_clear_bindings(handle());
}

bool Rows::next() {
  const int code = sqlite3_step(handle());
  if (code != SQLITE_ROW && code != SQLITE_DONE) throw SqliteError(code);
  return code == SQLITE_ROW;
}

int Rows::position_of(ResultColumn column) const {
  if (column.name == nullptr) return column.position;
  for (const auto& [name, position] : statement_->positions) {
    if (name == column.name) return position;
  }
  for (int position = 0; position < sqlite3_column_count(handle()); ++position) {
    if (sqlite3_stricmp(sqlite3_column_name(handle(), position), column.name) != 0) continue;
    statement_->positions.emplace_back(column.name, position);
    return position;
  }
  throw std::logic_error(fmt::format("a query gives no column {}", column.name));
}

bool Rows::is_null(ResultColumn column) const {
  return sqlite3_column_type(handle(), position_of(column)) == SQLITE_NULL;
}

std::int64_t Rows::integer(ResultColumn column) const {
  return sqlite3_column_int64(handle(), position_of(column));
}

double Rows::real(ResultColumn column) const {
  return sqlite3_column_double(handle(), position_of(column));
}

std::string Rows::text(ResultColumn column) const { return std::string(bytes(column)); }

std::string_view Rows::bytes(ResultColumn column) const {
  const int position = position_of(column);
  const auto* start = static_cast<const char*>(sqlite3_column_blob(handle(), position));
  return {start, static_cast<std::size_t>(sqlite3_column_bytes(handle(), position))};
}

void Rows::bind(int index, const SqlValue& value) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLITE_TRANSIENT is such a cast.
  const sqlite3_destructor_type copy = SQLITE_TRANSIENT;
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    expect_ok(sqlite3_bind_int64(handle(), index, *integer));
  } else if (const auto* real = std::get_if<double>(&value)) {
    expect_ok(sqlite3_bind_double(handle(), index, *real));
  } else if (const auto* text = std::get_if<std::string_view>(&value)) {
    // A null pointer would bind NULL.
    expect_ok(sqlite3_bind_text64(handle(), index, text->empty() ? "" : text->data(), text->size(),
                                  copy, SQLITE_UTF8));
  } else if (const auto* blob = std::get_if<Blob>(&value)) {
    expect_ok(sqlite3_bind_blob64(handle(), index, blob->bytes.data(), blob->bytes.size(), copy));
  }
}

Result<Database> Database::connect(const std::string& path, int flags, Duration timeout) {
  // SQLite's memory statistics take a lock at every allocation.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  Database database;
  database.path_ = printable(path);
  sqlite3* connection = nullptr;
  // Debian's SQLite takes any name that starts with "file:" for a URI.
  const std::string name =
      path.starts_with("file:") && (flags & SQLITE_OPEN_URI) == 0 ? "./" + path : path;
  const int code = sqlite3_open_v2(name.c_str(), &connection, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  database.connection_.reset(connection, sqlite3_close_v2);
  if (code != SQLITE_OK) return database.explain(code);
  sqlite3_busy_timeout(connection, static_cast<int>(timeout / units::s * 1000));
  // Users who may only read cannot make the -wal and -shm files, so those stay.
  int keep = 1;
  sqlite3_file_control(connection, "main", SQLITE_FCNTL_PERSIST_WAL, &keep);
  return database;
}

Result<Database> Database::open(const std::string& path, const Schema& schema, Access access,
                                Duration timeout) {
  if (access == Access::write) {
    TRY(check_place(path));
    Database database = TRY(connect(path, creating, timeout));
    TRY(database.migrate(schema, timeout));
    return database;
  }
  std::optional<Database> file = TRY(open_as_it_is(path, schema, timeout));
  if (file && TRY(file->version(schema)) == std::ssize(schema.migrations)) return std::move(*file);
  return temporary_copy(file ? &*file : nullptr, schema);
}

Result<std::optional<Database>> Database::open_as_it_is(const std::string& path,
                                                        const Schema& schema, Duration timeout) {
  std::error_code error;
  if (!std::filesystem::exists(path, error) && !error) return std::nullopt;
  Database file = TRY(connect(path, SQLITE_OPEN_READONLY, timeout));
  auto found = file.version(schema);
  if (!found && !file_exists(path + "-wal")) {
    // It may be a copy without its write-ahead log, in a folder where none can be made.
    file = TRY(connect(immutable_uri(path), SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, timeout));
    file.path_ = printable(path);
    found = file.version(schema);
  }
  TRY(std::move(found));
  return file;
}

Result<Database> Database::temporary_copy(Database* source, const Schema& schema) {
  // SQLite keeps a database with no name in its cache, and the rest in a file that it unlinks.
  Database copy = TRY(connect("", creating, {}));
  if (source != nullptr) {
    copy.path_ = "a temporary copy of " + source->path_;
    TRY(source->copy_to(copy));
  }
  TRY(copy.migrate(schema, {}));
  return copy;
}

Result<int> Database::version(const Schema& schema) {
  try {
    const auto found = static_cast<int>(integer("PRAGMA user_version").value_or(0));
    const bool blank = found == 0 && integer("SELECT count(*) FROM sqlite_master") == 0;
    if (!blank && integer("PRAGMA application_id") != schema.application_id) {
      return bad_input("{} is a database, but no joulepod {}", path_, schema.name);
    }
    if (found > std::ssize(schema.migrations)) {
      return failure("{} is of version {}, which a newer joulepod wrote; use that one", path_,
                     found);
    }
    return found;
  } catch (const SqliteError& error) {
    return explain(error.code);
  }
}

Result<void> Database::enable_wal(Duration timeout) {
  // SQLite calls no busy handler when two processes turn a new file to WAL at once.
  const Duration end = uptime() + timeout;
  for (;; pause_for(0.01 * units::s)) {
    const int code = sqlite3_exec(
        connection_.get(),
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 0;"
        "PRAGMA cache_size = -32000",
        nullptr, nullptr, nullptr);
    if (code == SQLITE_OK) return {};
    if (code != SQLITE_BUSY || uptime() >= end) return explain(code);
  }
}

Result<void> Database::migrate(const Schema& schema, Duration timeout) {
  const int found = TRY(version(schema));
  TRY(enable_wal(timeout));
  if (found == std::ssize(schema.migrations)) return {};
  return write([&]() -> Result<void> {
    // Another process may have migrated it meanwhile.
    for (int step = TRY(version(schema)); step < std::ssize(schema.migrations); ++step) {
      run_script(fmt::format("{}; PRAGMA application_id = {}; PRAGMA user_version = {}",
                             schema.migrations[step], schema.application_id, step + 1));
    }
    return {};
  });
}

Result<void> Database::transact(const char* begin, const std::function<Result<void>()>& work) {
  Result<void> outcome;
  try {
    execute(begin);
    outcome = work();
    if (outcome) execute("COMMIT");
  } catch (const SqliteError& error) {
    outcome = explain(error.code);
  } catch (const std::bad_alloc&) {
    outcome = explain(SQLITE_NOMEM);
  } catch (const std::exception& error) {
    outcome = failure("{} holds what it should not ({}); restore it from a backup", path_,
                      printable(error.what()));
  }
  if (!outcome) sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  return outcome;
}

Result<void> Database::copy_to(Database& target) {
  sqlite3_backup* backup =
      sqlite3_backup_init(target.connection_.get(), "main", connection_.get(), "main");
  const int code = backup == nullptr ? SQLITE_ERROR : sqlite3_backup_step(backup, -1);
  sqlite3_backup_finish(backup);
  return code == SQLITE_DONE ? Result<void>{} : target.explain(code);
}

Failure Database::explain(int code) const {
  switch (code & 0xff) {
    case SQLITE_FULL:
    case SQLITE_IOERR:
      return failure(
          "{}: the disk is full or failing; nothing stored is harmed, so free some space and try "
          "again",
          path_);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return damaged(
          "{}: it is damaged, or no SQLite file, and is left as it is; restore a backup, or move "
          "it aside",
          path_);
    case SQLITE_NOMEM:
      return failure("{}: out of memory; nothing stored is harmed, so try a shorter period", path_);
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
      return failure("{}: another process is writing it; try again", path_);
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
    case SQLITE_PERM:
      return failure("{}: it cannot be opened or written; check its owner, or use sudo", path_);
    default:
      return failure("{}: {}: {}", path_, sqlite3_errstr(code), sqlite3_errmsg(connection_.get()));
  }
}

Result<void> check_database(const std::string& path, const Schema& schema) {
  std::optional<Database> database = TRY(Database::open_as_it_is(path, schema, units::min));
  if (!database) return bad_input("there is no {}", printable(path));
  return database->read([&]() -> Result<void> {
    Rows check = database->query("PRAGMA quick_check");
    if (check.next() && check.text("quick_check") == "ok") return {};
    return failure("{} is damaged, and is not copied", database->path());
  });
}

Result<void> copy_database(const std::string& from, const std::string& to, const Schema& schema) {
  std::optional<Database> source = TRY(Database::open_as_it_is(from, schema, units::min));
  if (!source) return bad_input("there is no {}", printable(from));
  {
    Database target = TRY(Database::open(to, schema, Database::Access::write, units::min));
    TRY(source->copy_to(target));
  }
  TRY(Database::open(to, schema, Database::Access::write, units::min));
  return {};
}

Result<void> move_database(const std::string& from, const std::string& to) {
  for (const char* suffix : {"-wal", "-shm", ""}) {
    if (std::rename((from + suffix).c_str(), (to + suffix).c_str()) != 0 && errno != ENOENT)
      return system_failure("move " + printable(from) + " aside");
  }
  return {};
}

void Database::run_script(const std::string& sql) {
  expect_ok(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

PreparedStatement Database::prepare(const char* sql) {
  sqlite3_stmt* handle = nullptr;
  expect_ok(
      sqlite3_prepare_v3(connection_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &handle, nullptr));
  return {.handle = {handle, sqlite3_finalize}};
}

Rows Database::unbound_query(const char* sql) {
  PreparedStatement& statement = statements_[sql];
  if (!statement.handle) statement = prepare(sql);
  return Rows(statement);
}

Rows Database::query_in_order(const char* sql, std::initializer_list<SqlValue> values) {
  Rows rows = unbound_query(sql);
  for (int i = 0; i < std::ssize(values); ++i) rows.bind(i + 1, std::data(values)[i]);
  return rows;
}

Rows Database::query(const char* sql, NamedValues values) {
  Rows rows = unbound_query(sql);
  if (sqlite3_bind_parameter_count(rows.handle()) != std::ssize(values))
    throw std::logic_error("a query is not given one value for each parameter");
  for (const auto& [name, value] : values)
    rows.bind(sqlite3_bind_parameter_index(rows.handle(), name), value);
  return rows;
}

std::int64_t Database::insert_row(const char* table, NamedValues columns) {
  PreparedInsert& insert = inserts_[table];
  if (!std::ranges::equal(insert.columns, columns, {}, {}, &NamedValue::name)) {
    std::vector<const char*> names;
    names.reserve(columns.size());
    for (const NamedValue& column : columns) names.push_back(column.name);
    const std::string sql = fmt::format("INSERT INTO {0} ({1}) VALUES (:{2})", table,
                                        fmt::join(names, ", "), fmt::join(names, ", :"));
    insert.statement = prepare(sql.c_str());
    insert.columns = std::move(names);
  }
  Rows rows(insert.statement);
  for (int i = 0; i < std::ssize(columns); ++i) rows.bind(i + 1, std::data(columns)[i].value);
  rows.next();
  return last_id();
}

int Database::changes_by(Rows rows) {
  rows.next();
  return sqlite3_changes(connection_.get());
}

std::optional<std::int64_t> Database::first_integer(Rows rows) {
  return rows.next() ? rows.maybe_integer(0) : std::nullopt;
}

std::int64_t Database::last_id() const { return sqlite3_last_insert_rowid(connection_.get()); }

}  // namespace joulepod
