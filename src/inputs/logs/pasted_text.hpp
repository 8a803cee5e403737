#pragma once

#include "base/formats/text_file.hpp"
#include "inputs/logs/terminal_codes.hpp"

namespace joulepod {

inline TextFile as_printed(const TextFile& file) {
  return {file.name, without_terminal_codes(file.text)};
}

}  // namespace joulepod
