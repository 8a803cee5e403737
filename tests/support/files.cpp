#include "support/files.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace joulepod::test {

namespace fs = std::filesystem;

TempDir::TempDir() : TempDir(fs::temp_directory_path()) {}

TempDir::TempDir(const std::string& parent) : path_(parent + "/joulepod-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
  fs::permissions(path_, fs::perms{0755});
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TempDir::write(std::string_view name, std::string_view text) const {
  const fs::path file = *this / name;
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << text;
  if (text.starts_with("#!")) fs::permissions(file, fs::perms{0755});
  return file;
}

std::string contents_of(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

std::string in_source(std::string_view name) { return fs::path(JOULEPOD_SOURCE_DIR) / name; }
std::string in_build(std::string_view name) { return fs::path(JOULEPOD_BUILD_DIR) / name; }
std::string in_data(std::string_view name) { return in_source("../shared/data/").append(name); }

}  // namespace joulepod::test
