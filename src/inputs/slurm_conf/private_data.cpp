#include "inputs/slurm_conf/private_data.hpp"

#include "base/core/text.hpp"
#include "inputs/slurm_conf/conf_file.hpp"

namespace joulepod {

std::optional<bool> slurm_hides_jobs(const std::string& slurm_conf) {
  const auto conf = read_conf(slurm_conf);
  // A file is empty for a moment while it is rewritten.
  if (!conf || conf->empty()) return std::nullopt;
  // Slurm looks for these anywhere in the list, so "Job" does as well as "jobs".
  const std::string list = lower(conf_value(*conf, "privatedata").value_or(""));
  return contains(list, "job") || contains(list, "all");
}

}  // namespace joulepod
