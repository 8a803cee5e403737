#pragma once

#include "base/formats/json.hpp"
#include "base/formats/sheet.hpp"
#include "superpod/fabric/acceptance/acceptance.hpp"

namespace joulepod {

Json verdicts_json(const std::vector<Verdict>& verdicts);
Sheet verdict_sheet(const std::vector<Verdict>& verdicts);

}  // namespace joulepod
