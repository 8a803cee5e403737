// The lines in which training frameworks report a step.

#include <re2/re2.h>

#include <charconv>
#include <cmath>
#include <memory>

#include "base/core/text.hpp"
#include "base/formats/timestamp.hpp"
#include "inputs/logs/step_reader.hpp"

namespace joulepod {
namespace {

constexpr Duration millisecond = 1e-3 * units::s;

std::optional<double> leading_number(std::string_view text) {
  double number = 0;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), number);
  return read.ec == std::errc{} && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

std::optional<double> number_after(std::string_view line, std::string_view label) {
  const std::size_t at = line.find(label);
  if (at == std::string_view::npos) return std::nullopt;
  const std::size_t start = line.find_first_not_of(" \t:=\"'", at + label.size());
  return start == std::string_view::npos ? std::nullopt : leading_number(line.substr(start));
}

std::optional<double> number_before(std::string_view line, std::size_t end) {
  if (end == 0 || end == std::string_view::npos) return std::nullopt;
  const std::size_t start = line.find_last_not_of("0123456789.", end - 1) + 1;
  return leading_number(line.substr(start, end - start));
}

std::optional<StepMark> timed_mark(std::optional<double> time, Duration unit,
                                   std::optional<double> number = {},
                                   std::optional<double> batch = {}) {
  if (!time || *time * unit < 1e-9 * units::s || *time * unit > 100 * units::day)
    return std::nullopt;
  StepMark mark{.time = *time * unit, .number = number};
  if (batch >= 1 && batch < 1e9) mark.global_batch = static_cast<int>(*batch);
  return mark;
}

/// iteration 43/ 100 | ... | elapsed time per iteration (ms): 5444.9 | ... | global batch size: 128
std::optional<StepMark> megatron_mark(std::string_view line) {
  const auto number = number_after(line, "iteration");
  const auto batch = number_after(line, "global batch size");
  const auto mark =
      timed_mark(number_after(line, "time per iteration (ms)"), millisecond, number, batch);
  return mark ? mark
              : timed_mark(number_after(line, "time per iteration (s)"), units::s, number, batch);
}

/// global_batch_size: 512 | global_step: 3 | train_step_timing in s: 7.561, also as JSON or in a
/// bar.
std::optional<StepMark> nemo_mark(std::string_view line) {
  auto time = number_after(line, "train_step_timing in s");
  if (!time) time = number_after(line, "train_step_timing");
  return timed_mark(time, units::s, number_after(line, "global_step"),
                    number_after(line, "global_batch_size"));
}

/// 2025-07-21 15:57:42,774 - root - INFO - step:  3  loss:  4.9925  memory: 0.00GiB  tps: 30,768
std::optional<StepMark> torchtitan_mark(std::string_view line) {
  if (!contains(line, "loss:") || (!contains(line, "tps:") && !contains(line, "wps:"))) return {};
  StepMark mark{.number = number_after(line, " step:")};
  if (!mark.number) mark.number = number_after(line, "step:");
  if (!mark.number || contains(line, "validate")) return std::nullopt;
  static const RE2 time_pattern(R"((\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d[,.]\d{3}))");
  std::string time;
  if (RE2::PartialMatch({line.data(), line.size()}, time_pattern, &time))
    mark.written = to_timestamp(time).value_or(Timestamp{}).day_first;
  return mark;
}

/// tqdm's "8%|█▌   | 1999/24128 [1:52:09<20:27:23,  3.33s/it]", which HF Trainer draws.
std::optional<StepMark> progress_bar_mark(std::string_view line) {
  const std::size_t bar = line.find("%|");
  const std::size_t slash = line.find('/', bar);
  if (slash == std::string_view::npos) return std::nullopt;
  const std::string title = lower(line.substr(0, bar));
  for (const char* other :
       {"load", "map", "eval", "valid", "sanity", "token", "fetch", "generat"}) {
    if (contains(title, other)) return std::nullopt;
  }
  const auto done = number_before(line, slash);
  const auto total = leading_number(line.substr(slash + 1));
  auto seconds = number_before(line, line.find("s/it", slash));
  if (const auto rate = number_before(line, line.find("it/s", slash))) seconds = 1 / *rate;
  auto mark = timed_mark(seconds, units::s, done);
  if (!mark || !done || !(total > 0)) return std::nullopt;
  mark->bar_total = *total;
  return mark;
}

/// {'train_runtime': 4210.3, 'train_steps_per_second': 0.3, ...}, all that it prints with no bar.
std::optional<StepMark> trainer_summary_mark(std::string_view line) {
  const auto rate = number_after(line, "train_steps_per_second");
  return rate ? timed_mark(1 / *rate, units::s) : std::nullopt;
}

std::optional<StepMark> captured_mark(const std::string& captured, PatternUnit unit) {
  const auto number = leading_number(trim(replace_all(captured, ",", "")));
  if (!number) return std::nullopt;
  if (unit == PatternUnit::step) return StepMark{.number = number};
  return timed_mark(unit == PatternUnit::rate ? 1 / *number : *number,
                    unit == PatternUnit::milliseconds ? millisecond : units::s);
}

}  // namespace

std::vector<StepFormat> known_step_formats() {
  return {{"Megatron", megatron_mark},
          {"NeMo", nemo_mark},
          {"torchtitan", torchtitan_mark},
          {"HF Trainer", progress_bar_mark},
          {"HF Trainer's summary", trainer_summary_mark}};
}

Result<StepFormat> pattern_format(const std::string& pattern, PatternUnit unit) {
  if (pattern.empty() || pattern.size() > 1024) return bad_input("give 1 to 1024 characters");
  const auto expression = std::make_shared<const RE2>(pattern, RE2::Quiet);
  if (!expression->ok()) {
    return bad_input(
        "{} is no regular expression in RE2's syntax ({}); write one like 'step took ([0-9.]+)'",
        quote(pattern), printable(expression->error()));
  }
  const auto read = [expression, unit](std::string_view line) -> std::optional<StepMark> {
    if (expression->NumberOfCapturingGroups() == 0)
      return RE2::PartialMatch({line.data(), line.size()}, *expression) ? std::optional(StepMark{})
                                                                        : std::nullopt;
    std::string captured;
    if (!RE2::PartialMatch({line.data(), line.size()}, *expression, &captured)) return std::nullopt;
    return captured_mark(captured, unit);
  };
  return StepFormat{.name = "pattern", .read = read};
}

}  // namespace joulepod
