#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/formats/text_file.hpp"
#include "superpod/fabric/acceptance/acceptance.hpp"
#include "superpod/fabric/checks/capacity.hpp"
#include "superpod/fabric/checks/topology.hpp"
#include "superpod/fabric/dumps/dump.hpp"
#include "superpod/fabric/finding.hpp"

namespace joulepod {

struct CheckRequest {
  /// Recognised by their content: a dump, ibstat or ibstatus, OpenSM's log, a cable list, and the
  /// output of benchmarks.
  std::vector<TextFile> files;
  Catalog catalog;
  /// What the pod should be, and its designed fabric. A cable list takes precedence over the
  /// design.
  std::optional<Cluster> cluster{};
  std::optional<FabricGraph> design{};
  std::optional<FabricGraph> cables{};
  /// What the hosts are, where the user has said so.
  std::optional<SystemSpec> system{};
  FabricUse use = FabricUse::inferred;
};

/// What the cabling was compared with.
enum class CheckReference { pattern, design_counts, design, cable_list };

inline constexpr std::array<Named<CheckReference>, 4> check_reference_names{
    {{"pattern", CheckReference::pattern},
     {"design_counts", CheckReference::design_counts},
     {"design", CheckReference::design},
     {"cable_list", CheckReference::cable_list}}};

struct FabricSummary {
  int switches = 0;
  int leaves = 0;
  int spines = 0;
  int cores = 0;
  /// Host adapters, without the aggregation nodes.
  int adapters = 0;
  int aggregation_nodes = 0;
  /// Each once, those to aggregation nodes included.
  int links = 0;
  int named_hosts = 0;
  /// Includes unnamed hosts, and excludes management and login hosts.
  int compute_hosts = 0;
  /// 0 unless it is rail-optimised.
  int rails = 0;
  int units = 0;
};

struct CheckedFile {
  std::string name;
  InputKind kind{};
};

struct CheckReport {
  std::vector<CheckedFile> files;
  /// With tiers, rails and units set. Empty if no dump was given.
  FabricGraph graph;
  FabricSummary summary;
  CheckReference reference = CheckReference::pattern;
  FabricCapacity capacity;
  /// Ports that ibstat or ibstatus lists.
  int host_ports = 0;
  /// From OpenSM's log; else empty.
  std::string routing;
  std::vector<Verdict> verdicts;
  /// Errors first.
  Findings findings;

  [[nodiscard]] bool has_dump() const { return graph.size() > 0; }
  [[nodiscard]] int count(Severity severity) const;
  /// How many links or adapters the findings of this kind affect.
  [[nodiscard]] int affected_by(FindingKind kind) const;
};

Result<CheckReport> check_fabric(const CheckRequest& request, Warnings& warnings);

}  // namespace joulepod
