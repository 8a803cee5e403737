#pragma once

#include <string>
#include <string_view>

namespace joulepod {

/// Without the codes for colours and cursor moves that tools print. Lines keep their numbers.
std::string without_terminal_codes(std::string_view text);

}  // namespace joulepod
