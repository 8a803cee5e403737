#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/formats/text_file.hpp"
#include "superpod/fabric/acceptance/acceptance.hpp"
#include "superpod/fabric/checks/capacity.hpp"
#include "superpod/fabric/checks/survey.hpp"
#include "superpod/fabric/finding.hpp"

namespace joulepod {

struct CheckRequest {
  /// Told apart by their content: a dump, ibstat or ibstatus, OpenSM's log, a cable list, and the
  /// output of benchmarks.
  std::vector<TextFile> files;
  Catalog catalog;
  /// What the pod should be, and the fabric that is designed for it. A cable list wins over that.
  std::optional<Cluster> cluster{};
  std::optional<FabricGraph> design{};
  std::optional<FabricGraph> cables{};
  /// What the hosts are, where the user has said so.
  std::optional<SystemSpec> system{};
  FabricUse use = FabricUse::inferred;
};

/// What the cabling was judged by.
enum class Yardstick { pattern, design_counts, design, cable_list };

inline constexpr std::array<Named<Yardstick>, 4> yardstick_names{
    {{"pattern", Yardstick::pattern},
     {"design_counts", Yardstick::design_counts},
     {"design", Yardstick::design},
     {"cable_list", Yardstick::cable_list}}};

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
  /// With the unnamed ones, and without those that serve the fabric or the users.
  int compute_hosts = 0;
  /// 0 unless it is rail-optimised.
  int rails = 0;
  int units = 0;
};

struct CheckedFile {
  std::string name;
  /// "ibnetdiscover", "ibstat", "cable list"
  std::string kind;
};

struct CheckReport {
  std::vector<CheckedFile> files;
  /// With tiers, rails and units set. Empty if no dump was given.
  FabricGraph graph;
  FabricSummary summary;
  Yardstick yardstick = Yardstick::pattern;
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
  /// The sum of the counts of one kind's findings.
  [[nodiscard]] int affected_by(std::string_view kind) const;
};

Result<CheckReport> check_fabric(const CheckRequest& request, Warnings& warnings);

}  // namespace joulepod
