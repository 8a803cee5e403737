#include "operation/schedulers/slurm/setup/plugstack.hpp"

#include <sstream>

#include <algorithm>
#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/formats/text_file.hpp"
#include "base/os/process.hpp"

namespace joulepod {

std::string plugstack_path(const std::string& slurm_conf, const std::vector<ConfLine>& conf) {
  return path_beside(slurm_conf, conf_value(conf, "plugstackconfig").value_or("plugstack.conf"));
}

std::optional<PluginLine> plugin_line_in(const std::string& plugstack) {
  std::vector<std::string> files{plugstack};
  for (std::size_t i = 0; i < files.size() && i < limits::included_files; ++i) {
    const std::string text = text_or_nothing(files[i]);
    for (const std::string_view line : split(text, '\n')) {
      std::istringstream words(std::string(line.substr(0, line.find('#'))));
      std::string keyword;
      std::string path;
      words >> keyword >> path;
      if (keyword == "include") {
        std::ranges::move(files_matching(path_beside(files[i], path)), std::back_inserter(files));
      } else if (contains(path, "spank_joulepod")) {
        return PluginLine{.optional = keyword == "optional", .path = path};
      }
    }
  }
  return std::nullopt;
}

Result<PluginTrial> try_plugin(const std::string& slurm_conf) {
  const Captured answer =
      TRY(capture({{"sbatch", "--help"}, {"SLURM_CONF=" + slurm_conf}, 5 * units::s}));
  if (contains(answer.out, "--power-profile")) return PluginTrial{.loaded = true};
  const std::vector<std::string_view> complaints = split(trim(answer.err), '\n');
  for (const std::string_view line : complaints) {
    if (contains(line, "spank_joulepod")) return PluginTrial{.complaint = printable(line)};
  }
  if (answer.status == 0) return failure("sbatch --help neither lists it nor complains of it");
  return failure("sbatch --help failed: {}", printable(complaints.empty() ? "" : complaints[0]));
}

}  // namespace joulepod
