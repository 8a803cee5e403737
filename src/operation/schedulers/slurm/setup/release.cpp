#include "operation/schedulers/slurm/setup/release.hpp"

#include "base/core/text.hpp"
#include "base/formats/values.hpp"
#include "base/os/process.hpp"

namespace joulepod {
namespace {

/// Of "slurm 24.11.5" or "slurm-wlm 22.05.8".
std::optional<SlurmRelease> release_in(std::string_view version) {
  const std::vector<std::string_view> parts = split(version.substr(version.find(' ') + 1), '.');
  if (parts.size() < 2) return std::nullopt;
  const auto year = integer_in(1, 99)(parts[0]);
  const auto month = integer_in(1, 12)(parts[1]);
  if (!year || !month) return std::nullopt;
  return SlurmRelease{.year = *year, .month = *month};
}

}  // namespace

std::optional<SlurmRelease> installed_slurm_release(const std::string& slurm_conf) {
  for (const char* program : {"slurmctld", "slurmd", "sinfo"}) {
    const auto answer = capture({{program, "-V"}, {"SLURM_CONF=" + slurm_conf}, 5 * units::s});
    if (!answer || answer->status != 0) continue;
    if (const auto release = release_in(trim(answer->out))) return release;
  }
  return std::nullopt;
}

}  // namespace joulepod
