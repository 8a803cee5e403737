#include "base/formats/file_warnings.hpp"

#include <mutex>
#include <set>
#include <utility>

namespace joulepod {
namespace {

/// Files that users upload must not fill a server's memory.
constexpr std::size_t most_remembered_warnings = 1000;

struct FileWarnings {
  std::mutex mutex;
  std::function<void(const std::string&)> handler;
  std::set<std::string> given;
};

FileWarnings& file_warnings() {
  static FileWarnings warnings;
  return warnings;
}

}  // namespace

void set_file_warning_handler(std::function<void(const std::string&)> handler) {
  FileWarnings& warnings = file_warnings();
  const std::scoped_lock lock(warnings.mutex);
  warnings.handler = std::move(handler);
  warnings.given.clear();
}

void warn_about_file(const std::string& message) {
  FileWarnings& warnings = file_warnings();
  const std::scoped_lock lock(warnings.mutex);
  if (warnings.given.size() == most_remembered_warnings) warnings.given.clear();
  const bool is_new = warnings.given.insert(message).second;
  if (is_new && warnings.handler) warnings.handler(message);
}

}  // namespace joulepod
