#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/core/result.hpp"
#include "base/formats/text_file.hpp"

namespace joulepod {

/// True for a cell that is empty, or says "N/A" or the like.
bool is_missing(std::string_view cell);
/// In lower case, with "validTime" as two words.
std::vector<std::string> heading_words(std::string_view heading);

/// For a count, which has no decimals: "1234567" for "1,234,567", "1.234.567" or "1 234 567".
std::string ungrouped_digits(std::string_view cell);

/// A column of numbers, empty where a cell is blank.
using Numbers = std::vector<std::optional<double>>;

/// The one reader of delimited text. It finds the separator, unquotes and trims the cells, and
/// drops empty rows. Rows and columns count from 0; messages give the file's own line numbers.
class Table {
 public:
  static Result<Table> parse(const TextFile& file);

  /// An empty table, for readers that fill one from another format.
  Table(std::string file, std::vector<std::string> header);
  void add_row(std::span<const std::string> cells);

  /// Makes `row` the header. Dropped are the rows above it, repeats of them and of it, comment
  /// rows, and a spreadsheet's rows of totals. Totals get a warning through `warn_about_file`.
  Result<void> use_header(std::size_t row);
  /// Uses the first row that has a column called `name` as the header.
  Result<void> use_header_with(std::string_view name);
  /// Adds the first row, one of units, to the header.
  void merge_first_row_into_header();
  void add_unit_to_heading(std::size_t column, std::string_view unit);
  void keep_rows(const std::function<bool(std::size_t)>& keep);

  [[nodiscard]] const std::string& file() const { return file_; }
  [[nodiscard]] const std::vector<std::string>& header() const { return header_; }
  [[nodiscard]] std::size_t rows() const { return rows_.size(); }
  [[nodiscard]] std::size_t width(std::size_t row) const { return rows_[row].width; }
  /// Empty past the end of a short row.
  [[nodiscard]] std::string_view cell(std::size_t row, std::size_t column) const;
  [[nodiscard]] std::uint32_t line(std::size_t row) const { return rows_[row].line; }
  /// "grid.csv:14"
  [[nodiscard]] std::string where(std::size_t row) const;
  [[nodiscard]] std::string where_header() const;

  /// The first column with one of these names, but for case and punctuation.
  [[nodiscard]] std::optional<std::size_t> column(
      std::initializer_list<std::string_view> names) const;

  /// One column, with its heading, every row and their line numbers.
  [[nodiscard]] Table only_column(std::size_t column) const;

  /// Reads decimal points or commas and thousands separators, as the column's own cells show.
  /// Cells that `is_skipped` picks count as blank.
  [[nodiscard]] Result<Numbers> numbers(std::size_t column,
                                        bool (*is_skipped)(std::string_view) = is_missing) const;

 private:
  class Splitter;

  struct Row {
    std::uint32_t first_cell = 0;
    std::uint32_t width = 0;
    std::uint32_t line = 0;
  };

  void add_cell(std::string_view text);
  void end_row(std::uint32_t first_cell, std::uint32_t line);
  [[nodiscard]] std::uint32_t cell_count() const;
  /// The row's width, and its cells end to end.
  [[nodiscard]] std::pair<std::size_t, std::string_view> contents(std::size_t row) const;
  void drop_totals();

  std::string file_;
  char separator_ = ',';
  std::vector<std::string> header_;
  std::uint32_t header_line_ = 0;
  /// Every cell's text, end to end, which takes far less memory than a string for each.
  std::string cells_;
  std::vector<std::uint32_t> cell_edges_{0};
  std::vector<Row> rows_;
};

}  // namespace joulepod
