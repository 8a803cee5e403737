#include "base/core/utf8.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>

namespace joulepod {
namespace {

constexpr std::size_t longest_character_bytes = 4;
constexpr std::uint32_t delete_character = 0x7f;

struct Character {
  std::uint32_t code = 0;
  std::size_t bytes = 1;
};

bool is_continuation(char byte) { return (byte & 0xc0) == 0x80; }
bool is_visible_ascii(char byte) { return byte >= ' ' && byte <= '~'; }

/// Empty unless the text starts with a well-formed character, as RFC 3629 defines it.
std::optional<Character> first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return Character{.code = lead, .bytes = 1};
  if (lead < 0xc0 || lead > 0xf4) return std::nullopt;
  const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
  if (text.size() < bytes) return std::nullopt;
  std::uint32_t code = lead & (0x7fU >> bytes);
  for (const char byte : text.substr(1, bytes - 1)) {
    if (!is_continuation(byte)) return std::nullopt;
    code = (code << 6) | (static_cast<unsigned char>(byte) & 0x3fU);
  }
  constexpr std::array<std::uint32_t, 5> least_code_by_bytes{0, 0, 0x80, 0x800, 0x10000};
  const bool is_overlong = code < least_code_by_bytes.at(bytes);
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  if (is_overlong || is_surrogate || code > 0x10ffff) return std::nullopt;
  return Character{.code = code, .bytes = bytes};
}

bool is_control(std::uint32_t code) {
  const bool is_c0_or_c1 = code < 0x20 || (code >= delete_character && code <= 0x9f);
  const bool is_separator = code == 0x2028 || code == 0x2029;
  const bool is_bidi_mark = code == 0x061c || code == 0x200e || code == 0x200f;
  const bool is_bidi_override = code >= 0x202a && code <= 0x202e;
  const bool is_bidi_isolate = code >= 0x2066 && code <= 0x2069;
  return is_c0_or_c1 || is_separator || is_bidi_mark || is_bidi_override || is_bidi_isolate;
}

/// `escape` gives what stands for a control. A byte that is not UTF-8 becomes \xNN.
template <class Escape>
std::string replace_controls(std::string_view text, const Escape& escape) {
  std::string result;
  result.reserve(text.size());
  while (true) {
    const auto plain =
        static_cast<std::size_t>(std::ranges::find_if_not(text, is_visible_ascii) - text.begin());
    result += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) return result;

    const auto character = first_character(text);
    const std::size_t bytes = character ? character->bytes : 1;
    if (!character) {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    } else if (is_control(character->code)) {
      result += escape(character->code);
    } else {
      result += text.substr(0, bytes);
    }
    text.remove_prefix(bytes);
  }
}

}  // namespace

std::string_view cut_text(std::string_view text, std::size_t most_bytes) {
  if (text.size() <= most_bytes) return text;
  for (std::size_t back = 0; back < longest_character_bytes && back <= most_bytes; ++back) {
    if (!is_continuation(text[most_bytes - back])) return text.substr(0, most_bytes - back);
  }
  return text.substr(0, most_bytes);
}

std::string escape_controls(std::string_view text, std::string_view kept) {
  return replace_controls(text, [kept](std::uint32_t code) {
    if (code > delete_character) return fmt::format("\\u{:04x}", code);
    const auto ascii = static_cast<char>(code);
    if (kept.find(ascii) != std::string_view::npos) return std::string(1, ascii);
    return fmt::format("\\x{:02x}", code);
  });
}

std::string printable_lines(std::string_view text) { return escape_controls(text, "\t\n"); }

std::string escape_controls_in_json(std::string json) {
  const auto may_need_escape = [](char byte) {
    return static_cast<unsigned char>(byte) >= delete_character;
  };
  if (std::ranges::none_of(json, may_need_escape)) return json;
  return replace_controls(json, [](std::uint32_t code) {
    // In a string JSON has escaped these already, so this is the space between values.
    if (code < 0x20) return std::string(1, static_cast<char>(code));
    return fmt::format("\\u{:04x}", code);
  });
}

}  // namespace joulepod
