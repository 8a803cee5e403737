#include "operation/node/privacy.hpp"

#include "base/core/limits.hpp"
#include "base/os/folder.hpp"
#include "inputs/slurm_conf/conf_file.hpp"
#include "inputs/slurm_conf/private_data.hpp"
#include "operation/node/file_access.hpp"
#include "operation/node/journal_files.hpp"
#include "operation/node/usage_files.hpp"

namespace joulepod {
namespace {

constexpr const char* privacy_file = "privacy.json";

struct Privacy {
  int version = 1;
  bool jobs_are_private = false;
  /// Empty until a hook has run.
  std::string slurmd_conf;

  bool operator==(const Privacy&) const = default;
};

void fields(auto& field, Like<Privacy> auto& privacy) {
  field("version", privacy.version);
  field("jobs_are_private", privacy.jobs_are_private);
  field("slurmd_conf", privacy.slurmd_conf);
}

std::optional<Privacy> privacy_in(const std::string& path) {
  const auto folder = Folder::open(path, Folder::Missing::fail);
  if (!folder) return std::nullopt;
  const auto text = folder->read(privacy_file, limits::settings_file_bytes).value_or(std::nullopt);
  if (!text) return std::nullopt;
  return parse_record<std::optional<Privacy>>(privacy_file, *text).value_or(std::nullopt);
}

/// Like the journal, it is kept in both the runtime folder and the state folder.
Privacy stored_privacy(const NodeConfig& config) {
  if (auto in_runtime = privacy_in(config.runtime_dir())) return *in_runtime;
  return privacy_in(config.state_dir).value_or(Privacy{});
}

std::vector<std::string> folders_without(const NodeConfig& config, const Privacy& privacy) {
  std::vector<std::string> folders{config.runtime_dir(), config.state_dir};
  std::erase_if(folders, [&](const std::string& folder) {
    return !can_write_folder(folder) || privacy_in(folder).value_or(Privacy{}) == privacy;
  });
  return folders;
}

Result<void> store_privacy(const NodeConfig& config, const Privacy& privacy) {
  const std::string text = compact(to_record(privacy)) + '\n';
  for (const std::string& folder : folders_without(config, privacy))
    TRY(TRY(Folder::open(folder, Folder::Missing::create)).replace(privacy_file, text, {}));
  return {};
}

Privacy updated_from_slurm(Privacy privacy) {
  const auto path = file_exists(privacy.slurmd_conf) ? privacy.slurmd_conf : find_slurm_conf();
  const auto hides_jobs = path ? slurm_hides_jobs(*path) : std::nullopt;
  if (hides_jobs) privacy.jobs_are_private = *hides_jobs;
  return privacy;
}

}  // namespace

Result<void> follow_private_data(const NodeConfig& config, const std::string& slurmd_conf) {
  if (!may_change_node(config)) return {};
  const Privacy before = stored_privacy(config);
  Privacy privacy = before;
  if (file_exists(slurmd_conf)) privacy.slurmd_conf = slurmd_conf;
  privacy = updated_from_slurm(std::move(privacy));
  const bool has_open_files = privacy.jobs_are_private && !files_to_close(config).empty();
  if (!has_open_files && folders_without(config, privacy).empty()) return {};

  const auto locks = TRY(JournalFiles(config).lock());
  // Another process has read slurm.conf meanwhile, and perhaps a later one.
  if (stored_privacy(config) != before) return {};
  if (privacy.jobs_are_private) {
    Result<void> stored = store_privacy(config, privacy);
    TRY(change_access(files_to_close(config)));
    return stored;
  }
  // Only the files that joulepod has closed are opened, so a site's own chmod lasts.
  if (before.jobs_are_private) TRY(change_access(files_to_open(config)));
  return store_privacy(config, privacy);
}

bool jobs_are_private(const NodeConfig& config) { return stored_privacy(config).jobs_are_private; }

bool sees_only_own_jobs(const NodeConfig& config) {
  if (may_change_node(config)) return false;
  const Privacy stored = stored_privacy(config);
  if (stored.jobs_are_private) return true;
  // No hook has run since the setting was made.
  const bool has_jobs =
      file_exists(ledger_path(config)) || file_exists(config.state_dir + '/' + JournalFiles::name);
  return has_jobs && updated_from_slurm(stored).jobs_are_private;
}

mode_t job_data_mode(const NodeConfig& config) { return jobs_are_private(config) ? 0600 : 0644; }

void create_ledger_if_private(const NodeConfig& config) {
  if (!jobs_are_private(config)) return;
  // If this fails for any reason but that there is one, so does opening the ledger.
  if (const auto state = Folder::open(config.state_dir, Folder::Missing::create))
    ::mknodat(state->fd(), file_name(ledger_path(config)).c_str(), S_IFREG | 0600, 0);
}

}  // namespace joulepod
