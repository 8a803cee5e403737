#include "slurm/setup.hpp"

#include <glob.h>

#include <filesystem>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "formats/text_file.hpp"
#include "os/folder.hpp"
#include "os/process.hpp"

namespace joulepod {
namespace {

std::vector<std::string> files_matching(const std::string& pattern) {
  glob_t found{};
  std::vector<std::string> paths;
  if (::glob(pattern.c_str(), 0, nullptr, &found) == 0) {
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  ::globfree(&found);
  return paths;
}

std::string text_or_nothing(const std::string& path) {
  return read_text_file(path, limits::settings_file_bytes).value_or(TextFile{}).text;
}

Result<SetupStep> conf_step(const SetupOptions& options, const ConfLine* old, std::string line) {
  if (old == nullptr) return SetupStep{.path = options.slurm_conf, .text = line + '\n'};
  if (old->pairs.size() > 1 || old->continued) {
    return bad_input("{}: give the setting one line of its own, then try again", old->where());
  }
  return SetupStep{.path = old->file, .text = std::move(line) + '\n', .replaces = old->number};
}

Result<void> add_hook_steps(const SetupOptions& options, const std::vector<ConfLine>& conf,
                            const std::string& key, std::vector<SetupStep>& steps) {
  const std::string hook = lower(key);
  if (hook_calls_joulepod(conf, hook)) return {};
  std::string script = fmt::format(
      "#!/bin/sh\n# Without joulepod, succeed: a failed hook drains the node.\n"
      "[ -x {0} ] || exit 0\nexec {0} slurm {1}",
      shell_word(options.program), hook);
  for (const std::string& flag : options.hook_flags) script += ' ' + shell_word(flag);
  script += '\n';

  // Slurm runs every script that a pattern matches, in reverse order of their names.
  const std::string own = conf_value(conf, hook).value_or("");
  if (std::ranges::count(own, '*') == 1 && contains(file_name(own), "*")) {
    steps.push_back({SetupStep::Kind::script, replace_all(own, "*", "50-joulepod"), script});
    return {};
  }
  if (own.find_first_of("*?[") != std::string::npos) {
    return bad_input("{}={} is a pattern that no new name fits; call `joulepod slurm {}` from it",
                     key, printable(own), hook);
  }
  const std::string folder = path_beside(options.slurm_conf, "joulepod-" + hook + ".d");
  steps.push_back({SetupStep::Kind::script, folder + "/50-joulepod", script});
  if (!own.empty()) {
    // Slurm stops at a script that fails: a refused job gets no profile, and every job loses its
    // own.
    steps.push_back({SetupStep::Kind::script, folder + (hook == "prolog" ? "/90-site" : "/10-site"),
                     fmt::format("#!/bin/sh\nexec {}\n", shell_word(own))});
  }
  steps.push_back(TRY(conf_step(options, line_with(conf, hook), key + '=' + folder + "/*")));
  return {};
}

/// Adds an item to a key's list, unless the list has one of its name.
Result<void> add_to_list(const SetupOptions& options, const std::vector<ConfLine>& conf,
                         const std::string& key, const std::string& item,
                         std::vector<SetupStep>& steps) {
  const std::string list = conf_value(conf, lower(key)).value_or("");
  const auto name_of_item = [](std::string_view each) { return each.substr(0, each.find(':')); };
  if (std::ranges::count(split(replace_all(list, "job_submit/", ""), ','), name_of_item(item),
                         name_of_item) == 0)
    steps.push_back(TRY(conf_step(options, line_with(conf, lower(key)),
                                  key + '=' + list + (list.empty() ? "" : ",") + item)));
  return {};
}

/// Lua allows nothing after a last `return`, so the line goes before that.
SetupStep loading_step(const std::string& sites_own, const std::string& ours) {
  SetupStep step{.path = sites_own, .text = fmt::format("dofile({})\n", lua_string(ours))};
  const std::string text = text_or_nothing(sites_own);
  const std::vector<std::string_view> lines = split(text, '\n');
  for (std::size_t i = lines.size(); i-- > 0;) {
    const std::string_view line = trim(lines[i]);
    if (line.empty() || line.starts_with("--")) continue;
    if (line.starts_with("return"))
      return {.path = sites_own,
              .text = fmt::format("{}{}\n", step.text, lines[i]),
              .replaces = static_cast<int>(i) + 1};
    break;
  }
  return step;
}

Result<void> add_job_submit_steps(const SetupOptions& options, const std::vector<ConfLine>& conf,
                                  std::vector<SetupStep>& steps) {
  const JobSubmitSettings& settings = options.job_submit.value();
  const std::string sites_own = path_beside(options.slurm_conf, "job_submit.lua");
  const std::string ours = path_beside(options.slurm_conf, "joulepod_submit.lua");
  if (const std::string script = job_submit_script(settings); text_or_nothing(ours) != script)
    steps.push_back({SetupStep::Kind::file, ours, script});
  if (!contains(text_or_nothing(sites_own), file_name(ours)))
    steps.push_back(loading_step(sites_own, ours));
  TRY(add_to_list(options, conf, "JobSubmitPlugins", "lua", steps));
  if (!settings.license) return {};
  return add_to_list(options, conf, "Licenses",
                     fmt::format("{}:{}", *settings.license, all_license_watts), steps);
}

Result<void> install_step(const SetupStep& step) {
  std::error_code ignored;
  const std::filesystem::path path = std::filesystem::weakly_canonical(step.path, ignored);
  const Folder folder = TRY(Folder::open(path.parent_path(), Folder::Missing::create));
  const std::string name = path.filename();
  if (step.kind == SetupStep::Kind::script) return folder.replace(name, step.text, {true, 0755});
  if (step.kind == SetupStep::Kind::file) return folder.replace(name, step.text, {true, 0644});

  Folder::Writing writing{.durable = true};
  std::string text;
  if (const auto status = folder.status_of(name)) {
    writing = {true, status->st_mode & 0777, status->st_uid};
    text = TRY(folder.read(name, limits::data_file_bytes, status->st_uid)).value_or("");
    if (text.find('\0') != std::string::npos || contains(replace_all(text, "\r\n", ""), "\r")) {
      return bad_input("{}: Slurm cannot read it either; save it as UTF-8 with LF line ends",
                       printable(step.path));
    }
    const std::string backup = name + ".before-joulepod";
    if (!folder.status_of(backup)) TRY(folder.replace(backup, text, writing));
  }
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  std::size_t begin = step.replaces == 0 ? text.size() : 0;
  for (int line = 1; line < step.replaces; ++line) begin = text.find('\n', begin) + 1;
  text.replace(begin, step.replaces == 0 ? 0 : text.find('\n', begin) + 1 - begin, step.text);
  return folder.replace(name, text, writing);
}

}  // namespace

bool hook_calls_joulepod(const std::vector<ConfLine>& conf, const std::string& hook) {
  return std::ranges::any_of(conf, [&](const ConfLine& line) {
    const auto pattern = line.get(hook);
    return pattern && std::ranges::any_of(files_matching(*pattern), [&](const std::string& path) {
             return contains(text_or_nothing(path), " slurm " + hook);
           });
  });
}

bool prolog_runs_at_allocation(const std::vector<ConfLine>& conf) {
  // Each of the others implies Alloc.
  return std::ranges::any_of(
      words_of(conf_value(conf, "prologflags").value_or("")), [](const std::string& flag) {
        return flag == "alloc" || flag == "contain" || flag == "x11" || flag == "runinjob";
      });
}

std::string plugstack_path(const std::string& slurm_conf, const std::vector<ConfLine>& conf) {
  return conf_value(conf, "plugstackconfig").value_or(path_beside(slurm_conf, "plugstack.conf"));
}

std::string plugin_line_in(const std::string& plugstack) {
  std::vector<std::string> files{plugstack};
  for (std::size_t i = 0; i < files.size() && i < limits::included_files; ++i) {
    const std::string text = text_or_nothing(files[i]);
    for (std::string_view line : split(text, '\n')) {
      line = trim(line.substr(0, line.find('#')));
      if (line.starts_with("include")) {
        const std::string pattern(trim(line.substr(std::string_view("include").size())));
        std::ranges::move(files_matching(path_beside(files[i], pattern)),
                          std::back_inserter(files));
      } else if (contains(line, "spank_joulepod")) {
        return std::string(line);
      }
    }
  }
  return "";
}

Result<std::vector<SetupStep>> setup_steps(const SetupOptions& options) {
  std::vector<ConfLine> conf;
  if (file_exists(options.slurm_conf)) conf = TRY(read_conf(options.slurm_conf));
  std::vector<SetupStep> steps;
  for (const char* key : {"Prolog", "Epilog"}) TRY(add_hook_steps(options, conf, key, steps));
  if (!prolog_runs_at_allocation(conf)) {
    const std::string flags = conf_value(conf, "prologflags").value_or("");
    steps.push_back(TRY(conf_step(options, line_with(conf, "prologflags"),
                                  "PrologFlags=" + flags + (flags.empty() ? "Alloc" : ",Alloc"))));
  }
  const std::string plugstack = plugstack_path(options.slurm_conf, conf);
  if (plugin_line_in(plugstack).empty()) {
    std::string line = "optional " + options.plugin;
    for (const std::string& argument : options.plugin_arguments) line += ' ' + argument;
    steps.push_back({.path = plugstack, .text = line + '\n'});
  }
  if (options.job_submit) TRY(add_job_submit_steps(options, conf, steps));
  return steps;
}

Result<void> install_steps(const std::vector<SetupStep>& steps) {
  for (const SetupStep& step : steps) TRY(install_step(step));
  return {};
}

}  // namespace joulepod
