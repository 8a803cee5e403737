#include "base/formats/folder_files.hpp"

#include <filesystem>

#include "base/core/text.hpp"

namespace joulepod {

Result<std::vector<std::string>> write_into_folder(const std::string& folder,
                                                   const std::vector<TextFile>& files) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) {
    return bad_input("{}: cannot make the folder: {}; name another", printable(folder),
                     error.message());
  }
  std::vector<std::string> paths;
  paths.reserve(files.size());
  for (const TextFile& file : files) {
    paths.push_back(std::filesystem::path(folder) / file.name);
    TRY(write_text_file(paths.back(), file.text));
  }
  return paths;
}

}  // namespace joulepod
