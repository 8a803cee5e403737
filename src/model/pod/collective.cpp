#include "model/pod/collective.hpp"

#include <algorithm>
#include <cmath>

namespace joulepod {
namespace {

/// How a group lies on the fabric.
struct Spread {
  int per_domain = 1;
  int domains = 1;
  Bandwidth network;
  Duration network_latency;
};

Spread spread_of(const Fabric& fabric, Group group) {
  const int per_domain = std::clamp(fabric.domain_gpus / group.stride, 1, group.ranks);
  const bool one_unit = group.ranks * group.stride <= fabric.unit_gpus;
  return {per_domain, (group.ranks + per_domain - 1) / per_domain,
          one_unit ? fabric.rail : fabric.spine,
          one_unit ? fabric.rail_latency : fabric.spine_latency};
}

Duration ramped(const Fabric& fabric, Duration at_full_rate) {
  return at_full_rate + Duration(std::sqrt(at_full_rate.base() * fabric.ramp.base()));
}

}  // namespace

Fabric fabric_of(const Cluster& cluster, const FabricConstants& constants) {
  const SystemSpec& system = cluster.system;
  const Bandwidth rail = constants.nic_share * system.nic;
  const int switches_on_path = 2 * std::max(cluster.tiers(), 1) - 1;
  const bool ring_only = std::ranges::count(constants.ring_only, system.gpu.generation) > 0;
  return {.domain_gpus = system.gpu.nvlink_domain,
          .unit_gpus = system.nodes_per_unit * system.gpus_per_node,
          .nvlink = constants.nvlink_share * system.gpu.nvlink,
          .rail = rail * cluster.health.rail,
          .spine = rail * cluster.spine_share(),
          .launch_latency = constants.launch_latency,
          .nvlink_latency = constants.nvlink_latency,
          .rail_latency = constants.nic_latency + constants.switch_latency,
          .spine_latency = constants.nic_latency + switches_on_path * constants.switch_latency,
          .ramp = constants.ramp,
          .all_reduce_gain = ring_only ? 1 : constants.switch_reduction};
}

Fabric slowed(Fabric fabric, double factor) {
  for (Bandwidth* rate : {&fabric.nvlink, &fabric.rail, &fabric.spine}) *rate = *rate / factor;
  for (Duration* latency : {&fabric.launch_latency, &fabric.nvlink_latency, &fabric.rail_latency,
                            &fabric.spine_latency, &fabric.ramp}) {
    *latency *= factor;
  }
  return fabric;
}

Duration all_gather(const Fabric& fabric, Group group, Bytes total) {
  if (group.ranks == 1) return {};
  const Spread spread = spread_of(fabric, group);
  // NCCL runs one ring for each rail that the group has in a domain, so their adapters add up.
  const Bandwidth rate = spread.domains == 1
                             ? fabric.nvlink
                             : std::min(fabric.nvlink, spread.per_domain * spread.network);
  return fabric.launch_latency + (group.ranks - spread.domains) * fabric.nvlink_latency +
         (spread.domains - 1) * spread.network_latency +
         ramped(fabric, total * (1 - 1.0 / group.ranks) / rate);
}

Duration all_reduce(const Fabric& fabric, Group group, Bytes total) {
  if (group.ranks == 1) return {};
  const double gain = spread_of(fabric, group).domains == 1 ? fabric.all_reduce_gain : 1;
  return fabric.launch_latency +
         2 * (all_gather(fabric, group, total) - fabric.launch_latency) / gain;
}

Duration all_to_all(const Fabric& fabric, Group group, Bytes sent) {
  if (group.ranks == 1) return {};
  const Spread spread = spread_of(fabric, group);
  // Traffic for another rail crosses NVLink first, and then stays on its rail.
  const Duration inside = sent * (1 - 1.0 / spread.per_domain) / fabric.nvlink;
  const Duration outside = sent * (1 - 1.0 / spread.domains) / spread.network;
  return fabric.launch_latency + (spread.domains > 1 ? spread.network_latency : Duration{}) +
         ramped(fabric, std::max(inside, outside));
}

Duration send_to_next(const Fabric& fabric, Group group, Bytes sent) {
  if (group.ranks == 1) return {};
  const Spread spread = spread_of(fabric, group);
  return fabric.launch_latency + (spread.domains == 1
                                      ? fabric.nvlink_latency + sent / fabric.nvlink
                                      : spread.network_latency + sent / spread.network);
}

}  // namespace joulepod
