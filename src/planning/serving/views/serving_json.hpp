#pragma once

#include "base/formats/json.hpp"
#include "planning/serving/operation.hpp"

namespace joulepod {

/// One entry of `runs`. `low` and `high` are the 80% range, as factors on a time.
Json replica_json(const std::string& id, int tp, const Operation& state,
                  const ReplicaMemory& memory, double low, double high);

}  // namespace joulepod
