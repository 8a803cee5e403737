#include "formats/text_file.hpp"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <optional>

#include "core/text.hpp"

namespace joulepod {
namespace {

using namespace std::string_view_literals;

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

std::optional<std::string> to_utf8(std::string& bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return std::nullopt;
  std::string text(bytes.size() * (encoding == "UTF-8"sv ? 1 : 3), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left != 0) return std::nullopt;
  text.resize(text.size() - out_left);
  return text;
}

std::optional<std::string> decode(std::string& bytes) {
  if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv)) {
    return to_utf8(bytes, "UTF-32");
  }
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    return to_utf8(bytes, "UTF-16");
  }
  if (auto text = to_utf8(bytes, "UTF-8")) return text;
  return to_utf8(bytes, "WINDOWS-1252");
}

Result<std::string> read_bytes(const std::string& path, std::size_t most_bytes) {
  const File file(std::fopen(path.c_str(), "rb"));
  if (!file) return bad_input("cannot open it: {}; check the path", std::strerror(errno));
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    bytes.append(block.data(), count);
    if (bytes.size() > most_bytes) {
      return bad_input("larger than the limit of {} MiB; keep only the part that is needed",
                       most_bytes >> 20);
    }
  }
  if (std::ferror(file.get()) != 0) return bad_input("cannot read it: {}", std::strerror(errno));
  return bytes;
}

}  // namespace

Result<TextFile> read_text_file(const std::string& path, std::size_t most_bytes) {
  const std::string name = printable(path);
  std::string bytes = TRY(located(name, read_bytes(path, most_bytes)));
  auto text = decode(bytes);
  if (!text || contains(*text, "\0"sv)) {
    return bad_input("{}: not a text file; unpack an archive, and save a workbook as CSV UTF-8",
                     name);
  }
  // A site's history runs to hundreds of megabytes, so it is not copied without need.
  while (text->starts_with("\ufeff")) text->erase(0, "\ufeff"sv.size());
  if (contains(*text, "\r")) text = replace_all(replace_all(*text, "\r\n", "\n"), "\r", "\n");
  return TextFile{name, *std::move(text)};
}

Result<void> write_text_file(const std::string& path, std::string_view text) {
  const File file(std::fopen(path.c_str(), "wb"));
  if (!file || std::fwrite(text.data(), 1, text.size(), file.get()) != text.size() ||
      std::fflush(file.get()) != 0) {
    return failure("{}: cannot write it: {}", printable(path), std::strerror(errno));
  }
  return {};
}

bool file_exists(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored) && !std::filesystem::is_directory(path, ignored);
}

std::string path_beside(const std::string& from, const std::string& path) {
  return std::filesystem::path(from).parent_path() / path;
}

std::string file_name(const std::string& path) { return std::filesystem::path(path).filename(); }

}  // namespace joulepod
