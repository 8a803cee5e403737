#pragma once

#include <optional>
#include <string>

#include "base/formats/text_file.hpp"
#include "superpod/fabric/finding.hpp"

namespace joulepod {

/// The last routing that a log of OpenSM tells of.
struct Routing {
  /// "ftree" or "minhop"; empty if the log shows no routing that worked.
  std::string engine;
  /// Set if OpenSM gave up the engine that it was asked for.
  std::optional<Finding> finding;

  [[nodiscard]] bool is_logged() const { return !engine.empty() || finding; }
};

bool is_opensm_log(std::string_view text);
Routing read_opensm_log(const TextFile& file, Warnings& warnings);

}  // namespace joulepod
