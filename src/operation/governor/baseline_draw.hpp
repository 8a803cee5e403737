#pragma once

#include <cstdint>
#include <string_view>

namespace joulepod {

/// Whether that period of the clock is at the baseline. One of each `every` in a row is, chosen
/// from the job's id alone, so that all its nodes choose the same. With `every` 0, none is.
bool is_drawn_for_baseline(std::string_view job_id, std::int64_t period, int every);

}  // namespace joulepod
