#include "formats/table.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "core/limits.hpp"
#include "core/text.hpp"

namespace joulepod {
namespace {

/// Title rows come before the header, but not thousands of them.
constexpr std::size_t rows_to_sample = 200;

/// The most common number of times that a separator stands in a line, and in how many lines.
struct Usage {
  char separator = ',';
  int count = 0;
  int lines = 0;
};

Usage usage_of(char separator, std::string_view text) {
  std::map<int, int> lines_by_count;
  std::size_t lines = 0;
  int count = 0;
  bool quoted = false;
  for (std::size_t i = 0; i <= text.size() && lines < rows_to_sample; ++i) {
    const char c = i < text.size() ? text[i] : '\n';
    if (c == '"') quoted = !quoted;
    if (c == separator && !quoted) ++count;
    if (c != '\n') continue;
    if (count > 0) ++lines_by_count[count];
    if (i > 0 && text[i - 1] != '\n') ++lines;
    count = 0;
    quoted = false;
  }
  Usage usage{separator};
  for (const auto& entry : lines_by_count) {
    if (entry.second >= usage.lines) usage = {separator, entry.first, entry.second};
  }
  return usage;
}

char find_separator(std::string_view text) {
  if (lower(text.substr(0, 4)) == "sep=" && text.size() > 4) return text[4];
  const Usage comma = usage_of(',', text);
  const Usage other =
      std::ranges::max(std::array{usage_of('\t', text), usage_of(';', text), usage_of('|', text)},
                       {}, &Usage::lines);
  // Decimal commas also stand in every line, but no more often than the real separator does.
  const bool commas_outnumber = comma.count > other.count && comma.lines >= other.lines;
  return other.lines == 0 || commas_outnumber || comma.lines > 2 * other.lines ? ','
                                                                               : other.separator;
}

/// Moves past a quoted cell, whose opening quote is at the front of `text`.
std::optional<std::string> take_quoted(std::string_view& text) {
  std::size_t close = text.find('"', 1);
  while (close != std::string_view::npos && text.substr(close + 1).starts_with('"')) {
    close = text.find('"', close + 2);
  }
  if (close == std::string_view::npos) return std::nullopt;
  std::string content = replace_all(text.substr(1, close - 1), "\"\"", "\"");
  text.remove_prefix(close + 1);
  return content;
}

}  // namespace

Table::Table(std::string file, std::vector<std::string> header)
    : file_(std::move(file)), header_(std::move(header)) {}

Result<Table> Table::parse(const TextFile& file) {
  Table table(file.name, {});
  table.separator_ = find_separator(file.text);
  TRY(table.split_rows(file.text));
  if (table.rows() == 0) return bad_input("{}: the file is empty", file.name);
  return table;
}

Result<void> Table::split_rows(std::string_view text) {
  std::uint32_t line = 1;
  while (!text.empty()) {
    const std::uint32_t first_cell = cell_count();
    const std::uint32_t first_line = line++;
    for (bool more = true; more;) {
      std::string content;
      while (text.starts_with(' ')) text.remove_prefix(1);
      if (text.starts_with('"')) {
        const auto quoted = take_quoted(text);
        if (!quoted) return bad_input("{}:{}: a quote is never closed", file_, line - 1);
        content = *quoted;
        line += std::ranges::count(content, '\n');
      }
      const auto* end =
          std::ranges::find_if(text, [&](char c) { return c == separator_ || c == '\n'; });
      add_cell(content.append(text.begin(), end));
      more = end != text.end() && *end == separator_;
      text = std::string_view(end == text.end() ? end : end + 1, text.end());
      if (cell_count() - first_cell > limits::table_columns) {
        return bad_input("{}:{}: more than the limit of {} columns", file_, first_line,
                         limits::table_columns);
      }
    }
    end_row(first_cell, first_line);
    if (rows() > limits::table_rows) {
      return bad_input("{}: more than the limit of {} rows; keep only the period that is needed",
                       file_, limits::table_rows);
    }
  }
  return {};
}

std::uint32_t Table::cell_count() const {
  return static_cast<std::uint32_t>(cell_edges_.size() - 1);
}

void Table::add_cell(std::string_view text) {
  cells_ += trim(text);
  cell_edges_.push_back(static_cast<std::uint32_t>(cells_.size()));
}

void Table::end_row(std::uint32_t first_cell, std::uint32_t line) {
  while (cell_count() > first_cell && cell_edges_.back() == cell_edges_[cell_count() - 1]) {
    cell_edges_.pop_back();
  }
  if (cell_count() > first_cell) rows_.push_back({first_cell, cell_count() - first_cell, line});
}

void Table::add_row(std::span<const std::string> cells) {
  const std::uint32_t first_cell = cell_count();
  for (const std::string& text : cells) add_cell(text);
  end_row(first_cell, 0);
}

std::string_view Table::cell(std::size_t row, std::size_t column) const {
  if (column >= width(row)) return {};
  const std::size_t index = rows_[row].first_cell + column;
  return std::string_view(cells_).substr(cell_edges_[index],
                                         cell_edges_[index + 1] - cell_edges_[index]);
}

void Table::keep_rows(const std::function<bool(std::size_t)>& keep) {
  std::vector<Row> kept;
  for (std::size_t row = 0; row < rows(); ++row) {
    if (keep(row)) kept.push_back(rows_[row]);
  }
  rows_ = std::move(kept);
}

Result<void> Table::use_header(std::size_t row) {
  header_.clear();
  for (std::size_t column = 0; column < width(row); ++column) {
    header_.emplace_back(cell(row, column));
  }
  header_line_ = rows_[row].line;
  keep_rows([&](std::size_t other) {
    bool repeats = true;
    for (std::size_t column = 0; repeats && column < header_.size(); ++column) {
      repeats = cell(other, column) == header_[column];
    }
    return other > row && !repeats && !cell(other, 0).starts_with('#');
  });
  if (rows() == 0) return bad_input("{}: there are no rows below the header", where_header());
  for (std::size_t other = 0; other < rows(); ++other) {
    // An unquoted decimal comma would otherwise lose its decimals and shift the cells after it.
    if (width(other) > header_.size()) {
      return bad_input(
          "{}: {} cells under a header of {}; name every column, and quote any cell that holds "
          "the separator",
          where(other), width(other), header_.size());
    }
  }
  return {};
}

Result<void> Table::use_header_with(std::string_view name) {
  for (std::size_t row = 0; row < std::min(rows(), rows_to_sample); ++row) {
    for (std::size_t column = 0; width(row) > 1 && column < width(row); ++column) {
      if (fold(cell(row, column)) == fold(name)) return use_header(row);
    }
  }
  return bad_input("{}: no header row with a column {}; add one", rows() > 0 ? where(0) : file_,
                   quote(name));
}

void Table::merge_first_row_into_header() {
  for (std::size_t column = 0; column < width(0); ++column) {
    if (!cell(0, column).empty()) header_[column] += fmt::format(" ({})", cell(0, column));
  }
  rows_.erase(rows_.begin());
}

std::string Table::where(std::size_t row) const {
  if (rows_[row].line == 0) return fmt::format("{}: entry {}", file_, row + 1);
  return fmt::format("{}:{}", file_, rows_[row].line);
}

std::string Table::where_header() const {
  return header_line_ == 0 ? file_ : fmt::format("{}:{}", file_, header_line_);
}

std::optional<std::size_t> Table::column(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    for (std::size_t i = 0; i < header_.size(); ++i) {
      if (fold(header_[i]) == fold(name)) return i;
    }
  }
  return std::nullopt;
}

}  // namespace joulepod
