#include <set>

#include "superpod/fabric/checks/pattern.hpp"
#include "superpod/fabric/checks/plan_comparison.hpp"
#include "superpod/fabric/histogram.hpp"
#include "superpod/fabric/wording.hpp"

namespace joulepod {
namespace {

struct PodCounts {
  int hosts = 0;
  int rails = 0;
  Histogram<int> tiers;
};

PodCounts counts_in_design(const FabricGraph& design) {
  PodCounts counts;
  std::set<std::string> hosts;
  for (const Device& device : design.devices()) {
    counts.tiers.add(device.tier);
    counts.rails = std::max(counts.rails, device.rail + 1);
    if (!device.is_switch() && device.rail >= 0) hosts.insert(device.host);
  }
  counts.hosts = count_of(hosts);
  return counts;
}

PodCounts counts_as_built(const FabricTopology& topology, const Deviations& found) {
  PodCounts counts{.hosts = count_compute_hosts(topology), .rails = topology.rails};
  for (const Device& device : topology.graph.devices()) counts.tiers.add(device.tier);
  for (const MissingSwitch& missing : found.missing_switches) counts.tiers.add(missing.tier);
  return counts;
}

}  // namespace

Findings compare_counts(const FabricTopology& topology, const Deviations& found,
                        const FabricGraph& design) {
  const PodCounts wanted = counts_in_design(design);
  const PodCounts built = counts_as_built(topology, found);
  std::vector<std::string> differences;
  bool fewer = false;
  const auto compare = [&](int has, int wants, std::string_view what) {
    if (has != wants) differences.push_back(fmt::format("{} {} instead of {}", has, what, wants));
    fewer = fewer || has < wants;
  };
  compare(built.hosts, wanted.hosts, "hosts");
  compare(built.rails, wanted.rails, "rails");
  compare(built.tiers.of(1), wanted.tiers.of(1), "leaves");
  compare(built.tiers.of(2), wanted.tiers.of(2), "spines");
  compare(built.tiers.of(3), wanted.tiers.of(3), "core switches");
  if (differences.empty()) return {};
  return {{.kind = FindingKind::design_mismatch,
           .severity = fewer ? Severity::error : Severity::warning,
           .message = fmt::format("The fabric differs from the design: it has {}.",
                                  short_list(differences, differences.size())),
           .action = "Power on what is off, or correct --cluster. A cable list with the pod's own "
                     "names (--cables) shows each absent host and switch."}};
}

}  // namespace joulepod
