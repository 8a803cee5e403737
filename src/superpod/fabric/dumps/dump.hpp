#pragma once

#include <array>
#include <vector>

#include "base/core/named.hpp"
#include "base/formats/text_file.hpp"
#include "superpod/fabric/graph.hpp"

namespace joulepod {

/// What `pod check` takes a file for. The first four are dumps.
enum class InputKind {
  ibnetdiscover,
  port_list,
  iblinkinfo,
  ibdiagnet,
  ibstat,
  opensm_log,
  benchmark,
  cable_list
};

inline constexpr std::array<Named<InputKind>, 8> input_kind_names{{
    {"ibnetdiscover", InputKind::ibnetdiscover},
    {"ibnetdiscover -p", InputKind::port_list},
    {"iblinkinfo", InputKind::iblinkinfo},
    {"ibdiagnet", InputKind::ibdiagnet},
    {"ibstat", InputKind::ibstat},
    {"OpenSM log", InputKind::opensm_log},
    {"benchmark", InputKind::benchmark},
    {"cable list", InputKind::cable_list},
}};

/// A fabric as one of the InfiniBand tools lists it.
struct Dump {
  FabricGraph graph;
  InputKind format{};
  /// Links that are up, but that no subnet manager has made active.
  std::vector<int> inactive_links;
  /// Switches that are named as peers but have no record of their own, as in a file cut short.
  int undescribed_switches = 0;
};

bool is_dump(std::string_view text);

/// Reads ibnetdiscover (plain, --full or -p), iblinkinfo, or ibdiagnet's net dump. A line that it
/// cannot read gives a warning.
Result<Dump> read_dump(const TextFile& file, Warnings& warnings);

}  // namespace joulepod
