#include "base/core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/core/utf8.hpp"

namespace joulepod {
namespace {

constexpr std::size_t longest_quote = 60;

/// A letter added, dropped or changed is one edit, and so are two neighbours swapped.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    const std::vector<std::size_t> two_above = above;
    above = row;
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t changed = above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({changed, above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  // This runs for every cell of a table, and most have nothing to remove.
  const auto is_graphic = [](char c) { return c > ' ' && c <= '~'; };
  if (text.empty() || (is_graphic(text.front()) && is_graphic(text.back()))) return text;
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\r", "\n", "\u00a0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (auto at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    parts.push_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string result;
  for (const std::string& part : parts) {
    if (&part != parts.data()) result += separator;
    result += part;
  }
  return result;
}

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  bool inside = false;
  for (const char c : lower(text)) {
    const bool wordy = is_letter(c) || is_digit(c);
    if (wordy && !inside) words.emplace_back();
    if (wordy) words.back() += c;
    inside = wordy;
  }
  return words;
}

std::string fold(std::string_view text) {
  std::string folded = lower(text);
  std::erase_if(folded, [](char c) { return !is_letter(c) && !is_digit(c); });
  return folded;
}

std::string printable(std::string_view text) { return escape_controls(text); }

std::string quote(std::string_view text) {
  const std::string_view shown = cut_text(text, longest_quote);
  return fmt::format("\"{}{}\"", printable(shown), shown.size() < text.size() ? "..." : "");
}

std::optional<std::string> nearest(std::string_view word, std::span<const std::string> choices) {
  const std::string typed = fold(word.substr(0, longest_quote));
  std::optional<std::string> best;
  std::size_t best_distance = longest_quote;
  for (const std::string& choice : choices) {
    const std::string known = fold(choice);
    const std::size_t distance = edit_distance(typed, known);
    const bool nested = std::min(typed.size(), known.size()) >= 4 &&
                        (contains(typed, known) || contains(known, typed));
    const bool close = nested || distance * 5 <= std::max(typed.size(), known.size()) * 2;
    if (close && distance < best_distance) {
      best = choice;
      best_distance = distance;
    }
  }
  return best;
}

std::string suggest(std::string_view word, std::span<const std::string> choices) {
  if (const auto close = nearest(word, choices)) {
    return fmt::format("did you mean {}?", quote(*close));
  }
  return "use one of: " + join(choices, ", ");
}

}  // namespace joulepod
