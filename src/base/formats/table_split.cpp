// From delimited text to a table's cells: which separator it has, and libcsv.

#include <csv.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/formats/table.hpp"

namespace joulepod {
namespace {

/// The most common number of times that a separator stands in a line, and in how many lines.
struct SeparatorUsage {
  char separator = ',';
  int count = 0;
  int lines = 0;
};

SeparatorUsage usage_of(char separator, std::string_view text) {
  std::map<int, int> lines_by_count;
  std::size_t lines = 0;
  int count = 0;
  bool quoted = false;
  for (std::size_t i = 0; i <= text.size() && lines < limits::title_rows; ++i) {
    const char c = i < text.size() ? text[i] : '\n';
    if (c == '"') quoted = !quoted;
    if (c == separator && !quoted) ++count;
    if (c != '\n') continue;
    if (count > 0) ++lines_by_count[count];
    if (i > 0 && text[i - 1] != '\n') ++lines;
    count = 0;
    quoted = false;
  }
  SeparatorUsage usage{separator};
  for (const auto& entry : lines_by_count) {
    if (entry.second >= usage.lines) usage = {separator, entry.first, entry.second};
  }
  return usage;
}

char find_separator(std::string_view text) {
  if (lower(text.substr(0, 4)) == "sep=" && text.size() > 4) return text[4];
  const SeparatorUsage comma = usage_of(',', text);
  const SeparatorUsage other =
      std::ranges::max(std::array{usage_of('\t', text), usage_of(';', text), usage_of('|', text)},
                       {}, &SeparatorUsage::lines);
  // Decimal commas also stand in every line, but no more often than the real separator does.
  const bool commas_outnumber = comma.count > other.count && comma.lines >= other.lines;
  if (other.lines == 0 || commas_outnumber || comma.lines > 2 * other.lines) return ',';
  return other.separator;
}

}  // namespace

/// Gives libcsv one line at a time, so that each row knows its line number.
class Table::Splitter {
 public:
  explicit Splitter(Table& table) : table_(table) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, table.separator_);
    csv_set_blk_size(&parser_, 1 << 16);
  }
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser_); }

  Result<void> split(std::string_view text) {
    for (std::uint32_t number = 1; !text.empty(); ++number) {
      const std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(line.size() + 1, text.size()));
      if (!in_quotes_) row_line_ = number;
      // A stray quote would take in every line up to the next one. So a row that spans lines must
      // follow RFC 4180, while any other may have a quote inside a cell.
      csv_set_opts(&parser_, in_quotes_ ? CSV_REPALL_NL | CSV_STRICT : CSV_REPALL_NL);
      in_quotes_ = true;
      const bool parsed = parse(line) && parse("\n");
      if (csv_error(&parser_) == CSV_ENOMEM) throw std::bad_alloc();
      if (!parsed) return unclosed_quote();
      if (error_) return Failure(*error_);
    }
    if (in_quotes_) return unclosed_quote();
    return {};
  }

 private:
  bool parse(std::string_view text) {
    const auto on_cell = [](void* data, std::size_t size, void* self) {
      static_cast<Splitter*>(self)->add_cell({static_cast<const char*>(data), size});
    };
    const auto on_row = [](int line_end, void* self) {
      static_cast<Splitter*>(self)->end_row(line_end);
    };
    return csv_parse(&parser_, text.data(), text.size(), on_cell, on_row, this) == text.size();
  }

  void add_cell(std::string_view text) {
    if (error_) return;
    if (text.size() > limits::table_cell_bytes) {
      fail(fmt::format("a cell is longer than the limit of {} MiB; is this a table?",
                       limits::table_cell_bytes >> 20));
    } else if (table_.cell_count() - first_cell_ == limits::table_columns) {
      fail(fmt::format("more than the limit of {} columns", limits::table_columns));
    } else {
      table_.add_cell(text);
    }
  }

  void end_row(int line_end) {
    if (line_end == '\n') in_quotes_ = false;
    if (error_) return;
    table_.end_row(first_cell_, row_line_);
    first_cell_ = table_.cell_count();
    if (table_.rows() > limits::table_rows) {
      fail(fmt::format("more than the limit of {} rows; keep only the period that is needed",
                       limits::table_rows));
    }
  }

  void fail(std::string_view message) {
    error_ = bad_input("{}:{}: {}", table_.file_, row_line_, message).value();
  }

  [[nodiscard]] Failure unclosed_quote() const {
    return bad_input("{}:{}: a quote opens a cell and none ends it; close it or remove it",
                     table_.file_, row_line_);
  }

  Table& table_;
  csv_parser parser_{};
  std::uint32_t first_cell_ = 0;
  std::uint32_t row_line_ = 1;
  /// The last line ended inside a quoted cell.
  bool in_quotes_ = false;
  std::optional<Error> error_;
};

Result<Table> Table::parse(const TextFile& file) {
  Table table(file.name, {});
  table.separator_ = find_separator(file.text);
  TRY(Splitter(table).split(file.text));
  if (table.rows() == 0) return bad_input("{}: the file is empty", file.name);
  return table;
}

}  // namespace joulepod
