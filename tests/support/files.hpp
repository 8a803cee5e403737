#pragma once

#include <string>
#include <string_view>

namespace joulepod::test {

/// A new folder that goes away with the object. Any user may enter it.
class TempDir {
 public:
  TempDir();
  explicit TempDir(const std::string& parent);
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  [[nodiscard]] const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + '/' + std::string(name); }
  /// Makes the folders above it, and returns its path. A file that opens with #! is executable.
  std::string write(std::string_view name, std::string_view text) const;

 private:
  std::string path_;
};

/// Empty if there is no such file.
std::string contents_of(const std::string& path);
std::string in_source(std::string_view name);
std::string in_build(std::string_view name);
/// A file of the published data beside the checkout.
std::string in_data(std::string_view name);

}  // namespace joulepod::test
