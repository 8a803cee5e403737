#include "base/formats/text_file.hpp"

#include <iconv.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <mutex>
#include <new>
#include <optional>

#include "base/core/text.hpp"
#include "base/formats/file_warnings.hpp"

namespace joulepod {
namespace {

using namespace std::string_view_literals;

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

constexpr std::size_t block_bytes = 1 << 14;

std::mutex data_encoding_mutex;
std::string data_encoding = "UTF-8";

/// iconv to UTF-8, a block at a time, so that a large file is in memory only once.
class Decoder {
 public:
  explicit Decoder(const std::string& encoding)
      : converter_(iconv_open("UTF-8", encoding.c_str())) {}
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() {
    if (is_open()) iconv_close(converter_);
  }

  [[nodiscard]] bool is_open() const { return reinterpret_cast<std::intptr_t>(converter_) != -1; }
  /// Where in the text the first U+FFFD was put for bad bytes.
  [[nodiscard]] std::optional<std::size_t> first_replacement() const { return first_replacement_; }

  /// Moves `bytes` to `text`, apart from an unfinished character that the next block completes.
  void decode(std::string& bytes, bool is_last_block, std::string& text) {
    char* in = bytes.data();
    std::size_t unread = bytes.size();
    while (unread > 0) {
      const int error = convert(&in, &unread, text);
      if (error == 0 || error == E2BIG) continue;
      if (error == EINVAL && !is_last_block) break;
      if (!first_replacement_) first_replacement_ = text.size();
      text += "\ufffd";
      const std::size_t skipped = std::min(unread, code_unit_bytes());
      in += skipped;
      unread -= skipped;
    }
    bytes.erase(0, bytes.size() - unread);
    // Some encodings hold a letter back in case an accent follows.
    if (is_last_block) convert(nullptr, nullptr, text);
  }

 private:
  /// Returns iconv's errno, or 0.
  int convert(char** in, std::size_t* unread, std::string& text) {
    char* out = block_.data();
    std::size_t room = block_.size();
    const bool failed = iconv(converter_, in, unread, &out, &room) == static_cast<std::size_t>(-1);
    const int error = failed ? errno : 0;
    text.append(block_.data(), out);
    return error;
  }

  /// The size of a NUL: 2 in UTF-16, 4 in UTF-32, and otherwise 1.
  std::size_t code_unit_bytes() {
    std::array<char, 4> zeros{};
    char* in = zeros.data();
    std::size_t unread = zeros.size();
    std::string nuls;
    convert(&in, &unread, nuls);
    return nuls.empty() ? 1 : std::max<std::size_t>(1, zeros.size() / nuls.size());
  }

