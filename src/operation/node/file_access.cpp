#include "operation/node/file_access.hpp"

#include <fcntl.h>

#include <filesystem>

#include "base/os/folder.hpp"
#include "operation/node/job_folder_layout.hpp"
#include "operation/node/job_folders.hpp"
#include "operation/node/journal_files.hpp"
#include "operation/node/usage_files.hpp"

namespace joulepod {
namespace {

constexpr mode_t permission_bits = 07777;

std::vector<std::string> names_in_folder(const std::string& path) {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(path, ignored))
    names.push_back(entry.path().filename());
  return names;
}

class AccessSurvey {
 public:
  AccessSurvey(const NodeConfig& config, bool is_private)
      : config_(config), is_private_(is_private) {}

  std::vector<AccessChange> run() {
    // With the -wal and -shm files, drafts, and whatever was set aside.
    const std::string ledger = file_name(ledger_path(config_));
    const auto names_jobs = [&](const std::string& name) {
      return contains(name, ledger) || contains(name, JournalFiles::name);
    };
    for (const std::string& path : {config_.state_dir, config_.runtime_dir()}) {
      survey_files(path, names_jobs);
      survey_files(path + parked_usage_folder, [](const std::string&) { return true; });
    }
    survey_jobs_directory();
    return std::move(changes_);
  }

 private:
  void survey_files(const std::string& path,
                    const std::function<bool(const std::string&)>& is_wanted) {
    const auto folder = Folder::open(path, Folder::Missing::fail);
    if (!folder) return;
    for (const std::string& name : names_in_folder(path)) {
      if (is_wanted(name)) survey_file(*folder, name, std::nullopt);
    }
  }

  /// With no `owner`, the file keeps its own.
  void survey_file(const Folder& folder, const std::string& name, std::optional<uid_t> owner) {
    const auto status = folder.status_of(name);
    if (!status || !S_ISREG(status->st_mode)) return;
    const mode_t mode = status->st_mode & permission_bits;
    const AccessChange change{.folder = folder.path(),
                              .name = name,
                              .mode = is_private_ ? mode & S_IRWXU : mode | S_IRGRP | S_IROTH,
                              .owner = owner.value_or(status->st_uid)};
    if (change.mode != mode || change.owner != status->st_uid) changes_.push_back(change);
  }

  void survey_jobs_directory() {
    const auto jobs = Folder::open(config_.jobs.directory, Folder::Missing::fail);
    const auto status = jobs ? jobs->status_of(".") : std::nullopt;
    if (!status || status->st_uid != ::geteuid()) return;
    // Any other mode is the site's own choice.
    if ((status->st_mode & permission_bits) == jobs_directory_mode(!is_private_)) {
      changes_.push_back({.folder = jobs->path(),
                          .name = ".",
                          .mode = jobs_directory_mode(is_private_),
                          .owner = status->st_uid});
    }
    for (const std::string& id : names_in_folder(jobs->path())) {
      const auto entry = jobs->status_of(id);
      if (entry && S_ISDIR(entry->st_mode) && entry->st_uid == ::geteuid())
        survey_job_folder(jobs->path_of(id));
    }
  }

  void survey_job_folder(const std::string& path) {
    const auto folder = Folder::open(path, Folder::Missing::fail);
    // The job's user always owns `profiles`, so that file gives the uid for the others.
    const auto profiles = folder ? folder->status_of(job_folder::profiles) : std::nullopt;
    if (!profiles) return;
    survey_file(*folder, job_folder::profiles, std::nullopt);
    for (const char* name : {job_folder::username, job_folder::uuids, job_folder::status})
      survey_file(*folder, name, is_private_ ? profiles->st_uid : ::geteuid());
  }

  const NodeConfig& config_;
  bool is_private_;
  std::vector<AccessChange> changes_;
};

Result<void> change_access_of(const AccessChange& change) {
  // A job may have ended since the survey, and a file may have been renamed.
  const auto folder = Folder::open(change.folder, Folder::Missing::fail);
  if (!folder) return {};
  // Closing any other kind of descriptor would drop this process's SQLite locks on the file.
  const Descriptor file(
      ::openat(folder->fd(), change.name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0 || S_ISLNK(status.st_mode)) return {};
  const std::string path = fmt::format("/proc/self/fd/{}", file.get());
  if (::chown(path.c_str(), change.owner, -1) == 0 && ::chmod(path.c_str(), change.mode) == 0)
    return {};
  return system_failure("follow Slurm's PrivateData for " + folder->path_of(change.name));
}

}  // namespace

std::vector<AccessChange> files_to_close(const NodeConfig& config) {
  return AccessSurvey(config, /*is_private=*/true).run();
}

std::vector<AccessChange> files_to_open(const NodeConfig& config) {
  return AccessSurvey(config, /*is_private=*/false).run();
}

Result<void> change_access(const std::vector<AccessChange>& changes) {
  Result<void> outcome;
  for (const AccessChange& change : changes) {
    if (auto changed = change_access_of(change); !changed) outcome = std::move(changed);
  }
  return outcome;
}

}  // namespace joulepod
