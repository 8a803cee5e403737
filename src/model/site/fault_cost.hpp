#pragma once

#include "model/site/outcome.hpp"

namespace joulepod {

/// One job, with one layout and start, on a cluster as it is and with its links mended.
struct FaultCost {
  std::string job;
  int gpus = 0;
  Outcome sound;
  Outcome as_built;

  [[nodiscard]] double slowdown() const;
  [[nodiscard]] Energy extra_energy() const;
  [[nodiscard]] std::optional<Mass> extra_carbon() const;
};

}  // namespace joulepod
