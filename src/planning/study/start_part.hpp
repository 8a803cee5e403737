#pragma once

#include <optional>
#include <string>

#include "base/core/time.hpp"
#include "base/formats/toml.hpp"

namespace joulepod::study {

/// When the job starts, and what it must keep to.
struct StartPart {
  /// Where `start_hour` counts from.
  Instant origin;
  Instant start;
  /// The start as the rows spell it, made once for all that share it.
  std::string text;
  std::optional<Instant> deadline;
  std::optional<Power> power_limit;
};

/// Whether [plan] gives a start of its own.
bool states_start(const TomlTable& file);

/// Reads these keys of [plan]. Nothing counts from now, so that reruns and shards agree.
Result<StartPart> read_start_part(const TomlTable& file, Instant usual_start, Warnings& warnings);

}  // namespace joulepod::study
