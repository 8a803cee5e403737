#include "slurm/host_list.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/limits.hpp"
#include "core/text.hpp"

namespace joulepod {
namespace {

constexpr std::size_t most_digits = 9;

Failure too_many_hosts() { return bad_input("it lists more than the limit of {}", limits::nodes); }

Result<int> host_number(std::string_view digits) {
  if (digits.empty() || digits.size() > most_digits || !std::ranges::all_of(digits, is_digit)) {
    return bad_input("{} is not a number; write a list such as 0-3,6", quote(digits));
  }
  return std::stoi(std::string(digits));
}

/// With the leading zeros of each range's first number.
Result<std::vector<std::string>> expand_ranges(std::string_view ranges) {
  std::vector<std::string> numbers;
  for (const std::string_view range : split(ranges, ',')) {
    const std::size_t dash = range.find('-');
    const std::string_view first = trim(range.substr(0, dash));
    const int low = TRY(host_number(first));
    const int high =
        dash == std::string::npos ? low : TRY(host_number(trim(range.substr(dash + 1))));
    if (high < low) return bad_input("{} runs backwards", quote(range));
    if (high - low + std::ssize(numbers) >= limits::nodes) return too_many_hosts();
    for (int n = low; n <= high; ++n) numbers.push_back(fmt::format("{:0{}}", n, first.size()));
  }
  return numbers;
}

Result<std::vector<std::string>> expand_pattern(std::string_view pattern) {
  std::vector<std::string> names{""};
  while (!pattern.empty()) {
    const std::size_t open = pattern.find('[');
    const std::size_t close = pattern.find(']');
    if (close < open || (open != std::string::npos && close == std::string::npos)) {
      return bad_input("its brackets do not match; write a list such as dgx[001-032]");
    }
    const std::string_view text = pattern.substr(0, open);
    std::vector<std::string> numbers{""};
    if (open != std::string::npos) {
      numbers = TRY(expand_ranges(pattern.substr(open + 1, close - open - 1)));
    }
    if (names.size() * numbers.size() > limits::nodes) return too_many_hosts();
    if (names.front().size() + text.size() > limits::name_bytes) {
      return bad_input("a name is longer than the limit of {} bytes", limits::name_bytes);
    }
    std::vector<std::string> longer;
    for (const std::string& name : names) {
      for (const std::string& number : numbers)
        longer.push_back(fmt::format("{}{}{}", name, text, number));
    }
    names = std::move(longer);
    pattern.remove_prefix(open == std::string::npos ? pattern.size() : close + 1);
  }
  return names;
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
    const std::string_view pattern = trim(list.substr(begin, i - begin));
    begin = i + 1;
    if (pattern.empty()) continue;
    auto expanded = expand_pattern(pattern);
    if (expanded && names.size() + expanded->size() > limits::nodes) expanded = too_many_hosts();
    if (!expanded) return located(quote(list), std::move(expanded));
    std::ranges::move(*expanded, std::back_inserter(names));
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
      while (++each != numbers.end() && each->second == high + 1 &&
             each->first == std::max(width, std::to_string(each->second).size())) {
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
  std::vector<int> numbers;
  for (const std::string& text : TRY(expand_ranges(list))) numbers.push_back(std::stoi(text));
  return numbers;
}

}  // namespace joulepod
