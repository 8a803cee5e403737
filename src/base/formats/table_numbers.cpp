// How a table's cells become numbers, whichever locale saved them.

#include <algorithm>
#include <array>

#include "base/core/text.hpp"
#include "base/formats/table.hpp"
#include "base/formats/values.hpp"

namespace joulepod {
namespace {

/// Without currency signs and the spaces or apostrophes that group thousands, and with a plain
/// minus sign, also for an accountant's (12.50).
std::string plain_number_text(std::string_view cell) {
  std::string text(cell);
  if (text.find_first_not_of("0123456789.,-") == std::string::npos) return text;
  for (const std::string_view dash : {"\u2212", "\u2013"}) text = replace_all(text, dash, "-");
  for (const std::string_view mark : {"'", "\u00a0", "\u202f", "\u2019", "$", "\u20ac", "\u00a3"})
    text = replace_all(text, mark, " ");
  std::string joined;
  for (const std::string_view part : split(text, ' ')) {
    const std::size_t digits = std::min(part.find_first_not_of("0123456789"), part.size());
    if (!joined.empty() && is_digit(joined.back()) && digits != 0 && digits != 3) return text;
    joined += part;
  }
  if (!joined.starts_with('(') || !joined.ends_with(')')) return joined;
  return '-' + joined.substr(1, joined.size() - 2);
}

/// A cell may repeat the unit that its heading ends with, as "64%" does under "humidity (%)" and
/// "90 EUR" under "price (EUR/MWh)".
std::string_view without_unit(std::string_view cell, std::string_view heading) {
  const std::size_t open = heading.find_last_of("([");
  if (open == std::string_view::npos || is_digit(cell.back())) return cell;
  heading.remove_prefix(open + 1);
  for (const char* end : {")]", "/"}) {
    const std::string_view unit = heading.substr(0, heading.find_first_of(end));
    if (cell.ends_with(unit)) return cell.substr(0, cell.size() - unit.size());
  }
  return cell;
}

std::string_view heading_of(const Table& table, std::size_t column) {
  return column < table.header().size() ? table.header()[column] : std::string_view();
}

bool is_numeric(std::string_view text) {
  return text.find_first_not_of("0123456789.,+-eE") == std::string_view::npos;
}

/// True if `mark` can be read as grouping the thousands of `whole`, as in 1,234,567.
bool groups_thousands(std::string_view whole, char mark) {
  if (whole.starts_with('-') || whole.starts_with('+')) whole.remove_prefix(1);
  const auto groups = split(whole, mark);
  if (groups[0].empty() || groups[0].size() > 3 || groups[0].starts_with('0')) return false;
  return std::all_of(groups.begin() + 1, groups.end(), [](std::string_view group) {
    return group.size() == 3 && std::ranges::all_of(group, is_digit);
  });
}

std::optional<double> read_number(std::string_view text, char decimal) {
  const char thousands = decimal == '.' ? ',' : '.';
  const std::string_view whole = text.substr(0, text.find(decimal));
  if (whole.find(thousands) != std::string_view::npos && !groups_thousands(whole, thousands)) {
    return std::nullopt;
  }
  std::string plain(whole);
  std::erase(plain, thousands);
  if (whole.size() < text.size()) plain.append(".").append(text.substr(whole.size() + 1));
  return to_number(plain);
}

/// The decimal mark, from the first of these columns' cells that can be read in only one way.
std::optional<char> decimal_mark(const Table& table, std::size_t first, std::size_t last) {
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (std::size_t column = first; column < std::min(last, table.width(row)); ++column) {
      const std::string_view cell = table.cell(row, column);
      if (cell.find_first_of(".,") == std::string_view::npos) continue;
      const std::string text = plain_number_text(without_unit(cell, heading_of(table, column)));
      if (!is_numeric(text)) continue;
      const bool with_point = read_number(text, '.').has_value();
      if (with_point != read_number(text, ',').has_value()) return with_point ? '.' : ',';
    }
  }
  return std::nullopt;
}

Result<void> check_heading_is_unique(const Table& table, std::size_t column) {
  const std::vector<std::string>& header = table.header();
  for (std::size_t other = 0; column < header.size() && other < header.size(); ++other) {
    if (other == column || lower(header[other]) != lower(header[column])) continue;
    for (std::size_t row = 0; row < table.rows(); ++row) {
      if (table.cell(row, other) == table.cell(row, column)) continue;
      return bad_input("{}: two columns are headed {}, and they differ here; rename or remove one",
                       table.where(row), quote(header[column]));
    }
  }
  return {};
}

}  // namespace

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 13> marks{
      "", "-", "--", "\u2013", "\u2014", "na", "n/a", "nan", "null", "none", "#n/a", "?", "<na>"};
  // nvidia-smi writes [N/A] or [Not Supported].
  if (cell.starts_with('[') && cell.ends_with(']')) return is_letter(cell[1]);
  return cell.size() <= 4 && std::ranges::find(marks, lower(cell)) != marks.end();
}

std::string ungrouped_digits(std::string_view cell) {
  if (std::ranges::all_of(cell, is_digit)) return std::string(cell);
  std::string text = plain_number_text(cell);
  for (const char mark : {',', '.'}) {
    if (groups_thousands(text, mark)) std::erase(text, mark);
  }
  return text;
}

Result<Numbers> Table::numbers(std::size_t column, bool (*is_skipped)(std::string_view)) const {
  TRY(check_heading_is_unique(*this, column));
  std::optional<char> decimal = decimal_mark(*this, column, column + 1);
  bool searched = decimal.has_value();
  const std::string_view heading = heading_of(*this, column);
  const std::string name = heading.empty() ? fmt::format("column {}", column + 1) : quote(heading);
  Numbers values(rows());
  for (std::size_t row = 0; row < rows(); ++row) {
    if (cell(row, column).empty() || is_skipped(cell(row, column))) continue;
    const std::string text = plain_number_text(without_unit(cell(row, column), heading));
    if (!searched && text.find_first_of(".,") != std::string::npos) {
      decimal = decimal_mark(*this, 0, std::string::npos);
      searched = true;
    }
    values[row] = read_number(text, decimal.value_or('.'));
    if (!values[row]) {
      return bad_input("{}: {} in {} is not a number like the others; correct it or leave it blank",
                       where(row), quote(cell(row, column)), name);
    }
    // With commas between the cells, a point is a decimal point. Elsewhere it may group thousands.
    if (!decimal && (contains(text, ",") || (separator_ == ';' && contains(text, ".")))) {
      return bad_input(
          "{}: {} in {} is ambiguous: it may be {} or {}; save the file with no thousands "
          "separator and another number of decimals",
          where(row), quote(cell(row, column)), name, *values[row],
          read_number(text, ',').value_or(0));
    }
  }
  return values;
}

}  // namespace joulepod
