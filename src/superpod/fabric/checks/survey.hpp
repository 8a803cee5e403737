#pragma once

#include <array>

#include "base/core/named.hpp"
#include "superpod/fabric/checks/deviations.hpp"
#include "superpod/fabric/checks/rails.hpp"

namespace joulepod {

/// What a fabric is for. Only a compute fabric is judged as rails.
enum class FabricUse { inferred, compute, storage };

inline constexpr std::array<Named<FabricUse>, 3> fabric_use_names{
    {{"auto", FabricUse::inferred},
     {"compute", FabricUse::compute},
     {"storage", FabricUse::storage}}};

/// A graph with its structure worked out: tiers, hosts and rails.
struct Survey {
  FabricGraph graph;
  std::vector<FabricHost> hosts;
  /// Empty unless the fabric is rail-optimised.
  std::vector<RailUnit> units;
  /// For each device: whether it is a leaf of the main hosts, and not of a few service hosts.
  std::vector<bool> main_leaf;

  /// Those of the widest unit; 0 with no units.
  [[nodiscard]] int rails() const;
};

Survey survey_fabric(FabricGraph graph, FabricUse use);

/// What breaks the pattern that most of the fabric follows.
Deviations infer_deviations(const Survey& survey);

}  // namespace joulepod
