#include "apps/cli/sweep_progress.hpp"

#include <unistd.h>

#include "base/formats/human.hpp"
#include "base/os/clock.hpp"
#include "base/os/descriptor.hpp"

namespace joulepod {

SweepProgress::SweepProgress(bool rows_on_stdout)
    : redraws_(::isatty(STDERR_FILENO) == 1 && !(rows_on_stdout && ::isatty(STDOUT_FILENO) == 1)),
      began_(uptime()) {}

void SweepProgress::operator()(std::uint64_t done, std::uint64_t total) {
  const Duration taken = uptime() - began_;
  if (done == total ? !shown_ : taken < due_) return;
  shown_ = true;
  due_ = taken + (redraws_ ? 0.25 : 10) * units::s;

  const double share = static_cast<double>(done) / static_cast<double>(total);
  std::string line = fmt::format("sweep: {} of {} points ({}) in {}", done, total,
                                 format_share(share), format(taken));
  if (done > 0 && done < total) line += fmt::format(", {} to go", format(taken * (1 / share - 1)));
  if (redraws_) line = '\r' + line + "\x1b[K";
  if (!redraws_ || done == total) line += '\n';
  static_cast<void>(write_all(STDERR_FILENO, line));
}

}  // namespace joulepod
