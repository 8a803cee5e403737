#include "inputs/logs/tool_lines.hpp"

#include <algorithm>

#include "base/core/text.hpp"

namespace joulepod {
namespace {

/// No line of a benchmark's table has more, so the rest of a longer one is not split.
constexpr std::size_t most_tool_words = 64;

std::string_view without_launcher_tag(std::string_view text) {
  for (const std::string_view tag : {"<stdout>:", "<stderr>:"}) {
    const std::size_t at = text.find(tag);
    if (at != std::string_view::npos) return text.substr(at + tag.size());
  }
  const std::size_t after_digits = text.find_first_not_of("0123456789");
  const bool labelled =
      after_digits != 0 && after_digits != std::string_view::npos && text[after_digits] == ':';
  return labelled ? text.substr(after_digits + 1) : text;
}

}  // namespace

ToolLine tool_line(int number, std::string_view text) {
  ToolLine line{number, trim(without_launcher_tag(trim(text))), {}};
  for (std::string_view rest = line.text; !rest.empty() && line.words.size() < most_tool_words;) {
    const std::size_t end = std::min(rest.find_first_of(" \t"), rest.size());
    line.words.push_back(rest.substr(0, end));
    rest = trim(rest.substr(end));
  }
  return line;
}

}  // namespace joulepod
