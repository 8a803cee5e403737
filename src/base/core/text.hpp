#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace joulepod {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// Removes spaces, tabs, line ends and no-break spaces from both ends.
std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
bool contains(std::string_view text, std::string_view part);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);

/// The runs of ASCII letters and digits, in lower case.
std::vector<std::string> words_of(std::string_view text);
/// Only the letters and digits, in lower case: "Seq Len", "seq-len" and "seq_len" fold alike.
std::string fold(std::string_view text);

/// Users' text with control characters spelled out, so that it cannot steer a terminal.
std::string printable(std::string_view text);
/// Users' text for a message: printable, shortened, and in double quotes.
std::string quote(std::string_view text);

/// The choice that `word` is most likely a misspelling of, if any is close.
std::optional<std::string> nearest(std::string_view word, std::span<const std::string> choices);
/// `did you mean "x"?` when a choice is close, and the list of choices otherwise.
std::string suggest(std::string_view word, std::span<const std::string> choices);

}  // namespace joulepod
