#include "inputs/logs/pasted_text.hpp"

#include <algorithm>
#include <array>

#include "base/core/text.hpp"

namespace joulepod {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 11> typeset_characters{{
    {"\u00a0", " "},
    {"\u2007", " "},
    {"\u202f", " "},
    {"\u200b", ""},
    {"\u2013", "-"},
    {"\u2018", "'"},
    {"\u2019", "'"},
    {"\u2032", "'"},
    {"\u201c", "\""},
    {"\u201d", "\""},
    {"\u2033", "\""},
}};

/// A code is "\e[", numbers, and the letter that ends it.
std::string without_terminal_codes(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; (at = text.find("\x1b[")) != std::string_view::npos;) {
    plain += text.substr(0, at);
    const std::size_t end = std::min(text.find_first_not_of("0123456789;?", at + 2), text.size());
    text.remove_prefix(end < text.size() && is_letter(text[end]) ? end + 1 : end);
  }
  plain += text;
  return plain;
}

std::string without_reply_marks(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    if (text.front() == '>')
      text.remove_prefix(std::min(text.find_first_not_of("> "), text.size()));
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size()) + 1);
    plain += line;
    text.remove_prefix(line.size());
  }
  return plain;
}

}  // namespace

TextFile as_printed(TextFile file) {
  // Each step copies the text, which a clean dump of megabytes is spared.
  std::string& text = file.text;
  for (const auto& [typeset, plain] : typeset_characters) {
    if (contains(text, typeset)) text = replace_all(text, typeset, plain);
  }
  if (contains(text, "\x1b[")) text = without_terminal_codes(text);
  if (text.starts_with('>') || contains(text, "\n>")) text = without_reply_marks(text);
  return file;
}

}  // namespace joulepod
