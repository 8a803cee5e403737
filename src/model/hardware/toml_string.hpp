#pragma once

#include "base/formats/record.hpp"

namespace joulepod {

/// Text as a TOML string or key. JSON's escapes are also TOML's.
inline std::string toml_string(std::string_view text) { return compact(Json(printable(text))); }

}  // namespace joulepod
