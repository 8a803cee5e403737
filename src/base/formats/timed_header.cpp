// Where a table of times and values begins and ends, among titles, notes and totals.

#include <algorithm>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/formats/timed_table.hpp"
#include "base/formats/values.hpp"

namespace joulepod {
namespace {

template <class Holds>
std::optional<std::size_t> first_column_where(const Table& table, std::size_t row,
                                              const Holds& holds) {
  for (std::size_t column = 0; column < table.width(row); ++column) {
    if (holds(table.cell(row, column), column)) return column;
  }
  return std::nullopt;
}

bool is_comment(const Table& table, std::size_t row) { return table.cell(row, 0).starts_with('#'); }

bool could_be_header(const Table& table, std::size_t row) {
  return table.width(row) > 1 && !is_comment(table, row) &&
         !first_column_where(table, row, [](std::string_view cell, std::size_t /*column*/) {
           return to_number(replace_all(cell, ",", ".")) || to_timestamp(cell);
         });
}

std::optional<std::size_t> time_heading_in(const Table& table, std::size_t row) {
  return first_column_where(
      table, row, [](std::string_view cell, std::size_t /*column*/) { return names_time(cell); });
}

struct TimedHeader {
  std::size_t row = 0;
  std::size_t time_column = 0;
  bool units_follow = false;
};

std::optional<TimedHeader> header_at(const Table& table, std::size_t row) {
  if (!could_be_header(table, row)) return std::nullopt;
  std::size_t next = row + 1;
  const bool units_follow = next + 1 < table.rows() && could_be_header(table, next) &&
                            table.width(next) <= table.width(row) && time_heading_in(table, row) &&
                            !time_heading_in(table, next);
  if (units_follow) ++next;
  while (next + 1 < table.rows() && is_comment(table, next)) ++next;
  const auto column = first_column_where(table, next, [&](std::string_view cell, std::size_t i) {
    return time_in(cell, table.cell(row, i));
  });
  if (!column || table.width(next) > 2 * table.width(row)) return std::nullopt;
  // "Exported,2024-07-07" is a note above the table.
  const std::string_view other = table.cell(next, 0);
  if (column == 1 && table.width(next) == 2 && !is_missing(other) && is_letter(other[0]))
    return std::nullopt;
  return TimedHeader{row, *column, units_follow};
}

/// "Total", "Source: NESO" or "48 rows". A broken time has no word in it.
bool is_remark(std::string_view cell) {
  const auto is_word = [](const std::string& word) {
    return std::ranges::count_if(word, is_letter) >= 4;
  };
  return cell.empty() || !is_digit(cell[0]) || std::ranges::any_of(words_of(cell), is_word);
}

void drop_footer(Table& table, const TimedHeader& header, Warnings& warnings) {
  const std::string_view heading = table.cell(header.row, header.time_column);
  std::size_t end = table.rows();
  std::optional<std::size_t> first_remark;
  for (; end > header.row + 2; --end) {
    const std::string_view cell = table.cell(end - 1, header.time_column);
    if (is_comment(table, end - 1) && !time_in(cell, heading)) continue;
    if (time_in(cell, heading) || !is_remark(cell)) break;
    first_remark = end - 1;
  }
  if (first_remark) {
    warnings.push_back(fmt::format("{}: the rows from here on have no time and are left out",
                                   table.where(*first_remark)));
  }
  table.keep_rows([&](std::size_t row) { return row < end; });
}

/// "°F" of "68.5 °F".
std::string_view unit_after_number(std::string_view cell) {
  const std::size_t end = std::min(cell.find_first_not_of("+-0123456789., "), cell.size());
  const std::string_view unit = trim(cell.substr(end));
  if (end == 0 || unit.empty() || is_digit(unit.back())) return {};
  return is_letter(unit[0]) || unit == "%" || unit.starts_with("\u00b0") ? unit : "";
}

void move_units_to_header(Table& table) {
  for (std::size_t column = 0; table.rows() > 1 && column < table.header().size(); ++column) {
    const std::string_view unit = unit_after_number(table.cell(0, column));
    if (unit == unit_after_number(table.cell(table.rows() - 1, column)) &&
        table.header()[column].find_first_of("([") == std::string::npos &&
        !is_time_column(table, column)) {
      table.add_unit_to_heading(column, unit);
    }
  }
}

Failure why_no_header(const Table& table, std::size_t searched) {
  if (table.rows() == 1) return bad_input("{}: there are no rows below this one", table.where(0));
  for (std::size_t row = 0; row < searched; ++row) {
    const auto column = could_be_header(table, row) ? time_heading_in(table, row) : std::nullopt;
    if (column && !could_be_header(table, row + 1))
      return not_a_time(table, row + 1, table.cell(row + 1, *column));
  }
  return bad_input(
      "{}: found no header row above a column of times; the file should open like "
      "\"time,name (unit)\" and \"2024-07-07T02:00Z,231\", with each date in one cell",
      table.where(0));
}

}  // namespace

Result<void> use_timed_header(Table& table, Warnings& warnings) {
  const std::size_t searched = std::min(table.rows() - 1, limits::title_rows);
  for (std::size_t row = 0; row < searched; ++row) {
    const auto header = header_at(table, row);
    if (!header) continue;
    drop_footer(table, *header, warnings);
    TRY(table.use_header(row));
    if (header->units_follow) table.merge_first_row_into_header();
    move_units_to_header(table);
    return {};
  }
  return why_no_header(table, searched);
}

}  // namespace joulepod
