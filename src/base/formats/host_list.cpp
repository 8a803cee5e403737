#include "base/formats/host_list.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"

namespace joulepod {
namespace {

constexpr std::size_t most_range_digits = 9;

Failure too_many_hosts() { return bad_input("it lists more than the limit of {}", limits::nodes); }

Result<int> host_number(std::string_view digits) {
  if (digits.empty() || digits.size() > most_range_digits ||
      !std::ranges::all_of(digits, is_digit)) {
    return bad_input("{} is not a number; write a list such as 0-3,6", quote(digits));
  }
  return std::stoi(std::string(digits));
}

struct NumberRange {
  int low = 0;
  int high = 0;
  /// That of its first number, with leading zeros.
  std::size_t width = 0;

  [[nodiscard]] std::string spelled(int number) const {
    return fmt::format("{:0{}}", number, width);
  }
};

struct NumberList {
  std::vector<NumberRange> ranges;
  std::size_t count = 0;
  std::size_t most_width = 0;
};

Result<NumberList> parse_ranges(std::string_view text) {
  if (std::ranges::count(text, ',') >= limits::nodes) return too_many_hosts();
  NumberList list;
  for (const std::string_view range : split(text, ',')) {
    const std::size_t dash = range.find('-');
    const std::string_view first = trim(range.substr(0, dash));
    const int low = TRY(host_number(first));
    const int high =
        dash == std::string::npos ? low : TRY(host_number(trim(range.substr(dash + 1))));
    if (high < low) return bad_input("{} runs backwards", quote(range));
    list.ranges.push_back({low, high, first.size()});
    list.count += high - low + 1;
    list.most_width = std::max(list.most_width, list.ranges.back().spelled(high).size());
  }
  return list;
}

/// Text and lists of numbers by turns. Its size is checked before any name is made.
struct HostPattern {
  std::vector<std::pair<std::string, NumberList>> parts;
  std::string ending;
  std::size_t count = 1;
};

Result<HostPattern> parse_host_pattern(std::string_view text) {
  HostPattern pattern;
  std::size_t numbered_bytes = 0;
  while (!text.empty()) {
    const std::size_t open = text.find('[');
    const std::size_t close = text.find(']');
    if (close < open || (open != std::string::npos && close == std::string::npos)) {
      return bad_input("its brackets do not match; write a list such as dgx[001-032]");
    }
    pattern.ending += text.substr(0, open);
    NumberList numbers;
    if (open != std::string::npos)
      numbers = TRY(parse_ranges(text.substr(open + 1, close - open - 1)));
    if (numbers.count == 1) pattern.ending += numbers.ranges[0].spelled(numbers.ranges[0].low);
    if (numbers.count > 1) {
      pattern.count *= numbers.count;
      numbered_bytes += pattern.ending.size() + numbers.most_width;
      pattern.parts.emplace_back(pattern.ending, std::move(numbers));
      pattern.ending.clear();
    }
    if (pattern.count > limits::nodes) return too_many_hosts();
    if (numbered_bytes + pattern.ending.size() > limits::name_bytes) {
      return bad_input("a name is longer than the limit of {} bytes", limits::name_bytes);
    }
    text.remove_prefix(open == std::string::npos ? text.size() : close + 1);
  }
  return pattern;
}

void add_names(const HostPattern& pattern, std::size_t part, const std::string& beginning,
               std::vector<std::string>& names) {
  if (part == pattern.parts.size()) return names.push_back(beginning + pattern.ending);
  const auto& [text, numbers] = pattern.parts[part];
  for (const NumberRange& range : numbers.ranges) {
    for (int number = range.low; number <= range.high; ++number)
      add_names(pattern, part + 1, beginning + text + range.spelled(number), names);
  }
}

}  // namespace

Result<std::vector<std::string>> expand_hosts(std::string_view list) {
  std::vector<std::string> names;
  bool bracketed = false;
  std::size_t begin = 0;
  for (std::size_t i = 0; i <= list.size(); ++i) {
    if (i < list.size()) {
      if (list[i] == '[' || list[i] == ']') bracketed = list[i] == '[';
      if (bracketed || (list[i] != ',' && list[i] != ' ' && list[i] != '\n')) continue;
    }
    const std::string_view text = trim(list.substr(begin, i - begin));
    begin = i + 1;
    if (text.empty()) continue;
    auto pattern = parse_host_pattern(text);
    if (pattern && names.size() + pattern->count > limits::nodes) pattern = too_many_hosts();
    if (!pattern) return bad_input("{}: {}", quote(list), pattern.error().message);
    add_names(*pattern, 0, "", names);
  }
  return names;
}

std::string compress_hosts(const std::vector<std::string>& names) {
  // For each stem, its numbers by width and then by value.
  std::map<std::string, std::set<std::pair<std::size_t, int>>> stems;
  std::set<std::string> unnumbered;
  for (const std::string& name : names) {
    const std::size_t stem = name.find_last_not_of("0123456789") + 1;
    if (const auto number = host_number(name.substr(stem))) {
      stems[name.substr(0, stem)].emplace(name.size() - stem, *number);
    } else {
      unnumbered.insert(name);
    }
  }
  std::vector<std::string> parts(unnumbered.begin(), unnumbered.end());
  for (const auto& [stem, numbers] : stems) {
    std::vector<std::string> ranges;
    for (auto each = numbers.begin(); each != numbers.end();) {
      const auto [width, low] = *each;
      int high = low;
      for (++each; each != numbers.end(); ++each) {
        const auto [next_width, next] = *each;
        if (next != high + 1 || next_width != std::max(width, std::to_string(next).size())) break;
        ++high;
      }
      ranges.push_back(fmt::format("{:0{}}", low, width) +
                       (high == low ? "" : fmt::format("-{:0{}}", high, width)));
    }
    parts.push_back(numbers.size() == 1 ? stem + ranges[0] : stem + '[' + join(ranges, ",") + ']');
  }
  return join(parts, ",");
}

Result<std::vector<int>> expand_numbers(std::string_view list) {
  const NumberList parsed = TRY(parse_ranges(list));
  if (parsed.count > limits::nodes) return too_many_hosts();
  std::vector<int> numbers;
  numbers.reserve(parsed.count);
  for (const NumberRange& range : parsed.ranges) {
    for (int number = range.low; number <= range.high; ++number) numbers.push_back(number);
  }
  return numbers;
}

Result<std::size_t> count_numbers(std::string_view list) { return TRY(parse_ranges(list)).count; }

}  // namespace joulepod
