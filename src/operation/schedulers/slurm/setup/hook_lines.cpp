#include "operation/schedulers/slurm/setup/hook_lines.hpp"

#include <algorithm>

#include "base/core/text.hpp"
#include "base/formats/text_file.hpp"

namespace joulepod {

std::vector<HookLine> hook_lines(const std::string& slurm_conf, const std::vector<ConfLine>& conf,
                                 const std::string& hook, std::optional<SlurmRelease> release) {
  std::vector<HookLine> found;
  for (const ConfLine& line : conf) {
    const auto value = line.get(hook);
    if (!value) continue;
    if (release && *release < first_with_several_hooks) found.clear();
    if (value->empty()) continue;
    HookLine each{.line = line, .value = *value, .path = path_beside(slurm_conf, *value)};
    for (const std::string& file : files_matching(each.path)) {
      each.has_files = true;
      if (contains(text_or_nothing(file), " slurm " + hook)) each.calls_joulepod = true;
    }
    found.push_back(std::move(each));
  }
  return found;
}

bool prolog_runs_at_allocation(const std::vector<ConfLine>& conf) {
  // Each of the others implies Alloc.
  return std::ranges::any_of(
      std::array{"alloc", "contain", "x11", "runinjob"},
      [&](const char* flag) { return conf_lists(conf, "prologflags", flag); });
}

}  // namespace joulepod
