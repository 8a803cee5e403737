#pragma once

#include <string>

#include "base/formats/json.hpp"

namespace joulepod {

/// One line. Control characters are spelled out, and text that a spreadsheet would run as a formula
/// gets an apostrophe in front; numbers keep every digit; null is blank.
std::string csv_line(const Json& cells);
/// A list of objects that have the keys of `header`.
std::string to_csv(const Json& header, const Json& rows);

}  // namespace joulepod
