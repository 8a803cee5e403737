#pragma once

#include <span>
#include <string_view>

namespace joulepod {

/// A file of catalog/, built into the binary. Its name is its path below that folder.
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

std::span<const EmbeddedFile> embedded_files();

}  // namespace joulepod
