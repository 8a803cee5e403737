#include "operation/node/progress_file.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"
#include "base/formats/values.hpp"

namespace joulepod {
namespace {

constexpr double largest_count = 1e30;

std::optional<ProgressMark> parse_bare_count(std::string_view text) {
  const std::size_t gap = std::min(text.find_first_of(" \t"), text.size());
  const std::optional<double> count = to_number(text.substr(0, gap));
  const std::optional<double> seconds = to_number(trim(text.substr(gap)));
  if (!count || std::abs(*count) > largest_count || (gap < text.size() && !seconds))
    return std::nullopt;
  ProgressMark mark{.count = *count};
  if (seconds) mark.time = *seconds * units::s;
  if (*count >= 0) mark.done.steps = count;
  return mark;
}

std::optional<ProgressMark> parse_keyed_counts(std::string_view text) {
  const std::string line = replace_all(lower(trim(text.substr(0, text.find('\n')))), "\t", " ");
  ProgressMark mark;
  for (const std::string_view word : split(line, ' ')) {
    if (word.empty()) continue;
    const std::size_t equals = word.find('=');
    if (equals == std::string_view::npos) return std::nullopt;
    const std::string_view key = word.substr(0, equals);
    if (key != "steps" && key != "tokens" && key != "seconds") continue;
    const std::optional<double> value = to_number(word.substr(equals + 1));
    if (!value || *value < 0 || *value > largest_count) return std::nullopt;
    if (key == "steps") mark.done.steps = value;
    if (key == "tokens") mark.done.tokens = value;
    if (key == "seconds") mark.time = *value * units::s;
  }
  if (!mark.done.steps && !mark.done.tokens) return std::nullopt;
  mark.count = mark.done.tokens > 0 ? *mark.done.tokens : mark.done.steps.value_or(0);
  return mark;
}

std::optional<double> sum_of_counts(std::optional<double> one, std::optional<double> other) {
  return one || other ? std::optional(one.value_or(0) + other.value_or(0)) : std::nullopt;
}

}  // namespace

std::optional<ProgressMark> parse_progress(std::string_view text, Instant written) {
  text = trim(text);
  auto mark = contains(text, "=") ? parse_keyed_counts(text) : parse_bare_count(text);
  if (mark) mark->written = written;
  return mark;
}

std::string progress_line(const JobProgress& done, std::optional<Duration> time) {
  std::string line;
  if (done.steps) line += fmt::format("steps={} ", *done.steps);
  if (done.tokens) line += fmt::format("tokens={} ", *done.tokens);
  if (time) line += fmt::format("seconds={}", *time / units::s);
  return fmt::format("{:127}\n", line);
}

void ProgressSum::add(const JobProgress& written) {
  // A smaller fall is a rank that lags, or a return to a checkpoint.
  const auto has_restarted = [](std::optional<double> now, std::optional<double> before) {
    return now && before && 2 * *now < *before;
  };
  if (has_restarted(written.steps, latest.steps) || has_restarted(written.tokens, latest.tokens)) {
    earlier = total();
    latest = {};
  }
  if (written.steps) latest.steps = written.steps;
  if (written.tokens) latest.tokens = written.tokens;
}

JobProgress ProgressSum::total() const {
  return {.steps = sum_of_counts(earlier.steps, latest.steps),
          .tokens = sum_of_counts(earlier.tokens, latest.tokens)};
}

}  // namespace joulepod
