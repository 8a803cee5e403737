#include "operation/schedulers/slurm/job_cpus.hpp"

#include <algorithm>

#include "base/core/text.hpp"
#include "base/formats/host_list.hpp"
#include "base/formats/text_file.hpp"
#include "base/formats/values.hpp"
#include "base/os/process.hpp"
#include "operation/schedulers/slurm/controller.hpp"

namespace joulepod {
namespace {

/// Every node of a job would ask the controller at the same moment.
constexpr std::size_t most_nodes_that_ask = 16;

std::optional<int> positive_count(std::string_view text) {
  const auto count = integer_in(1, 1 << 24)(trim(text));
  return count ? std::optional(*count) : std::nullopt;
}

/// The mean over the job's nodes.
std::optional<double> cpus_from_squeue(const HookEnvironment& hook) {
  if (!file_exists(hook.slurm_conf)) return std::nullopt;
  const auto answer = capture(
      {.words = {"squeue", "--noheader", "--all", "--jobs=" + hook.job_id, "--format=%A %C %D"},
       .environment = without_squeue_defaults({"SLURM_CONF=" + hook.slurm_conf}),
       .timeout = 2 * units::s});
  if (!answer) return std::nullopt;
  // An array's id also lists its other tasks.
  for (const std::string_view line : split(answer->out, '\n')) {
    enum Column : std::size_t { id, cpus, nodes, count };
    const std::vector<std::string_view> cells = split(line, ' ');
    if (cells.size() != count || cells[id] != hook.job_id) continue;
    const std::optional<int> all_cpus = positive_count(cells[cpus]);
    const std::optional<int> all_nodes = positive_count(cells[nodes]);
    if (all_cpus && all_nodes) return static_cast<double>(*all_cpus) / *all_nodes;
  }
  return std::nullopt;
}

}  // namespace

std::optional<int> cpus_in_list(std::string_view list, std::size_t position) {
  for (const std::string_view item : split(list, ',')) {
    const std::size_t bracket = item.find("(x");
    std::optional<int> repeats = 1;
    if (bracket != std::string_view::npos)
      repeats = positive_count(replace_all(item.substr(bracket + 2), ")", ""));
    if (!repeats) return std::nullopt;
    if (position < static_cast<std::size_t>(*repeats))
      return positive_count(item.substr(0, bracket));
    position -= static_cast<std::size_t>(*repeats);
  }
  return std::nullopt;
}

std::optional<int> cpus_of_node(const std::vector<ConfLine>& conf, const std::string& node) {
  // A line's own keys come before those of the DEFAULT lines above it.
  ConfLine known;
  for (const ConfLine& line : conf) {
    const std::string names = line.get("nodename").value_or("");
    const bool is_default = lower(names) == "default";
    if (!is_default &&
        std::ranges::count(expand_hosts(names).value_or(std::vector<std::string>{}), node) == 0)
      continue;
    std::erase_if(known.pairs, [&](const auto& pair) { return line.get(pair.first).has_value(); });
    known.pairs.insert(known.pairs.end(), line.pairs.begin(), line.pairs.end());
    if (is_default) continue;
    const auto count = [&](const char* key) { return positive_count(known.get(key).value_or("")); };
    if (count("cpus") || count("procs")) return count("cpus") ? count("cpus") : count("procs");
    if (!count("sockets") && !count("socketsperboard") && !count("corespersocket")) break;
    double cpus = count("sockets")
                      ? *count("sockets")
                      : 1.0 * count("boards").value_or(1) * count("socketsperboard").value_or(1);
    cpus *= count("corespersocket").value_or(1);
    cpus *= count("threadspercore").value_or(1);
    return static_cast<int>(std::min(cpus, 1e9));
  }
  return std::nullopt;
}

JobCpus cpus_of_job(const HookEnvironment& hook, const std::string& node, int online_cpus) {
  const std::string name = hook.node.empty() ? node : hook.node;
  const auto conf = read_conf(hook.slurm_conf).value_or(std::vector<ConfLine>{});
  JobCpus cpus{.on_node = cpus_of_node(conf, name).value_or(online_cpus)};
  const auto nodes = expand_hosts(hook.nodes).value_or(std::vector<std::string>{});
  const auto place = std::ranges::find(nodes, name);
  const auto position = place == nodes.end() ? 0 : static_cast<std::size_t>(place - nodes.begin());
  if (const std::optional<int> listed = cpus_in_list(hook.cpus_per_node, position)) {
    cpus.held = *listed;
  } else if (nodes.size() <= most_nodes_that_ask) {
    cpus.held = cpus_from_squeue(hook);
  }
  return cpus;
}

}  // namespace joulepod
