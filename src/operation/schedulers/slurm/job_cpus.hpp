#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inputs/slurm_conf/conf_file.hpp"
#include "operation/schedulers/slurm/hook_environment.hpp"

// How many of a node's CPUs a job has, in Slurm's own count of them.

namespace joulepod {

/// The count for the job's node at `position`, in a list such as "72(x2),36".
std::optional<int> cpus_in_list(std::string_view list, std::size_t position);

/// Empty if slurm.conf does not list the node, or gives it no size.
std::optional<int> cpus_of_node(const std::vector<ConfLine>& conf, const std::string& node);

struct JobCpus {
  /// Empty where Slurm does not say.
  std::optional<double> held;
  int on_node = 1;
};

/// From the prolog's variables. Where those lack it, as before Slurm 23.02, squeue is asked.
JobCpus cpus_of_job(const HookEnvironment& hook, const std::string& node, int online_cpus);

}  // namespace joulepod
