#include "planning/calibrate/link_fit.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/core/limits.hpp"

namespace joulepod {
namespace {

/// A test of few nodes cannot separate a hop's latency from a fixed overhead. A job of many nodes
/// pays the latency at every hop, so the fit may change it by this factor at most.
constexpr double most_latency_factor = 10;

Group ranks_of(const TimedCollective& timed, const SystemSpec& system) {
  const int on_a_node = std::max(1, timed.ranks / timed.nodes);
  return {timed.ranks, timed.nodes == 1 ? 1 : std::max(1, system.gpus_per_node / on_a_node)};
}

Duration time_on(const Fabric& fabric, const TimedCollective& timed, const SystemSpec& system) {
  const Group group = ranks_of(timed, system);
  switch (timed.collective) {
    case NcclCollective::all_reduce:
      return all_reduce(fabric, group, timed.size);
    case NcclCollective::all_to_all:
      return all_to_all(fabric, group, timed.size);
    case NcclCollective::send_receive:
      return send_to_next(fabric, group, timed.size);
    default:
      return all_gather(fabric, group, timed.size);
  }
}

bool is_modelled(NcclCollective collective) {
  using enum NcclCollective;
  return collective == all_reduce || collective == all_gather || collective == reduce_scatter ||
         collective == all_to_all || collective == send_receive;
}

Cluster cluster_under(int nodes, const SystemSpec& system) {
  return {.system = system, .nodes = nodes};
}

/// The slowest link sets a collective's time, so the error is flat over wide ranges of a constant,
/// where a gradient would find nothing. A grid is searched instead, and then a finer one.
void fit_link(const std::vector<TimedCollective>& timed, const SystemSpec& system,
              double FabricConstants::*share, Duration FabricConstants::*latency,
              FabricConstants& constants) {
  if (timed.empty()) return;
  const FabricConstants before = constants;
  std::map<int, Cluster> clusters;
  for (const TimedCollective& each : timed)
    clusters[each.nodes] = cluster_under(each.nodes, system);
  const auto cost_of = [&](const FabricConstants& tried) {
    // A constant that the rows say nothing about stays where it was.
    double cost = 0.01 * (std::abs(std::log(tried.*share / before.*share)) +
                          std::abs(std::log(tried.*latency / before.*latency)));
    for (const TimedCollective& each : timed) {
      const Fabric fabric = fabric_of(clusters.at(each.nodes), tried);
      cost += std::abs(std::log(time_on(fabric, each, system) / each.time));
    }
    return cost;
  };
  double least = cost_of(constants);
  for (const double spacing : {0.6, 0.1, 0.015, 0.002}) {
    const FabricConstants centre = constants;
    for (int across = -8; across <= 8; ++across) {
      for (int down = -8; down <= 8; ++down) {
        FabricConstants tried = centre;
        tried.*share = std::min(1.0, centre.*share * std::exp(across * spacing));
        tried.*latency = std::clamp(centre.*latency * std::exp(down * spacing),
                                    before.*latency / most_latency_factor,
                                    before.*latency * most_latency_factor);
        if (const double cost = cost_of(tried); cost < least) {
          least = cost;
          constants = tried;
        }
      }
    }
  }
}

}  // namespace

Result<std::vector<TimedCollective>> timed_collectives(const NcclResult& run,
                                                       const SystemSpec& system) {
  if (!run.failure.empty() || run.wrong_values > 0) {
    return bad_input("{}: the test failed or gave wrong values; mend that and run it again",
                     run.where);
  }
  if (!run.collective || !is_modelled(*run.collective)) {
    return bad_input(
        "{}: training does not use this collective, or it is not named; run all_gather_perf",
        run.where);
  }
  const int ranks = run.ranks.value_or(0);
  if (ranks < 2 || ranks > limits::gpus) {
    return bad_input("{}: the test does not show two GPUs or more; run it with -g 8", run.where);
  }
  const int fewest_nodes = (ranks + system.gpus_per_node - 1) / system.gpus_per_node;
  const int nodes = std::clamp(static_cast<int>(run.hosts.size()), fewest_nodes, ranks);
  std::vector<TimedCollective> timed;
  for (const NcclRow& row : run.rows) {
    if (row.size < least_fitted_message || row.time < 1e-9 * units::s) continue;
    timed.push_back({*run.collective, ranks, nodes, row.size, row.time});
  }
  if (!timed.empty()) return timed;
  return bad_input("{}: no message has 16 MiB or more; run the test with -b 16M -e 8G -f 2",
                   run.where);
}

Duration predicted_time(const TimedCollective& timed, const SystemSpec& system,
                        const FabricConstants& constants) {
  return time_on(fabric_of(cluster_under(timed.nodes, system), constants), timed, system);
}

FabricConstants fit_links(const std::vector<TimedCollective>& timed, const SystemSpec& system,
                          FabricConstants constants) {
  std::vector<TimedCollective> inside;
  std::vector<TimedCollective> across;
  for (const TimedCollective& each : timed) {
    const Group group = ranks_of(each, system);
    if (group.ranks * group.stride <= system.gpu.nvlink_domain) {
      inside.push_back(each);
    } else {
      across.push_back(each);
    }
  }
  fit_link(inside, system, &FabricConstants::nvlink_share, &FabricConstants::nvlink_latency,
           constants);
  fit_link(across, system, &FabricConstants::nic_share, &FabricConstants::nic_latency, constants);
  return constants;
}

}  // namespace joulepod
