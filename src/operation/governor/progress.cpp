#include "operation/governor/progress.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "base/os/clock.hpp"

namespace joulepod {
namespace {

Descriptor open_progress_file(const std::string& path) {
  return Descriptor(::open(path.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
}

}  // namespace

void ProgressWriter::take(std::string_view lines) {
  const std::vector<Duration> times = reader_.read(lines, Instant{stopwatch()});
  if (times.empty()) return;
  // A line may stand for several steps.
  const Duration step_time =
      std::accumulate(times.begin(), times.end(), Duration{}) / static_cast<double>(times.size());
  time_ += std::max(reader_.steps_done() - steps_, 0.0) * step_time;
  steps_ = reader_.steps_done();
  const Descriptor file = open_progress_file(path_);
  if (!file || read_all(file.get(), longest_progress_bytes) != written_) return;
  written_ = progress_line({.steps = steps_}, time_);
  if (::pwrite(file.get(), written_.data(), written_.size(), 0) < 0) written_.clear();
}

ProgressRelay::ProgressRelay(const std::string& outer_path, uid_t owner) {
  Descriptor file = open_progress_file(outer_path);
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) return;
  if (!S_ISREG(status.st_mode) || status.st_uid != owner) return;
  outer_ = std::move(file);
  sum_.earlier = outer_counts();
}

JobProgress ProgressRelay::outer_counts() const {
  ::lseek(outer_.get(), 0, SEEK_SET);
  const std::string text = read_all(outer_.get(), longest_progress_bytes).value_or("");
  return parse_progress(text, {}).value_or(ProgressMark{}).done;
}

void ProgressRelay::pass_on(const std::optional<ProgressMark>& own) {
  if (!outer_ || !own) return;
  sum_.add(own->done);
  const JobProgress total = sum_.total();
  const JobProgress outer = outer_counts();
  // Another rank may be ahead.
  if (total.steps <= outer.steps && total.tokens <= outer.tokens) return;
  // With the time of the command's own write, the governor does not see this delay.
  const std::string line = progress_line(total, own->time.value_or(own->written.since_epoch));
  if (::pwrite(outer_.get(), line.data(), line.size(), 0) < 0) outer_ = Descriptor();
}

}  // namespace joulepod
