#pragma once

#include <string>
#include <vector>

#include "superpod/design/design_settings.hpp"

namespace joulepod {

/// Writes every file of the design into `folder`, and returns their paths.
Result<std::vector<std::string>> write_design_files(const PodDesign& design,
                                                    const DesignSettings& settings,
                                                    const std::string& folder, Warnings& warnings);

}  // namespace joulepod
