#include "operation/node/job_folders.hpp"

#include <filesystem>

#include "base/core/limits.hpp"
#include "base/os/folder.hpp"
#include "operation/node/job_folder_layout.hpp"
#include "operation/node/requests.hpp"

namespace joulepod {
namespace {

Result<void> write_if_changed(const Folder& folder, const char* name, const std::string& text,
                              const Folder::Writing& how) {
  const auto old = folder.read(name, limits::settings_file_bytes, how.owner.value_or(0));
  if (old.value_or(std::nullopt) == text) return {};
  return folder.replace(name, text, how);
}

std::optional<uid_t> owner_of_files(const NodeJob& job) {
  return ::geteuid() == 0 ? job.uid : std::nullopt;
}

/// An empty file for the job's owner to write in, unless the job has it already.
Result<void> make_owners_file(const Folder& folder, const char* name, const NodeJob& job,
                              mode_t mode) {
  // A file from before the job began is that of an earlier job with the same id.
  const auto old = folder.status_of(name);
  if (old && static_cast<double>(old->st_ctime + 1) * units::s >= job.stay.start.since_epoch)
    return {};
  return folder.replace(name, "", {.mode = mode, .owner = owner_of_files(job)});
}

std::string runs_directory(const NodeConfig& config) {
  std::error_code error;
  const bool has_runtime_folder = std::filesystem::is_directory(config.runtime_dir(), error);
  return (has_runtime_folder ? config.runtime_dir() : config.state_dir) + "/runs";
}

/// Any other mode than the usual one is the site's own choice.
void forbid_listing(const Folder& jobs) {
  const auto status = jobs.status_of(".");
  if (status && (status->st_mode & ~S_IFMT) == jobs_directory_mode(/*is_private=*/false))
    ::fchmod(jobs.fd(), jobs_directory_mode(/*is_private=*/true));
}

/// Adds the job's line to the file, or takes that of a finished job out.
Result<void> list_job_in(const Folder& folder, const std::string& name, const NodeJob& job) {
  const std::string old = TRY(folder.read(name, limits::settings_file_bytes)).value_or("");
  const std::string line = '\n' + job.id() + '\n';
  if (contains('\n' + old, line) != job.stay.finished) return {};
  const std::string text =
      job.stay.finished ? replace_all('\n' + old, line, "\n").substr(1) : old + line.substr(1);
  if (!text.empty()) return folder.replace(name, text, {});
  folder.remove(name);
  return {};
}

void follow_profile_file(NodeView& view, NodeJob& job) {
  const auto folder =
      Folder::open(view.config.jobs.directory + '/' + job.id(), Folder::Missing::fail);
  const auto status = folder ? folder->status_of(job_folder::profiles) : std::nullopt;
  if (!status || status->st_size == 0) return;
  const std::string version =
      fmt::format("{}.{}.{}", status->st_mtim.tv_sec, status->st_mtim.tv_nsec, status->st_size);
  if (job.file_version == version) return;
  job.file_version = version;
  const auto text =
      folder->read(job_folder::profiles, limits::profile_request_bytes, job.uid.value_or(0));
  if (!text) {
    job.refusal = text.error().message;
  } else if (!trim(text->value_or("")).empty()) {
    request_for_job(view, job, **text, OriginKind::profiles_file, /*by_user=*/true);
  }
}

}  // namespace

Result<void> publish_job_folder(const std::string& parent, const NodeJob& job, bool is_private) {
  const Folder jobs = TRY(Folder::open(parent, Folder::Missing::create));
  if (job.stay.finished) {
    jobs.remove(job.id());
    return {};
  }
  if (is_private) forbid_listing(jobs);
  const Folder folder = TRY(jobs.subfolder(job.id()));
  std::string uuids;
  for (const Claim& claim : job.claims) uuids += claim.gpu + '\n';
  std::string status = fmt::format("asked={}\napplied={}\n", job.asked, job.applied);
  for (const std::string& reason : job.reasons) status += "note=" + printable(reason) + '\n';
  if (const CappedPeriod* capped = ongoing_cap(job.capped_periods, wall_clock()))
    status += "note=" + printable(describe(*capped)) + '\n';

  const Folder::Writing read_only =
      is_private ? Folder::Writing{.mode = 0400, .owner = owner_of_files(job)}
                 : Folder::Writing{.mode = 0444};
  TRY(write_if_changed(folder, job_folder::username, job.stay.owner.user + '\n', read_only));
  TRY(write_if_changed(folder, job_folder::uuids, uuids, read_only));
  TRY(write_if_changed(folder, job_folder::status, status, read_only));

  TRY(make_owners_file(folder, job_folder::profiles, job, is_private ? 0600U : 0644U));
  return make_owners_file(folder, job_folder::progress, job, 0600U);
}

std::string job_folder_of(const NodeConfig& config, const NodeJob& job) {
  return (job.is_scheduled() ? config.jobs.directory : runs_directory(config)) + '/' + job.id();
}

Result<void> publish_run_folder(const NodeConfig& config, const NodeJob& run) {
  const Folder runs = TRY(Folder::open(runs_directory(config), Folder::Missing::create));
  if (!run.stay.finished)
    return make_owners_file(TRY(runs.subfolder(run.id())), job_folder::progress, run, 0600U);
  runs.remove(run.id());
  return {};
}

Result<void> publish_job_mapping(const std::string& directory, const NodeJob& job) {
  const Folder folder = TRY(Folder::open(directory, Folder::Missing::create));
  for (const Claim& claim : job.claims) {
    if (claim.index < 0) continue;
    // For a slice, older exporters read only the board's file, and newer ones only the slice's.
    TRY(list_job_in(folder, std::to_string(claim.index), job));
    if (claim.instance)
      TRY(list_job_in(folder, fmt::format("{}.{}", claim.index, *claim.instance), job));
  }
  return {};
}

void follow_profile_files(NodeView& view) {
  for (NodeJob& job : view.state.jobs) {
    if (job.is_scheduled() && !job.stay.finished) follow_profile_file(view, job);
  }
}

}  // namespace joulepod
