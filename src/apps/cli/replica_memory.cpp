#include "apps/cli/replica_memory.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/formats/text_file.hpp"
#include "base/formats/values.hpp"
#include "base/os/process.hpp"

namespace joulepod {
namespace {

/// The rest is for what Slurm keeps back for the system, so that the last replica fits too.
/// Assumed.
constexpr double usable_memory_share = 0.9;

/// Empty if the command fails.
std::string slurm_answer(const std::vector<std::string>& command) {
  const Result<Captured> answer = capture({command});
  return answer && answer->status == 0 ? answer->out : "";
}

/// sbatch refuses a job with two ways of asking for memory, so the user's must be the only one.
bool user_asks_for_memory(const std::vector<std::string>& options, const std::string& script) {
  const auto asks = [](std::string_view text) {
    return contains(replace_all(text, "--mem-bind", ""), "--mem");
  };
  for (const char* name : {"SBATCH_MEM_PER_NODE", "SBATCH_MEM_PER_CPU", "SBATCH_MEM_PER_GPU"}) {
    if (std::getenv(name) != nullptr) return true;
  }
  if (std::ranges::any_of(options, asks)) return true;
  const Result<TextFile> file = read_utf8_file(script, limits::data_file_bytes);
  if (!file) return true;
  return std::ranges::any_of(split(file->text, '\n'), [&](std::string_view line) {
    return line.starts_with("#SBATCH") && asks(line);
  });
}

/// That is so where Slurm schedules memory, and neither it nor any partition has a default amount.
bool jobs_get_all_memory() {
  const std::string config = replace_all(slurm_answer({"scontrol", "show", "config"}), " ", "");
  const bool schedules_memory = std::ranges::any_of(split(config, '\n'), [](std::string_view line) {
    return line.starts_with("SelectTypeParameters=") && contains(line, "MEMORY");
  });
  if (!schedules_memory) return false;
  const std::string partitions =
      replace_all(slurm_answer({"scontrol", "show", "partition"}), " ", "");
  const std::string without_unlimited =
      replace_all(config + partitions, "DefMemPerNode=UNLIMITED", "");
  return !contains(without_unlimited, "DefMemPer");
}

/// Of the GPU node that has least, since the job may land there.
std::optional<double> least_node_megabytes() {
  const std::string nodes = slurm_answer({"sinfo", "--noheader", "--exact", "--format=%m %G"});
  std::optional<double> least;
  for (const std::string_view line : split(nodes, '\n')) {
    if (!contains(line, "gpu:")) continue;
    if (const auto memory = to_number(line.substr(0, line.find(' '))))
      least = std::min(*memory, least.value_or(*memory));
  }
  return least;
}

}  // namespace

std::optional<std::string> replica_memory_option(double share,
                                                 const std::vector<std::string>& options,
                                                 const std::string& script) {
  if (share > 0.5 || user_asks_for_memory(options, script) || !jobs_get_all_memory())
    return std::nullopt;
  const double megabytes =
      std::floor(usable_memory_share * share * least_node_megabytes().value_or(0));
  // To Slurm, 0 means all of it.
  if (megabytes < 1) return std::nullopt;
  return fmt::format("--mem={:.0f}M", megabytes);
}

}  // namespace joulepod
