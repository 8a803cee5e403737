#include "inputs/logs/step_reader.hpp"

#include <algorithm>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/core/utf8.hpp"
#include "base/formats/file_warnings.hpp"
#include "inputs/logs/terminal_codes.hpp"

namespace joulepod {

std::optional<StepMark> StepReader::mark_in(std::string_view line) {
  const std::string plain = without_terminal_codes(cut_text(line, limits::step_line_bytes));
  if (!warned_of_spaces_ && contains(plain, "\u00a0")) {
    warn_about_file(
        fmt::format("the log's line {} has a no-break space, as pasted text does, which may hide a "
                    "step; give the log as it was saved",
                    quote(plain)));
    warned_of_spaces_ = true;
  }
  for (std::size_t i = 0; i < formats_.size() && i <= chosen_.value_or(i); ++i) {
    const std::optional<StepMark> mark = formats_[i].read(plain);
    if (!mark) continue;
    // Of several progress bars, the longest is the training's; the others are evaluations.
    if (chosen_ != i || mark->bar_total > bar_total_) {
      if (chosen_) ++fresh_starts_;
      chosen_ = i;
      bar_total_ = mark->bar_total;
      steps_done_ = 0;
      number_.reset();
      last_.reset();
    }
    return mark->bar_total == bar_total_ ? mark : std::nullopt;
  }
  return std::nullopt;
}

void StepReader::count_steps_to(double number) {
  // A bar starts at 0 even in a job that resumes, and again in each epoch.
  if (number_.value_or(0) <= 0 || number < *number_) {
    first_number_ = number;
    steps_done_ += std::clamp(number, 0.0, 1.0);
    return;
  }
  const double gap = number - *number_;
  steps_done_ += gap;
  if (first_number_) steps_done_ += std::max(std::min(*first_number_, gap) - 1, 0.0);
  first_number_.reset();
}

void StepReader::time_from_last(Position now, std::vector<Duration>& steps) {
  if (last_ && now.number > last_->number && now.time > last_->time) {
    steps.push_back((now.time - last_->time) / (now.number - last_->number));
  }
  last_ = now;
}

std::vector<Duration> StepReader::read(std::string_view lines, std::optional<Instant> arrived) {
  std::vector<Duration> steps;
  bool untimed = false;
  // A progress bar redraws its line after a carriage return.
  const std::string text = replace_all(lines, "\r", "\n");
  for (const std::string_view line : split(text, '\n')) {
    const int starts = fresh_starts_;
    const std::optional<StepMark> mark = mark_in(line);
    if (fresh_starts_ != starts) {
      steps.clear();
      untimed = false;
    }
    // Every rank may print the step, and a bar may be drawn again.
    if (!mark || (mark->number && mark->number == number_)) continue;
    const double number = mark->number.value_or(number_.value_or(0) + 1);
    count_steps_to(number);
    number_ = number;
    if (mark->global_batch) global_batch_ = mark->global_batch;
    // A bar's own figure is smoothed over many steps, and would hide a change.
    const bool smoothed = mark->bar_total > 0 && arrived;
    if (mark->time && !smoothed) {
      steps.push_back(*mark->time);
    } else if (mark->written) {
      if (!last_ || mark->written > last_->time) time_from_last({*number_, *mark->written}, steps);
    } else {
      untimed = true;
    }
  }
  if (untimed && arrived) time_from_last({*number_, *arrived}, steps);
  return steps;
}

}  // namespace joulepod
