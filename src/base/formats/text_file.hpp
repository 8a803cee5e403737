#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/core/result.hpp"

namespace joulepod {

/// A file's text in UTF-8 with "\n" line ends, and the name that messages call it by.
struct TextFile {
  std::string name;
  std::string text;
};

/// Reads UTF-8, or UTF-16 or UTF-32 with a byte-order mark. A byte that is not UTF-8 is read as
/// Windows-1252.
Result<TextFile> read_text_file(const std::string& path, std::size_t most_bytes);

Result<void> write_text_file(const std::string& path, std::string_view text);

bool file_exists(const std::string& path);
/// `path` as the file `from` means it: a relative path starts in that file's folder.
std::string path_beside(const std::string& from, const std::string& path);
/// The last part of a path.
std::string file_name(const std::string& path);

}  // namespace joulepod
