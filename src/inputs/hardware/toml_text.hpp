#pragma once

#include <toml++/toml.h>

#include <sstream>
#include <string>
#include <vector>

namespace joulepod {

/// The values as TOML, under the header that `path` spells; with no path, at the top of a file.
/// toml++ writes no comments, so a file is written a table at a time, with its comments between.
inline std::string toml_text(std::vector<std::string> path, toml::table values) {
  while (!path.empty()) {
    toml::table outer;
    outer.insert(path.back(), std::move(values));
    values = std::move(outer);
    path.pop_back();
  }
  using Flag = toml::format_flags;
  std::ostringstream text;
  text << toml::toml_formatter(values, Flag::allow_unicode_strings | Flag::indent_array_elements |
                                           Flag::relaxed_float_precision)
       << '\n';
  return text.str();
}

}  // namespace joulepod