  iconv_t converter_;
  std::string block_ = std::string(2 * block_bytes, '\0');
  std::optional<std::size_t> first_replacement_;
};

std::optional<std::string> encoding_of_byte_order_mark(std::string_view bytes) {
  if (bytes.starts_with("\xef\xbb\xbf")) return "UTF-8";
  if (bytes.starts_with("\xff\xfe\0\0"sv)) return "UTF-32LE";
  if (bytes.starts_with("\0\0\xfe\xff"sv)) return "UTF-32BE";
  if (bytes.starts_with("\xff\xfe")) return "UTF-16LE";
  if (bytes.starts_with("\xfe\xff")) return "UTF-16BE";
  return std::nullopt;
}

/// Makes every line end "\n", and drops byte-order marks, of which joined files have several.
std::string with_unix_line_ends(std::string text) {
  constexpr std::string_view mark = "\ufeff";
  std::size_t kept = std::min({text.find('\r'), text.find(mark), text.size()});
  for (std::size_t at = kept; at < text.size(); ++at) {
    if (text[at] == mark[0] && text.compare(at, mark.size(), mark) == 0) {
      at += mark.size() - 1;
    } else if (text[at] != '\r' || text[at + 1] != '\n') {
      text[kept] = text[at] == '\r' ? '\n' : text[at];
      ++kept;
    }
  }
  text.resize(kept);
  return text;
}

std::size_t line_number_at(std::string_view text, std::size_t offset) {
  std::size_t line = 1;
  for (std::size_t at = 0; at < offset; ++at) {
    if (text[at] == '\n' || (text[at] == '\r' && text[at + 1] != '\n')) ++line;
  }
  return line;
}

Failure too_large(const std::string& name, std::size_t most_bytes) {
  const bool small = most_bytes < 1 << 20;
  return bad_input("{}: larger than the limit of {} {}; keep only the part that is needed", name,
                   most_bytes >> (small ? 10 : 20), small ? "KiB" : "MiB");
}

/// How a kind of file is decoded, and what to do about one that is not in that encoding.
struct Decoding {
  std::string encoding;
  std::string_view remedy;
};

/// Appends the file's next block to `bytes`, and returns its size.
std::size_t read_block(std::FILE* file, std::string& bytes) {
  const std::size_t before = bytes.size();
  bytes.resize(before + block_bytes);
  const std::size_t count = std::fread(&bytes[before], 1, block_bytes, file);
  bytes.resize(before + count);
  return count;
}

Result<TextFile> read_and_decode(const std::string& path, std::size_t most_bytes,
                                 const Decoding& decoding) try {
  const std::string name = printable(path);
  const File file(std::fopen(path.c_str(), "rb"));
  struct stat status {};
  if (!file || ::fstat(fileno(file.get()), &status) != 0)
    return bad_input("{}: cannot open it: {}; check the path", name, std::strerror(errno));
  if (S_ISDIR(status.st_mode)) return bad_input("{}: it is a folder; name a file in it", name);
  const std::size_t size = S_ISREG(status.st_mode) ? status.st_size : 0;
  if (size > most_bytes) return too_large(name, most_bytes);

  std::string bytes;
  std::size_t bytes_read = read_block(file.get(), bytes);
  const std::string encoding = encoding_of_byte_order_mark(bytes).value_or(decoding.encoding);
  Decoder decoder(encoding);
  if (!decoder.is_open()) return failure("{}: this system's iconv lacks {}", name, encoding);
  std::string text;
  // The spare room saves a copy of a large file in which a few characters grow.
  text.reserve(size + size / 64);
  while (true) {
    if (std::ferror(file.get()) != 0)
      return bad_input("{}: cannot read it: {}", name, std::strerror(errno));
    if (bytes_read > most_bytes) return too_large(name, most_bytes);
    const bool is_last_block = std::feof(file.get()) != 0;
    const std::size_t checked = text.size();
    decoder.decode(bytes, is_last_block, text);
    if (const std::size_t nul = text.find('\0', checked); nul != std::string::npos) {
      return bad_input(
          "{}:{}: a NUL byte, so this is not a text file in {}; unpack an archive, save a workbook "
          "as CSV, delete a line that a crash left, or {}",
          name, line_number_at(text, nul), encoding, decoding.remedy);
    }
    if (is_last_block) break;
    bytes_read += read_block(file.get(), bytes);
  }
  if (const auto offset = decoder.first_replacement()) {
    warn_about_file(fmt::format("{}:{}: a byte is not {}, and each such byte is read as \ufffd; {}",
                                name, line_number_at(text, *offset), encoding, decoding.remedy));
  }
  return TextFile{name, with_unix_line_ends(std::move(text))};
} catch (const std::bad_alloc&) {
  return bad_input("{}: larger than the limit on this process's memory; split it", printable(path));
}

}  // namespace

Result<void> set_data_encoding(std::string_view name) {
  // iconv takes a name with no letter or digit for the locale's encoding.
  if (fold(name).empty() || !Decoder(std::string(name)).is_open()) {
    return bad_input(
        "unknown encoding {}; write a name that `iconv -l` lists, such as windows-1252 or utf-16le",
        quote(name));
  }
  const std::scoped_lock lock(data_encoding_mutex);
  data_encoding = name;
  return {};
}

Result<TextFile> read_text_file(const std::string& path, std::size_t most_bytes) {
  Decoding decoding{.remedy =
                        "name its encoding with --encoding, such as windows-1252 or utf-16le"};
  {
    const std::scoped_lock lock(data_encoding_mutex);
    decoding.encoding = data_encoding;
  }
  return read_and_decode(path, most_bytes, decoding);
}

Result<TextFile> read_utf8_file(const std::string& path, std::size_t most_bytes) {
  return read_and_decode(
      path, most_bytes,
      {.encoding = "UTF-8", .remedy = "save it as UTF-8, since --encoding is only for data files"});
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
