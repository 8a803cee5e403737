#include "operation/schedulers/slurm/nodes.hpp"

#include <algorithm>
#include "base/core/text.hpp"
#include "base/formats/host_list.hpp"
#include "base/os/process.hpp"

namespace joulepod {
namespace {

/// `gres` is a list such as "gpu:a100:8(S:0-1),shard:64".
void add_gres(std::string_view gres, SlurmNode& node) {
  for (const std::string_view item : split(gres, ',')) {
    const std::vector<std::string_view> parts = split(item.substr(0, item.find('(')), ':');
    if (parts.empty() || lower(parts[0]) != "gpu" || parts.back() == "0") continue;
    node.has_gpus = true;
    if (parts.size() > 2) node.gpu_types.insert(lower(parts[1]));
  }
}

class NodeLines {
 public:
  Result<SlurmNodes> read(const std::vector<ConfLine>& conf) {
    // A line may use a name that a later line defines.
    for (const ConfLine& line : conf) TRY(located(line.where(), add_nodes(line)));
    for (const ConfLine& line : conf) TRY(located(line.where(), add_node_set(line)));
    for (const ConfLine& line : conf) TRY(located(line.where(), add_partition(line)));
    return std::move(nodes_);
  }

 private:
  Result<void> add_nodes(const ConfLine& line) {
    const auto list = line.get("nodename");
    if (!list) return {};
    const std::string gres = line.get("gres").value_or(default_gres_);
    const std::string features =
        line.get("features").value_or(line.get("feature").value_or(default_features_));
    if (lower(*list) == "default") {
      default_gres_ = gres;
      default_features_ = features;
      return {};
    }
    const std::vector<std::string> names = TRY(expand_hosts(*list));
    const std::vector<std::string> hosts =
        TRY(expand_hosts(line.get("nodehostname").value_or(*list)));
    for (std::size_t i = 0; i < names.size(); ++i) {
      SlurmNode& node = nodes_[names[i]];
      node.host = hosts.empty() ? names[i] : hosts[std::min(i, hosts.size() - 1)];
      add_gres(gres, node);
      for (const std::string_view feature : split(features, ',')) node.features.emplace(feature);
    }
    return {};
  }

  Result<void> add_node_set(const ConfLine& line) {
    const auto set = line.get("nodeset");
    if (!set) return {};
    std::vector<std::string> members = TRY(members_of(line.get("nodes").value_or("")));
    const auto feature = line.get("feature");
    for (const auto& [name, node] : nodes_) {
      if (feature && node.features.contains(*feature)) members.push_back(name);
    }
    sets_[*set] = std::move(members);
    return {};
  }

  Result<void> add_partition(const ConfLine& line) {
    const auto partition = line.get("partitionname");
    if (!partition) return {};
    const std::string list = line.get("nodes").value_or(default_members_);
    if (lower(*partition) == "default") {
      default_members_ = list;
      return {};
    }
    for (const std::string& name : TRY(members_of(list)))
      nodes_.at(name).partitions.insert(*partition);
    return {};
  }

  /// The defined nodes in a list of nodes and node sets.
  [[nodiscard]] Result<std::vector<std::string>> members_of(const std::string& list) const {
    std::vector<std::string> members;
    if (lower(list) == "all") {
      for (const auto& [name, node] : nodes_) members.push_back(name);
      return members;
    }
    for (const std::string& name : TRY(expand_hosts(list))) {
      if (nodes_.contains(name)) members.push_back(name);
      if (sets_.contains(name)) std::ranges::copy(sets_.at(name), std::back_inserter(members));
    }
    return members;
  }

  SlurmNodes nodes_;
  std::map<std::string, std::vector<std::string>> sets_;
  std::string default_gres_;
  std::string default_features_;
  std::string default_members_;
};

}  // namespace

Result<SlurmNodes> nodes_in_conf(const std::vector<ConfLine>& conf) {
  return NodeLines().read(conf);
}

Result<SlurmNodes> nodes_from_sinfo() {
  const Captured answer =
      TRY(capture({{"sinfo", "--all", "--Node", "--noheader", "--format=%N|%R|%G"},
                   {"SINFO_PARTITION", "SLURM_CLUSTERS"},
                   20 * units::s}));
  if (answer.status != 0) return failure("sinfo failed: {}", printable(trim(answer.err)));
  SlurmNodes nodes;
  for (const std::string_view line : split(answer.out, '\n')) {
    const std::vector<std::string_view> cells = split(line, '|');
    if (cells.size() != 3) continue;
    SlurmNode& node = nodes[std::string(cells[0])];
    node.partitions.emplace(cells[1]);
    add_gres(cells[2], node);
  }
  return nodes;
}

Result<std::string> nodes_of_partition(const std::string& name) {
  const Captured answer = TRY(
      capture({{"sinfo", "--noheader", "--partition=" + name, "--format=%N"}, {}, 10 * units::s}));
  if (answer.status != 0) return failure("sinfo failed: {}", printable(trim(answer.err)));
  const std::vector<std::string> nodes = TRY(expand_hosts(answer.out));
  if (nodes.empty())
    return bad_input("Slurm has no partition {} with nodes; give its nodes yourself", quote(name));
  return compress_hosts(nodes);
}

}  // namespace joulepod
