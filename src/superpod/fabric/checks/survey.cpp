#include "superpod/fabric/checks/survey.hpp"

#include <algorithm>

#include "superpod/fabric/checks/host_pattern.hpp"
#include "superpod/fabric/checks/uplink_pattern.hpp"
#include "superpod/fabric/device_names.hpp"
#include "superpod/fabric/tiers.hpp"
#include "superpod/fabric/votes.hpp"

namespace joulepod {
namespace {

/// A storage fabric gives a host two adapters, in no order that matters. It also has servers, so
/// where all hosts are of one kind, two adapters may be two rails.
int fewest_rails_for(FabricUse use, const std::vector<FabricHost>& hosts) {
  const bool one_kind = std::ranges::all_of(hosts, [&](const FabricHost& host) {
    return name_shape(host.name) == name_shape(hosts[0].name);
  });
  return use == FabricUse::compute || one_kind ? 2 : 3;
}

}  // namespace

int Survey::rails() const {
  int most = 0;
  for (const RailUnit& unit : units) most = std::max(most, count_of(unit.rails));
  return most;
}

Survey survey_fabric(FabricGraph graph, FabricUse use) {
  Survey survey{.graph = std::move(graph)};
  assign_tiers(survey.graph);
  forget_repeated_hosts(survey.graph);
  survey.hosts = hosts_of(survey.graph);
  if (use != FabricUse::storage) {
    survey.units = find_rail_units(survey.graph, survey.hosts, fewest_rails_for(use, survey.hosts));
  }
  Votes<int> loads;
  std::vector<int> adapters(survey.graph.size());
  for (int i = 0; i < survey.graph.size(); ++i) {
    if (survey.graph.device(i).tier == 1) adapters[i] = adapters_on(survey.graph, i);
    loads.add(adapters[i], adapters[i]);
  }
  const int usual = loads.winner();
  for (int i = 0; i < survey.graph.size(); ++i) {
    const Device& device = survey.graph.device(i);
    survey.main_leaf.push_back(device.tier == 1 && (device.unit >= 0 || 2 * adapters[i] > usual));
  }
  return survey;
}

Deviations infer_deviations(const Survey& survey) {
  Deviations found;
  judge_host_cables(survey, found);
  judge_switch_cables(survey, found);
  return found;
}

}  // namespace joulepod
