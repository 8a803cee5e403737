#include "operation/governor/progress.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <cmath>

#include "base/core/text.hpp"
#include "base/formats/values.hpp"
#include "base/os/clock.hpp"
#include "base/os/descriptor.hpp"
#include "base/os/folder.hpp"
#include "operation/node/job_folder_layout.hpp"
#include "operation/node/job_folders.hpp"

namespace joulepod {
namespace {

constexpr std::size_t longest_progress_bytes = 128;
constexpr double largest_count = 1e30;

Instant modified_at(const struct stat& status) {
  return Instant{(static_cast<double>(status.st_mtim.tv_sec) +
                  static_cast<double>(status.st_mtim.tv_nsec) / 1e9) *
                 units::s};
}

}  // namespace

std::optional<ProgressMark> parse_progress(std::string_view text, Instant written) {
  text = trim(text);
  const std::size_t gap = std::min(text.find_first_of(" \t"), text.size());
  const std::optional<double> count = to_number(text.substr(0, gap));
  const std::optional<double> seconds = to_number(trim(text.substr(gap)));
  if (!count || std::abs(*count) > largest_count || (gap < text.size() && !seconds))
    return std::nullopt;
  return ProgressMark{.written = written,
                      .count = *count,
                      .time = seconds ? std::optional(*seconds * units::s) : std::nullopt};
}

std::optional<ProgressMark> read_progress(const NodeConfig& config, const NodeJob& job) {
  const auto folder = Folder::open(job_folder_of(config, job), Folder::Missing::fail);
  const auto before = folder ? folder->status_of(job_folder::progress) : std::nullopt;
  if (!before || before->st_size == 0) return std::nullopt;
  const auto text = folder->read(job_folder::progress, longest_progress_bytes, job.uid.value_or(0));
  const auto after = folder->status_of(job_folder::progress);
  if (!text || !*text || !after || modified_at(*after) != modified_at(*before)) return std::nullopt;
  return parse_progress(**text, modified_at(*before));
}

void ProgressWriter::take(std::string_view lines) {
  const std::vector<Duration> steps = reader_.read(lines, Instant{stopwatch()});
  if (steps.empty()) return;
  steps_ += std::ssize(steps);
  for (const Duration step : steps) time_ += step;
  const Descriptor file(::open(path_.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!file || read_all(file.get(), longest_progress_bytes) != written_) return;
  // It never gets shorter, so one write replaces it, and no reader finds it empty.
  written_ = fmt::format("{} {:.6f}\n", steps_, time_ / units::s);
  if (::pwrite(file.get(), written_.data(), written_.size(), 0) < 0) written_.clear();
}

}  // namespace joulepod
