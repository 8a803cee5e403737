#include "operation/node/job_progress.hpp"

#include "base/os/folder.hpp"
#include "operation/node/job_folder_layout.hpp"
#include "operation/node/job_folders.hpp"

namespace joulepod {
namespace {

Instant modified_at(const struct stat& status) {
  return Instant{(static_cast<double>(status.st_mtim.tv_sec) +
                  static_cast<double>(status.st_mtim.tv_nsec) / 1e9) *
                 units::s};
}

}  // namespace

std::optional<ProgressMark> read_progress(const NodeConfig& config, const NodeJob& job) {
  const auto folder = Folder::open(job_folder_of(config, job), Folder::Missing::fail);
  const auto before = folder ? folder->status_of(job_folder::progress) : std::nullopt;
  if (!before || before->st_size == 0) return std::nullopt;
  const auto text = folder->read(job_folder::progress, longest_progress_bytes, job.uid.value_or(0));
  const auto after = folder->status_of(job_folder::progress);
  if (!text || !*text || !after || modified_at(*after) != modified_at(*before)) return std::nullopt;
  return parse_progress(**text, modified_at(*before));
}

}  // namespace joulepod
