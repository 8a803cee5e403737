#include "model/site/fault_cost.hpp"

namespace joulepod {

double FaultCost::slowdown() const { return as_built.period.length() / sound.period.length() - 1; }

Energy FaultCost::extra_energy() const {
  return as_built.footprint.facility - sound.footprint.facility;
}

std::optional<Mass> FaultCost::extra_carbon() const {
  if (!as_built.footprint.carbon || !sound.footprint.carbon) return std::nullopt;
  return *as_built.footprint.carbon - *sound.footprint.carbon;
}

}  // namespace joulepod
