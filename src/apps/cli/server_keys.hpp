#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/formats/text_file.hpp"

// Adds keys to a config's [server], and leaves every line that it has as it is.
namespace joulepod {

/// Each key with its text.
using ServerKeys = std::vector<std::pair<std::string, std::string>>;

/// The config's text with the keys, which it must lack.
Result<std::string> with_server_keys(const TextFile& config, const ServerKeys& keys);

/// Atomically. A file that is there keeps its owner, its mode and any link that leads to it.
Result<void> replace_config(const std::string& path, const std::string& text);

}  // namespace joulepod
