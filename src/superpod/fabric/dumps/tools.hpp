#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/formats/text_file.hpp"

namespace joulepod {

/// Reads the files, where "-" is standard input, and runs the tools in a list such as
/// "ibnetdiscover,ibstat". With neither, it runs ibnetdiscover. The tools only query the fabric.
Result<std::vector<TextFile>> gather_fabric_files(const std::vector<std::string>& paths,
                                                  std::string_view tools, Warnings& warnings);

}  // namespace joulepod
