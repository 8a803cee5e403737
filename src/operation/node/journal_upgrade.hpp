#pragma once

#include "base/formats/json.hpp"

namespace joulepod {

/// Turns a journal of version 1 into one of the present version. Call it through `edit_record`.
void upgrade_version_1_journal(JsonInput& journal);

}  // namespace joulepod
