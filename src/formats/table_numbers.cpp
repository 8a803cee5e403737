// How a table's cells become numbers, whichever locale saved them.

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "formats/table.hpp"
#include "formats/values.hpp"

namespace joulepod {
namespace {

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 12> marks{"",    "-",   "--",   "\u2013", "\u2014", "na",
                                                   "n/a", "nan", "null", "none",   "#n/a",   "?"};
  // nvidia-smi writes [N/A] or [Not Supported].
  if (cell.starts_with('[') && cell.ends_with(']')) return true;
  return cell.size() <= 4 && std::ranges::find(marks, lower(cell)) != marks.end();
}

/// Without a spreadsheet's currency sign or the separators that can only group thousands, and with
/// a plain minus sign.
std::string simplified(std::string_view cell) {
  std::string text = replace_all(cell, "\u2212", "-");
  for (const std::string_view mark :
       {" ", "'", "\u00a0", "\u202f", "\u2019", "$", "\u20ac", "\u00a3"}) {
    if (contains(text, mark)) text = replace_all(text, mark, "");
  }
  return text;
}

/// A cell may repeat the unit that its heading states, as "64%" does under "humidity (%)".
std::string_view without_unit(std::string_view cell, std::string_view heading) {
  const std::size_t last_digit = cell.find_last_of("0123456789");
  if (last_digit == std::string_view::npos) return cell;
  const std::string_view unit = trim(cell.substr(last_digit + 1));
  if (unit.empty()) return cell;
  const bool stated =
      contains(heading, fmt::format("({})", unit)) || contains(heading, fmt::format("[{}]", unit));
  return stated ? cell.substr(0, last_digit + 1) : cell;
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
      const std::string text = simplified(cell);
      if (!is_numeric(text)) continue;
      const bool with_point = read_number(text, '.').has_value();
      if (with_point != read_number(text, ',').has_value()) return with_point ? '.' : ',';
    }
  }
  return std::nullopt;
}

}  // namespace

Result<Numbers> Table::numbers(std::size_t column) const {
  std::optional<char> decimal = decimal_mark(*this, column, column + 1);
  bool searched = decimal.has_value();
  const std::string name = column < header_.size() ? quote(header_[column]) : "its column";
  Numbers values(rows());
  for (std::size_t row = 0; row < rows(); ++row) {
    if (is_missing(cell(row, column))) continue;
    const std::string text = simplified(without_unit(cell(row, column), name));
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
