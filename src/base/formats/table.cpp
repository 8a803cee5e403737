#include "base/formats/table.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/formats/file_warnings.hpp"
#include "base/formats/timestamp.hpp"
#include "base/formats/values.hpp"

namespace joulepod {
namespace {

/// A line that opens with #, or the fence of a code block. A spreadsheet's #N/A or #REF! is data.
/// So is the name "#12", unless other rows start with bare numbers (`among_numbers`).
bool is_comment_row(const Table& table, std::size_t row, bool among_numbers) {
  const std::string_view first = table.cell(row, 0);
  if (table.width(row) == 1) return first.starts_with('#') || first.starts_with("```");
  if (!first.starts_with('#')) return false;
  const bool is_spreadsheet_error =
      first == "#N/A" || (!contains(first, " ") && contains("!?", first.substr(first.size() - 1)));
  const bool numbered = first.size() > 1 && std::ranges::all_of(first.substr(1), is_digit);
  return !is_spreadsheet_error && (!numbered || among_numbers);
}

/// A label such as "Total", and then only numbers. A row with other text or a date in it, or beside
/// one with the same label, is data that happens to have that name.
bool is_totals(const Table& table, std::size_t row) {
  constexpr std::array<std::string_view, 6> labels{"total",      "totals", "subtotal",
                                                   "grandtotal", "sum",    "average"};
  std::size_t first = 0;
  while (first < table.width(row) && table.cell(row, first).empty()) ++first;
  const std::string_view label = table.cell(row, first);
  if (label.empty() || is_digit(label[0]) || std::ranges::count(labels, fold(label)) == 0)
    return false;
  for (std::size_t column = first + 1; column < table.width(row); ++column) {
    const std::string_view cell = table.cell(row, column);
    if (is_missing(cell) || to_number(cell)) continue;
    if (is_letter(cell[0]) || to_timestamp(cell)) return false;
  }
  const bool same_above = row > 0 && table.cell(row - 1, first) == label;
  const bool same_below = row + 1 < table.rows() && table.cell(row + 1, first) == label;
  return !same_above && !same_below;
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
  std::set<decltype(contents(0))> title_and_header;
  for (std::size_t above = 0; above <= row; ++above) title_and_header.insert(contents(above));
  bool among_numbers = false;
  for (std::size_t below = row + 1; below < rows() && !among_numbers; ++below)
    among_numbers = cell(below, 0).find_first_of("0123456789") == 0;
  keep_rows([&](std::size_t other) {
    return !title_and_header.contains(contents(other)) &&
           !is_comment_row(*this, other, among_numbers);
  });
  if (rows() > 1) drop_totals();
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

void Table::drop_totals() {
  std::vector<std::size_t> totals;
  for (std::size_t row = 0; row < rows(); ++row) {
    if (is_totals(*this, row)) totals.push_back(row);
  }
  if (totals.empty()) return;
  warn_about_file(fmt::format("{}: a row of totals is left out ({} in all)", where(totals.front()),
                              totals.size()));
  keep_rows([&](std::size_t row) { return !std::ranges::binary_search(totals, row); });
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
