#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <utility>

#include "base/core/quantity.hpp"
#include "base/core/result.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace joulepod {

/// Bytes to be bound as they are.
struct Blob {
  std::string_view bytes;
};

/// The rows of one query. Use it up, or let it go, before running the same SQL again.
class Rows {
 public:
  explicit Rows(sqlite3_stmt* statement) : statement_(statement) {}
  Rows(Rows&& other) noexcept : statement_(std::exchange(other.statement_, nullptr)) {}
  Rows& operator=(Rows&&) = delete;
  ~Rows();

  bool next();
  [[nodiscard]] bool is_null(int column) const;
  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] double real(int column) const;
  [[nodiscard]] std::string text(int column) const;
  /// Valid until the next row.
  [[nodiscard]] std::string_view bytes(int column) const;
  [[nodiscard]] std::optional<std::string> maybe_text(int column) const {
    return is_null(column) ? std::nullopt : std::optional(text(column));
  }
  [[nodiscard]] std::optional<std::int64_t> maybe_integer(int column) const {
    return is_null(column) ? std::nullopt : std::optional(integer(column));
  }

  template <class T>
  void bind(int index, const T& value) {
    if constexpr (requires { value.has_value(); }) {
      if (value) bind(index, *value);
    } else if constexpr (std::is_integral_v<T>) {
      bind_integer(index, static_cast<std::int64_t>(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      bind_real(index, value);
    } else if constexpr (std::is_same_v<T, Blob>) {
      bind_blob(index, value.bytes);
    } else {
      bind_text(index, value);
    }
  }

 private:
  void bind_integer(int index, std::int64_t value);
  void bind_real(int index, double value);
  void bind_text(int index, std::string_view value);
  void bind_blob(int index, std::string_view bytes);

  sqlite3_stmt* statement_;
};

/// One kind of SQLite file.
struct Schema {
  /// For messages: "ledger".
  std::string_view name;
  int application_id = 0;
  /// Script N takes a file from version N to N + 1. A released one is never edited.
  std::vector<const char*> migrations;
};

/// SQLite in WAL mode. SQL is always a literal, and values are always bound. Queries throw, and
/// belong inside `read` or `write`, which turn that into a Result.
class Database {
 public:
  enum class Access { read, write };

  /// For reading, a file that is missing is an empty one, and a copy of an old one is migrated.
  static Result<Database> open(const std::string& path, const Schema& schema, Access access,
                               Duration patience);
  /// For reading, at whatever version it has. Empty if it is missing.
  static Result<std::optional<Database>> open_as_it_is(const std::string& path,
                                                       const Schema& schema, Duration patience);
  /// A migrated copy that can be written, in a temporary file. With no source it is empty.
  static Result<Database> temporary_copy(Database* source, const Schema& schema);

  /// 0 for one that is empty. It fails for one of another kind, or of a later version.
  Result<int> version(const Schema& schema);

  /// One snapshot.
  Result<void> read(const std::function<Result<void>()>& work) { return transact("BEGIN", work); }
  /// All of it or none, and on the disk when it returns.
  Result<void> write(const std::function<Result<void>()>& work) {
    return transact("BEGIN IMMEDIATE", work);
  }
  /// A whole and consistent copy, while others go on writing.
  Result<void> copy_to(Database& target);

  template <class... Values>
  Rows query(const char* sql, const Values&... values) {
    Rows rows(prepared(sql));
    int index = 0;
    (rows.bind(++index, values), ...);
    return rows;
  }

  /// Returns how many rows it changed.
  template <class... Values>
  int execute(const char* sql, const Values&... values) {
    query(sql, values...).next();
    return changes();
  }

  /// Returns the new row's id.
  template <class... Values>
  std::int64_t insert(const char* sql, const Values&... values) {
    query(sql, values...).next();
    return last_id();
  }

  template <class... Values>
  std::optional<std::int64_t> integer(const char* sql, const Values&... values) {
    Rows rows = query(sql, values...);
    return rows.next() ? rows.maybe_integer(0) : std::nullopt;
  }

  void run_script(const std::string& sql);
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  static Result<Database> connect(const std::string& path, int flags, Duration patience);
  Result<void> use_log(Duration patience);
  Result<void> migrate(const Schema& schema, Duration patience);
  Result<void> transact(const char* begin, const std::function<Result<void>()>& work);
  [[nodiscard]] Failure explain(int code) const;
  sqlite3_stmt* prepared(const char* sql);
  [[nodiscard]] int changes() const;
  [[nodiscard]] std::int64_t last_id() const;

  std::string path_;
  std::shared_ptr<sqlite3> connection_;
  std::unordered_map<const char*, std::shared_ptr<sqlite3_stmt>> statements_;
};

/// Reads all of it, and fails if it is missing or damaged.
Result<void> check_database(const std::string& path, const Schema& schema);
/// While others go on using both. The copy has today's version.
Result<void> copy_database(const std::string& from, const std::string& to, const Schema& schema);
/// With its log, and without reading it, so it also serves a damaged one.
Result<void> move_database(const std::string& from, const std::string& to);

}  // namespace joulepod
