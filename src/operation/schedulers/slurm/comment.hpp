#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/core/result.hpp"

namespace joulepod {

/// The profiles that a job's comment asks for, with commas between them. The syntax is WPPS's:
/// {"wpps": {"profiles": PROFILES}}, where PROFILES is a name, a number or a list of them.
/// Other keys and other text may stand around it. Empty if the comment asks for nothing.
Result<std::optional<std::string>> profiles_in_comment(std::string_view comment,
                                                       const std::string& keyword);

}  // namespace joulepod
