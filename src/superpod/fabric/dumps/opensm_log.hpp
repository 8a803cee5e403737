#pragma once

#include <optional>
#include <string>

#include "base/formats/text_file.hpp"

namespace joulepod {

/// OpenSM's last routing of the fabric, as its log shows it.
struct Routing {
  /// "opensm.log:14"
  std::string where;
  /// "ftree" or "minhop"; empty if no engine could route the fabric.
  std::string engine;
  /// The engine that OpenSM was configured with, if it fell back from that one.
  std::string failed_engine;
  /// OpenSM's own explanation of a failure, if it gives one.
  std::string reason;
};

/// The engine that OpenSM uses when all the configured ones fail.
inline constexpr std::string_view opensm_default_engine = "minhop";

bool is_opensm_log(std::string_view text);
/// Empty, with a warning, if no routing is logged.
std::optional<Routing> read_opensm_log(const TextFile& file, Warnings& warnings);

}  // namespace joulepod
