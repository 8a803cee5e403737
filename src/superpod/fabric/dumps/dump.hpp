#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/formats/text_file.hpp"
#include "superpod/fabric/graph.hpp"

namespace joulepod {

/// A fabric as one of the InfiniBand tools saw it.
struct Dump {
  FabricGraph graph;
  /// The command that writes this format: "ibnetdiscover -p".
  std::string format;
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
