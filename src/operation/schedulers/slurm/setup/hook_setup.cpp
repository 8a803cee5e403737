#include "operation/schedulers/slurm/setup/hook_setup.hpp"

#include <fnmatch.h>

#include <algorithm>
#include "base/core/text.hpp"
#include "base/formats/text_file.hpp"
#include "base/os/process.hpp"
#include "operation/schedulers/slurm/setup/hook_lines.hpp"

// Slurm runs a hook's lines in order, and a pattern's files in reverse order of their names. It
// stops at a script that fails. So joulepod comes last in the prolog, where a job that the site
// refuses gets no profile, and first in the epilog, where every job must lose its own.

namespace joulepod {
namespace {

constexpr const char* script_in_folder = "50-joulepod";

bool is_pattern(std::string_view path) { return path.find_first_of("*?[") != std::string::npos; }

/// A path for joulepod's script that the pattern matches, if there is one.
std::optional<std::string> script_matching(const std::string& pattern) {
  if (!contains(file_name(pattern), "*")) return std::nullopt;
  for (const std::string& path :
       {replace_all(pattern, "*", script_in_folder), path_beside(pattern, script_in_folder)}) {
    const bool fits = !is_pattern(path) && ::fnmatch(pattern.c_str(), path.c_str(), 0) == 0;
    if (fits && path_beside(path, "") == path_beside(pattern, "")) return path;
  }
  return std::nullopt;
}

class HookPlanner {
 public:
  HookPlanner(const SetupOptions& options, const std::vector<ConfLine>& conf, std::string key,
              SetupPlan& plan)
      : options_(options),
        key_(std::move(key)),
        lines_(hook_lines(options.slurm_conf, conf, hook_, options.release)),
        configless_(conf_lists(conf, "slurmctldparameters", "enable_configless")),
        plan_(plan) {}

  Result<void> plan() {
    if (std::ranges::any_of(lines_, &HookLine::calls_joulepod)) return {};
    for (const HookLine& line : lines_) {
      if (line.path == own_file() || line.path == own_folder() + "/*") return write_again(line);
    }
    const bool slurm_sends_it = configless_ && options_.release >= first_to_send_hooks;
    const bool takes_several = options_.release >= first_with_several_hooks;
    // Nodes may run an older slurmd that takes only one line, so a second line is a last resort.
    if (lines_.size() > 1 || (slurm_sends_it && (lines_.empty() || takes_several)))
      return add_own_line(slurm_sends_it);
    if (lines_.empty()) return use_own_folder(nullptr);

    const HookLine& site_hook = lines_.front();
    if (const auto script = script_matching(site_hook.path)) {
      // It runs as soon as it is there, and a prolog must not run without its epilog.
      plan_.activating_steps.push_back(
          {.kind = SetupStep::Kind::script, .path = *script, .text = own_script()});
      return {};
    }
    if (is_pattern(site_hook.path)) {
      return takes_several ? add_own_line(slurm_sends_it)
                           : refuse(site_hook, "is a pattern that no new name fits");
    }
    if (configless_ && !site_hook.value.starts_with('/'))
      return refuse(site_hook, "is the only one that Slurm before 24.05 sends to nodes");
    return use_own_folder(&site_hook);
  }

 private:
  [[nodiscard]] bool is_prolog() const { return hook_ == "prolog"; }
  [[nodiscard]] std::string own_file() const {
    return path_beside(options_.slurm_conf, "joulepod-" + hook_);
  }
  [[nodiscard]] std::string own_folder() const { return own_file() + ".d"; }

  [[nodiscard]] std::string command() const {
    std::string text = fmt::format("{} slurm {}", shell_word(options_.program), hook_);
    for (const std::string& flag : options_.hook_flags) text += ' ' + shell_word(flag);
    return text;
  }

  [[nodiscard]] std::string own_script() const {
    return fmt::format(
        "#!/bin/sh\n"
        "# A failed hook drains the node. So succeed if joulepod is missing or cannot start, and\n"
        "# fail only for its status 1, which it gives under fail_on_error.\n"
        "[ -x {} ] || exit 0\n{}\n[ $? -ne 1 ]\n",
        shell_word(options_.program), command());
  }

  void add_script(const std::string& path, const std::string& text) {
    if (text_or_nothing(path) != text)
      plan_.steps.push_back({.kind = SetupStep::Kind::script, .path = path, .text = text});
  }

  /// A script that slurm.conf is to name, and so one that no node may lack.
  void add_needed_script(const std::string& path, const std::string& text) {
    add_script(path, text);
    plan_.needed_on_nodes.push_back(path);
  }

  /// slurm.conf came from another host, without the script.
  Result<void> write_again(const HookLine& line) {
    if (line.path == own_file()) {
      add_script(own_file(), own_script());
      return {};
    }
    add_script(own_folder() + '/' + script_in_folder, own_script());
    if (!line.has_files) {
      plan_.warnings.push_back(fmt::format(
          "if the site has its own {}, copy {} from the host where setup first ran, since only "
          "that copy calls it",
          hook_, printable(own_folder())));
    }
    return {};
  }

  Result<void> add_own_line(bool slurm_sends_it) {
    add_needed_script(own_file(), own_script());
    plan_.slurm_sends_scripts = slurm_sends_it;
    SetupStep step = TRY(setting_step(options_.slurm_conf, nullptr, key_,
                                      slurm_sends_it ? file_name(own_file()) : own_file()));
    if (!is_prolog() && !lines_.empty()) {
      step.path = lines_.front().line.file;
      step.before = lines_.front().line.number;
    }
    plan_.activating_steps.push_back(std::move(step));
    return {};
  }

  Result<void> use_own_folder(const HookLine* site_hook) {
    add_needed_script(own_folder() + '/' + script_in_folder, own_script());
    if (site_hook != nullptr) {
      add_needed_script(own_folder() + (is_prolog() ? "/90-site" : "/10-site"),
                        fmt::format("#!/bin/sh\nexec {}\n", shell_word(site_hook->path)));
    }
    const ConfLine* old = site_hook == nullptr ? nullptr : &site_hook->line;
    plan_.activating_steps.push_back(
        TRY(setting_step(options_.slurm_conf, old, key_, own_folder() + "/*")));
    return {};
  }

  [[nodiscard]] Failure refuse(const HookLine& site_hook, std::string_view why) const {
    return bad_input(
        "{}: {}={} {}; add this line to that script, then try again: [ ! -x {} ] || {}",
        site_hook.line.where(), key_, printable(site_hook.value), why, shell_word(options_.program),
        command());
  }

  const SetupOptions& options_;
  std::string key_;
  std::string hook_ = lower(key_);
  std::vector<HookLine> lines_;
  bool configless_;
  SetupPlan& plan_;
};

}  // namespace

Result<void> plan_hook(const SetupOptions& options, const std::vector<ConfLine>& conf,
                       const std::string& key, SetupPlan& plan) {
  return HookPlanner(options, conf, key, plan).plan();
}

}  // namespace joulepod
