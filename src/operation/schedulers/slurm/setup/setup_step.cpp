#include "operation/schedulers/slurm/setup/setup_step.hpp"

#include <algorithm>
#include <filesystem>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/os/folder.hpp"

namespace joulepod {
namespace {

/// A link stays a link, and the file that it leads to is written.
std::filesystem::path behind_links(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(path, ignored);
}

Result<void> write_whole_file(const SetupStep& step) {
  const std::filesystem::path path = behind_links(step.path);
  const Folder folder = TRY(Folder::open(path.parent_path(), Folder::Missing::create));
  const mode_t mode = step.kind == SetupStep::Kind::script ? 0755 : 0644;
  return folder.replace(path.filename(), step.text, {.durable = true, .mode = mode});
}

std::string with_edits(std::string_view text, const std::vector<SetupStep>& edits) {
  std::string edited;
  for (int number = 1; !text.empty(); ++number) {
    const std::size_t length = std::min(text.find('\n'), text.size());
    std::string line = std::string(text.substr(0, length)) + '\n';
    text.remove_prefix(std::min(length + 1, text.size()));
    for (const SetupStep& edit : edits) {
      if (edit.before == number) edited += edit.text;
      if (edit.replaces == number) line = edit.text;
    }
    edited += line;
  }
  for (const SetupStep& edit : edits) {
    if (edit.before == 0 && edit.replaces == 0) edited += edit.text;
  }
  return edited;
}

/// All of `edits` are to one file.
Result<void> edit_lines(const std::vector<SetupStep>& edits) {
  const std::filesystem::path path = behind_links(edits.front().path);
  const Folder folder = TRY(Folder::open(path.parent_path(), Folder::Missing::create));
  const std::string name = path.filename();
  Folder::Writing writing{.durable = true};
  std::string text;
  if (const auto status = folder.status_of(name)) {
    writing.mode = status->st_mode & 0777;
    writing.owner = status->st_uid;
    text = TRY(folder.read(name, limits::data_file_bytes, status->st_uid)).value_or("");
    if (text.find('\0') != std::string::npos || contains(replace_all(text, "\r\n", ""), "\r")) {
      return bad_input("{}: Slurm cannot read it either; save it as UTF-8 with LF line ends",
                       printable(edits.front().path));
    }
    const std::string backup = name + ".before-joulepod";
    if (!folder.status_of(backup)) TRY(folder.replace(backup, text, writing));
  }
  return folder.replace(name, with_edits(text, edits), writing);
}

}  // namespace

Result<SetupStep> setting_step(const std::string& slurm_conf, const ConfLine* old,
                               const std::string& key, const std::string& value) {
  const std::string escaped = replace_all(value, "#", "\\#");
  const std::string line = contains(value, " ") ? fmt::format("{}=\"{}\"\n", key, escaped)
                                                : fmt::format("{}={}\n", key, escaped);
  if (old == nullptr) return SetupStep{.path = slurm_conf, .text = line};
  if (old->pairs.size() > 1 || old->continued) {
    return bad_input("{}: give the setting one line of its own, then try again", old->where());
  }
  return SetupStep{.path = old->file, .text = line, .replaces = old->number};
}

Result<void> install_steps(const std::vector<SetupStep>& steps) {
  std::vector<std::vector<SetupStep>> edits_by_file;
  for (const SetupStep& step : steps) {
    if (step.kind != SetupStep::Kind::line) {
      TRY(write_whole_file(step));
      continue;
    }
    const auto same_file = std::ranges::find_if(
        edits_by_file, [&](const auto& edits) { return edits.front().path == step.path; });
    if (same_file == edits_by_file.end()) {
      edits_by_file.push_back({step});
    } else {
      same_file->push_back(step);
    }
  }
  for (const std::vector<SetupStep>& edits : edits_by_file) TRY(edit_lines(edits));
  return {};
}

}  // namespace joulepod
