#include "base/formats/table.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"

namespace joulepod {
namespace {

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

/// A line that opens with #, or the fence of a pasted code block. Not a spreadsheet's #N/A or
/// #REF!, nor the name "#12" unless `among_numbers` shows it to be a row that is commented out.
bool is_comment_row(const Table& table, std::size_t row, bool among_numbers) {
  const std::string_view first = table.cell(row, 0);
  if (table.width(row) == 1) return first.starts_with('#') || first.starts_with("```");
  if (!first.starts_with('#')) return false;
  const bool error =
      first == "#N/A" || (!contains(first, " ") && contains("!?", first.substr(first.size() - 1)));
  const bool numbered = first.size() > 1 && std::ranges::all_of(first.substr(1), is_digit);
  return !error && (!numbered || among_numbers);
}

/// A label that says so, and numbers. A row with other text in it, or one of several with that
/// label, is data that happens to have the name.
bool is_totals(const Table& table, std::size_t row) {
  constexpr std::array<std::string_view, 6> labels{"total",      "totals", "subtotal",
                                                   "grandtotal", "sum",    "average"};
  std::size_t first = 0;
  while (table.cell(row, first).empty()) ++first;
  for (std::size_t column = first + 1; column < table.width(row); ++column) {
    const std::string_view cell = table.cell(row, column);
    if (!is_missing(cell) && is_letter(cell[0])) return false;
  }
  return std::ranges::count(labels, fold(table.cell(row, first))) > 0 &&
         table.cell(row, first) != table.cell(row - 1, first);
}

}  // namespace

std::vector<std::string> heading_words(std::string_view heading) {
  std::string spaced;
  for (const char c : heading) {
    const bool after_small = !spaced.empty() && spaced.back() >= 'a' && spaced.back() <= 'z';
    if (after_small && c >= 'A' && c <= 'Z') spaced += ' ';
    spaced += c;
  }
  return words_of(spaced);
}

Table::Table(std::string file, std::vector<std::string> header)
    : file_(std::move(file)), header_(std::move(header)) {}

Result<Table> Table::parse(const TextFile& file) {
  Table table(file.name, {});
  table.separator_ = find_separator(file.text);
  TRY(table.split_rows(file.text));
  if (table.rows() == 0) return bad_input("{}: the file is empty", file.name);
  return table;
}

Result<void> Table::take_cell(std::string_view& text, std::uint32_t& line) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  const auto quoted = text.starts_with('"') ? take_quoted(text) : "";
  const std::string_view rest(text.begin(), std::ranges::find_if(text, [&](char c) {
                                return c == separator_ || c == '\n';
                              }));
  // A stray quote would take in every line up to the next one.
  if (!quoted || (contains(*quoted, "\n") && !trim(rest).empty()))
    return bad_input("{}:{}: a quote is never closed; close it or remove it", file_, line);
  if (quoted->size() + rest.size() > limits::table_cell_bytes) {
    return bad_input("{}:{}: a cell is longer than the limit of {} MiB; is this a table?", file_,
                     line, limits::table_cell_bytes >> 20);
  }
  line += std::ranges::count(*quoted, '\n');
  add_cell(quoted->empty() ? rest : std::string_view(*quoted + std::string(rest)));
  text.remove_prefix(rest.size());
  return {};
}

Result<void> Table::split_rows(std::string_view text) {
  for (std::uint32_t line = 1; !text.empty(); ++line) {
    const std::uint32_t first_cell = cell_count();
    const std::uint32_t first_line = line;
    for (bool more = true; more;) {
      TRY(take_cell(text, line));
      more = text.starts_with(separator_);
      text.remove_prefix(text.empty() ? 0 : 1);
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

std::pair<std::size_t, std::string_view> Table::contents(std::size_t row) const {
  const std::uint32_t begin = cell_edges_[rows_[row].first_cell];
  const std::uint32_t end = cell_edges_[rows_[row].first_cell + width(row)];
  return {width(row), std::string_view(cells_).substr(begin, end - begin)};
}

Table Table::only_column(std::size_t column) const {
  Table single(file_, {header_[column]});
  single.separator_ = separator_;
  single.header_line_ = header_line_;
  single.rows_.reserve(rows());
  for (std::size_t row = 0; row < rows(); ++row) {
    single.rows_.push_back({single.cell_count(), 1, rows_[row].line});
    single.add_cell(cell(row, column));
  }
  return single;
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
  std::set<decltype(contents(0))> opening;
  for (std::size_t above = 0; above <= row; ++above) opening.insert(contents(above));
  bool among_numbers = false;
  for (std::size_t below = row + 1; below < rows() && !among_numbers; ++below)
    among_numbers = cell(below, 0).find_first_of("0123456789") == 0;
  keep_rows([&](std::size_t other) {
    return !opening.contains(contents(other)) && !is_comment_row(*this, other, among_numbers);
  });
  for (; rows() > 1 && is_totals(*this, rows() - 1); rows_.pop_back())
    totals_places_.push_back(where(rows() - 1));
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
  for (std::size_t row = 0; row < std::min(rows(), limits::title_rows); ++row) {
    for (std::size_t column = 0; width(row) > 1 && column < width(row); ++column) {
      if (fold(cell(row, column)) == fold(name)) return use_header(row);
    }
  }
  return bad_input("{}: no header row with a column {}; add one", rows() > 0 ? where(0) : file_,
                   quote(name));
}

void Table::warn_of_totals(Warnings& warnings) const {
  for (const std::string& place : totals_places_)
    warnings.push_back(place + ": a row of totals is left out");
}

void Table::merge_first_row_into_header() {
  for (std::size_t column = 0; column < width(0); ++column)
    add_unit_to_heading(column, cell(0, column));
  keep_rows([this, units = contents(0)](std::size_t row) { return contents(row) != units; });
}

void Table::add_unit_to_heading(std::size_t column, std::string_view unit) {
  if (!unit.empty()) header_[column] += fmt::format(" ({})", unit);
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
