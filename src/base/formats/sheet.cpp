#include "base/formats/sheet.hpp"

#include <algorithm>

#include "base/core/text.hpp"

namespace joulepod {
namespace {

constexpr std::size_t line_width = 100;

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; });
}

/// Joins the parts with spaces, and breaks the line where the next part would not fit.
template <class Parts>
std::string fill_lines(const Parts& parts, std::string_view first, std::string_view rest,
                       std::string_view continuation) {
  std::string text(first);
  std::size_t column = width_of(first);
  bool opening = true;
  for (const std::string_view part : parts) {
    if (!opening && column + 1 + width_of(part) + continuation.size() > line_width) {
      text.append(continuation).append("\n").append(rest);
      column = width_of(rest);
    } else if (!opening) {
      text += ' ';
      ++column;
    }
    text += part;
    column += width_of(part);
    opening = false;
  }
  return text.substr(0, text.find_last_not_of(' ') + 1) + '\n';
}

}  // namespace

std::string wrapped(std::string_view text, std::string_view first, std::string_view rest) {
  return fill_lines(split(text, ' '), first, rest, "");
}

std::string wrapped_command(const std::vector<std::string>& parts) {
  return fill_lines(parts, "  ", "    ", " \\");
}

std::string to_text(const Sheet& sheet) {
  std::vector<std::vector<std::string>> lines = sheet.rows;
  if (!sheet.header.empty()) lines.insert(lines.begin(), sheet.header);
  std::vector<std::size_t> widths(sheet.align.size());
  for (const auto& cells : lines) {
    for (std::size_t i = 0; i < cells.size(); ++i)
      widths.at(i) = std::max(widths.at(i), width_of(cells[i]));
  }
  std::string text;
  int row = sheet.header.empty() ? 0 : -1;
  for (const auto& cells : lines) {
    std::string line = row >= 0 && row == sheet.marked_row ? "* " : "  ";
    ++row;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string padding(widths[i] - width_of(cells[i]), ' ');
      if (sheet.align[i] == 'r') line += padding;
      if (i + 1 < cells.size()) line += cells[i] + (sheet.align[i] == 'r' ? "" : padding) + "  ";
    }
    text += sheet.align[cells.size() - 1] == 'r'
                ? fill_lines(std::vector{cells.back()}, line, "", "")
                : wrapped(cells.back(), line, std::string(width_of(line), ' '));
  }
  return text;
}

std::string notes_text(const std::vector<std::string>& notes) {
  std::string text = notes.empty() ? "" : "\n";
  for (const std::string& note : notes) text += wrapped(note, "- ", "  ");
  return text;
}

}  // namespace joulepod
