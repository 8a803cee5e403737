#include "base/formats/text_file.hpp"

#include <iconv.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <new>
#include <span>
#include <vector>

#include "base/core/text.hpp"

namespace joulepod {
namespace {

using namespace std::string_view_literals;

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

constexpr std::size_t block_bytes = 1 << 16;

/// From one encoding to UTF-8.
class Decoder {
 public:
  explicit Decoder(const char* encoding) : converter_(iconv_open("UTF-8", encoding)) {}
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() {
    if (is_open()) iconv_close(converter_);
  }

  /// Hands `take` the text a block at a time. Returns the rest from the first byte that is invalid.
  template <class Take>
  std::span<char> decode(std::span<char> bytes, const Take& take) {
    char* in = bytes.data();
    std::size_t in_left = bytes.size();
    while (is_open() && in_left > 0) {
      char* out = block_.data();
      std::size_t room = block_.size();
      iconv(converter_, &in, &in_left, &out, &room);
      if (out == block_.data()) break;
      take(std::string_view(block_.data(), out));
    }
    return bytes.last(in_left);
  }

 private:
  [[nodiscard]] bool is_open() const { return reinterpret_cast<std::intptr_t>(converter_) != -1; }

  iconv_t converter_;
  std::vector<char> block_ = std::vector<char>(block_bytes);
};

/// The encoding that a byte-order mark names, if it is one in which text has zero bytes.
const char* wide_encoding(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv)) return "UTF-32";
  return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff") ? "UTF-16" : nullptr;
}

Failure not_text() {
  return bad_input("not a text file; unpack an archive, and save a workbook as CSV UTF-8");
}

/// Other formats, and UTF-16 with no mark, have a NUL in their first bytes. A log has them later,
/// where a crash or a second writer left a hole.
Failure has_nul(std::string_view bytes) {
  constexpr std::size_t longest_binary_header = 256;
  const std::string_view before = bytes.substr(0, bytes.find('\0'));
  if (before.size() < longest_binary_header) return not_text();
  return bad_input("line {} has NUL bytes, as a crash leaves them; delete that line",
                   std::ranges::count(before, '\n') + 1);
}

Failure too_large(std::size_t most_bytes) {
  const bool small = most_bytes < 1 << 20;
  return bad_input("larger than the limit of {} {}; keep only the part that is needed",
                   most_bytes >> (small ? 10 : 20), small ? "KiB" : "MiB");
}

Result<std::string> read_bytes(const std::string& path, std::size_t most_bytes) {
  const File file(std::fopen(path.c_str(), "rb"));
  struct stat status {};
  if (!file || ::fstat(fileno(file.get()), &status) != 0)
    return bad_input("cannot open it: {}; check the path", std::strerror(errno));
  if (S_ISDIR(status.st_mode)) return bad_input("it is a folder; name a file in it");
  const std::size_t size = S_ISREG(status.st_mode) ? status.st_size : 0;
  if (size > most_bytes) return too_large(most_bytes);
  std::string bytes;
  bytes.reserve(size);
  std::array<char, block_bytes> block{};
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    if (bytes.size() + count > most_bytes) return too_large(most_bytes);
    bytes.append(block.data(), count);
    if (wide_encoding(bytes) == nullptr && contains({block.data(), count}, "\0"sv))
      return has_nul(bytes);
  }
  if (std::ferror(file.get()) != 0) return bad_input("cannot read it: {}", std::strerror(errno));
  return bytes;
}

/// A byte that is not UTF-8 is Windows-1252. That reads a whole file in that encoding, and keeps
/// one stray byte, as in a job's name, from spoiling the text round it.
std::string from_utf8(std::string bytes) {
  Decoder utf8("UTF-8");
  if (utf8.decode(bytes, [](std::string_view) {}).empty()) return bytes;
  Decoder windows("WINDOWS-1252");
  std::string text;
  const auto append = [&](std::string_view block) { text += block; };
  std::span<char> rest = utf8.decode(bytes, append);
  while (!rest.empty()) {
    if (!windows.decode(rest.first(1), append).empty()) text += "\ufffd";
    rest = utf8.decode(rest.subspan(1), append);
  }
  return text;
}

Result<std::string> decoded(std::string bytes) {
  const char* wide = wide_encoding(bytes);
  if (wide == nullptr) return from_utf8(std::move(bytes));
  std::string text;
  if (!Decoder(wide).decode(bytes, [&](std::string_view block) { text += block; }).empty())
    return bad_input("its encoding is not the {} that it starts as; save it as UTF-8", wide);
  if (contains(text, "\0"sv)) return not_text();
  return text;
}

/// With "\n" line ends, and no byte-order mark: files that were joined have one each. A site's
/// history runs to hundreds of megabytes, so this works in place.
std::string with_plain_lines(std::string text) {
  constexpr std::string_view mark = "\ufeff";
  std::size_t kept = std::min({text.find('\r'), text.find(mark), text.size()});
  for (std::size_t at = kept; at < text.size(); ++at) {
    if (text[at] == mark[0] && text.compare(at, mark.size(), mark) == 0) {
      at += mark.size() - 1;
    } else if (text[at] != '\r') {
      text[kept++] = text[at];
    } else if (text[at + 1] != '\n') {
      text[kept++] = '\n';
    }
  }
  text.resize(kept);
  return text;
}

}  // namespace

Result<TextFile> read_text_file(const std::string& path, std::size_t most_bytes) {
  const std::string name = printable(path);
  try {
    std::string text = TRY(located(name, read_bytes(path, most_bytes).and_then(decoded)));
    return TextFile{name, with_plain_lines(std::move(text))};
  } catch (const std::bad_alloc&) {
    return bad_input("{}: larger than the limit on this process's memory; split it", name);
  }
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
