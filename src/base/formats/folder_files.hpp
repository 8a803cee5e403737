#pragma once

#include <string>
#include <vector>

#include "base/formats/text_file.hpp"

namespace joulepod {

/// Writes each file under its name in `folder`, which it makes. Returns their paths.
Result<std::vector<std::string>> write_into_folder(const std::string& folder,
                                                   const std::vector<TextFile>& files);

}  // namespace joulepod
