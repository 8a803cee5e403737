#pragma once

#include "model/workload/job.hpp"

namespace joulepod::study {

/// Adds the pins of a layout that is spelt as `describe` spells it, in whole or in part:
/// "tp 8, pp 4 (vp 5), zero1".
Result<LayoutPins> with_pins(LayoutPins pins, std::string_view text);

}  // namespace joulepod::study
