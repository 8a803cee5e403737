#include "inputs/logs/terminal_codes.hpp"

#include <algorithm>

#include "base/core/text.hpp"

namespace joulepod {

std::string without_terminal_codes(std::string_view text) {
  // A code is this, then numbers, then one letter (ECMA-48's control sequences).
  constexpr std::string_view opening = "\x1b[";
  std::string plain;
  for (auto at = text.find(opening); at != std::string_view::npos; at = text.find(opening)) {
    plain += text.substr(0, at);
    text.remove_prefix(at + opening.size());
    text.remove_prefix(std::min(text.find_first_not_of("0123456789;:?"), text.size()));
    if (!text.empty() && is_letter(text.front())) text.remove_prefix(1);
  }
  plain += text;
  return plain;
}

}  // namespace joulepod
