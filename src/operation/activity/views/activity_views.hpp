#pragma once

#include <string>

#include "base/formats/json.hpp"
#include "operation/activity/job_activity.hpp"

namespace joulepod {

/// "3 of 4 GPUs", "all 8 GPUs" or "its GPU".
std::string some_gpus(int count, int all);

/// "3 of 4 GPUs have had no process for 35 min". The job must have some waste.
std::string describe_waste(const JobActivity& job);

/// "GPU 5 of dgx058 is clocked 21% below the job's others, held back by heat"
std::string describe(const Straggler& straggler);
Json straggler_json(const std::optional<Straggler>& straggler);

}  // namespace joulepod
