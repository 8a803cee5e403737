#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace joulepod {

/// Takes a line apart from the left, skipping blanks before each part. It copies nothing: a dump
/// has tens of thousands of lines.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  /// What is left, without blanks at either end.
  std::string_view rest() {
    skip_blanks();
    while (!rest_.empty() && is_blank(rest_.back())) rest_.remove_suffix(1);
    return rest_;
  }

  /// Takes `text` if it comes next.
  bool take(std::string_view text) {
    skip_blanks();
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  std::string_view word() {
    skip_blanks();
    std::size_t length = 0;
    while (length < rest_.size() && !is_blank(rest_[length])) ++length;
    return take_front(length, 0);
  }

  /// The text before the next `mark`, which is taken too.
  std::optional<std::string_view> until(std::string_view mark) {
    return up_to(rest_.find(mark), mark);
  }
  std::optional<std::string_view> until_last(std::string_view mark) {
    return up_to(rest_.rfind(mark), mark);
  }

  std::optional<int> number() { return digits<int>(10); }
  /// With or without "0x".
  std::optional<std::uint64_t> hex() {
    take("0x");
    return digits<std::uint64_t>(16);
  }

 private:
  static bool is_blank(char c) { return c == ' ' || c == '\t'; }

  void skip_blanks() {
    while (!rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
  }

  std::string_view take_front(std::size_t length, std::size_t dropped) {
    const std::string_view front = rest_.substr(0, length);
    rest_.remove_prefix(length + dropped);
    return front;
  }

  std::optional<std::string_view> up_to(std::size_t at, std::string_view mark) {
    if (at == std::string_view::npos) return std::nullopt;
    return take_front(at, mark.size());
  }

  template <class T>
  std::optional<T> digits(int base) {
    skip_blanks();
    T value{};
    const auto read = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value, base);
    if (read.ec != std::errc{}) return std::nullopt;
    rest_.remove_prefix(static_cast<std::size_t>(read.ptr - rest_.data()));
    return value;
  }

  std::string_view rest_;
};

/// Calls `visit(line, number)` for each line that is not blank, trimmed and numbered from 1.
template <class Visit>
void scan_lines(std::string_view text, const Visit& visit) {
  for (int number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    const std::string_view line = Scanner(text.substr(0, end)).rest();
    if (!line.empty()) visit(line, number);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

}  // namespace joulepod
