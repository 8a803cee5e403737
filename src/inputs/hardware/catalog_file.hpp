#pragma once

#include <string>
#include <vector>

#include "model/hardware/catalog.hpp"

namespace joulepod {

/// The built-in catalogue, with the user's files on top in their order. A file may be a
/// calibration.
Result<Catalog> load_catalog(const std::vector<std::string>& user_files);

}  // namespace joulepod
