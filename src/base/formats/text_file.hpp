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

/// Sets the encoding of users' data files for the whole process. It is UTF-8 until then.
Result<void> set_data_encoding(std::string_view name);

/// Reads a user's data file, in the encoding that its byte-order mark names, or else in that of
/// `set_data_encoding`. A bad byte becomes U+FFFD, with a warning through `warn_about_file`.
Result<TextFile> read_text_file(const std::string& path, std::size_t most_bytes);
/// The same for files that `--encoding` does not cover: TOML, keys, Slurm's and joulepod's own.
Result<TextFile> read_utf8_file(const std::string& path, std::size_t most_bytes);

Result<void> write_text_file(const std::string& path, std::string_view text);

bool file_exists(const std::string& path);
/// `path` as the file `from` means it: a relative path starts in that file's folder.
std::string path_beside(const std::string& from, const std::string& path);
/// The last part of a path.
std::string file_name(const std::string& path);

}  // namespace joulepod
