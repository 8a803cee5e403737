#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include "base/core/quantity.hpp"
#include "base/core/result.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace joulepod {

/// Bytes to be bound as they are.
struct Blob {
  std::string_view bytes;
};

/// A value to be bound. It refers to the text that it is made from.
using SqlValue = std::variant<std::nullptr_t, std::int64_t, double, std::string_view, Blob>;

template <class T>
SqlValue to_sql(const T& value) {
  if constexpr (requires { value.has_value(); }) {
    return value ? to_sql(*value) : SqlValue();
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<std::int64_t>(value);
  } else if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, Blob>) {
    return value;
  } else {
    return std::string_view(value);
  }
}

/// A value for a parameter such as ":id", or for a column of a new row. The name is a literal.
struct NamedValue {
  template <class T>
  NamedValue(const char* literal, const T& given) : name(literal), value(to_sql(given)) {}

  const char* name;
  SqlValue value;
};
using NamedValues = std::initializer_list<NamedValue>;

/// A column of a query's result, by its name or by its position from 0. The name is a literal.
struct ResultColumn {
  constexpr ResultColumn(const char* literal) : name(literal) {}
  constexpr ResultColumn(int index) : position(index) {}

  const char* name = nullptr;
  int position = 0;
};

struct PreparedStatement {
  std::shared_ptr<sqlite3_stmt> handle;
  /// The positions of the columns that have been read, by the addresses of their names. So a name
  /// is compared as text only once, and not for each row.
  std::vector<std::pair<const char*, int>> positions;
};

/// The rows of one query. Read them all, or destroy this, before running the same SQL again.
class Rows {
 public:
  explicit Rows(PreparedStatement& statement) : statement_(&statement) {}
  Rows(Rows&& other) noexcept : statement_(std::exchange(other.statement_, nullptr)) {}
  Rows& operator=(Rows&&) = delete;
  ~Rows();

  bool next();
  [[nodiscard]] bool is_null(ResultColumn column) const;
  [[nodiscard]] std::int64_t integer(ResultColumn column) const;
  [[nodiscard]] bool flag(ResultColumn column) const { return integer(column) != 0; }
  [[nodiscard]] double real(ResultColumn column) const;
  [[nodiscard]] std::string text(ResultColumn column) const;
  /// Valid until the next row.
  [[nodiscard]] std::string_view bytes(ResultColumn column) const;
  [[nodiscard]] std::optional<std::string> maybe_text(ResultColumn column) const {
    return is_null(column) ? std::nullopt : std::optional(text(column));
  }
  [[nodiscard]] std::optional<std::int64_t> maybe_integer(ResultColumn column) const {
    return is_null(column) ? std::nullopt : std::optional(integer(column));
  }

 private:
  friend class Database;

  /// Parameters count from 1.
  void bind(int index, const SqlValue& value);
  [[nodiscard]] int position_of(ResultColumn column) const;
  [[nodiscard]] sqlite3_stmt* handle() const { return statement_->handle.get(); }

  PreparedStatement* statement_;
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
                               Duration timeout);
  /// For reading, at whatever version it has. Empty if it is missing.
  static Result<std::optional<Database>> open_as_it_is(const std::string& path,
                                                       const Schema& schema, Duration timeout);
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

  // Each of these takes a few values for "?" in order, or a list of named ones.

  template <class... Values>
  Rows query(const char* sql, const Values&... values) {
    return query_in_order(sql, {to_sql(values)...});
  }
  Rows query(const char* sql, NamedValues values);

  /// Returns how many rows it changed.
  template <class... Values>
  int execute(const char* sql, const Values&... values) {
    return changes_by(query(sql, values...));
  }
  int execute(const char* sql, NamedValues values) { return changes_by(query(sql, values)); }

  /// The first column of the first row.
  template <class... Values>
  std::optional<std::int64_t> integer(const char* sql, const Values&... values) {
    return first_integer(query(sql, values...));
  }
  std::optional<std::int64_t> integer(const char* sql, NamedValues values) {
    return first_integer(query(sql, values));
  }

  /// Returns the new row's id.
  template <class... Values>
  std::int64_t insert(const char* sql, const Values&... values) {
    execute(sql, values...);
    return last_id();
  }
  /// The same, from the values of its columns. `table` is a literal.
  std::int64_t insert_row(const char* table, NamedValues columns);

  void run_script(const std::string& sql);
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  struct PreparedInsert {
    std::vector<const char*> columns;
    PreparedStatement statement;
  };

  static Result<Database> connect(const std::string& path, int flags, Duration timeout);
  Result<void> enable_wal(Duration timeout);
  Result<void> migrate(const Schema& schema, Duration timeout);
  Result<void> transact(const char* begin, const std::function<Result<void>()>& work);
  [[nodiscard]] Failure explain(int code) const;
  PreparedStatement prepare(const char* sql);
  Rows unbound_query(const char* sql);
  Rows query_in_order(const char* sql, std::initializer_list<SqlValue> values);
  int changes_by(Rows rows);
  static std::optional<std::int64_t> first_integer(Rows rows);
  [[nodiscard]] std::int64_t last_id() const;

  std::string path_;
  std::shared_ptr<sqlite3> connection_;
  /// By the address of the SQL, and of the table's name.
  std::unordered_map<const char*, PreparedStatement> statements_;
  std::unordered_map<const char*, PreparedInsert> inserts_;
};

/// Reads all of it, and fails if it is missing or damaged.
Result<void> check_database(const std::string& path, const Schema& schema);
/// While others go on using both. The copy has today's version.
Result<void> copy_database(const std::string& from, const std::string& to, const Schema& schema);
/// Moves its write-ahead log too. It does not read the file, so it also serves a damaged one.
Result<void> move_database(const std::string& from, const std::string& to);

}  // namespace joulepod
