#include "apps/server/state_folder.hpp"

#include <filesystem>

#include "base/os/folder.hpp"

namespace joulepod {

Result<void> make_private_folder(const std::string& path) {
  const bool is_new = !std::filesystem::exists(path);
  const Folder folder = TRY(Folder::open(path, Folder::Missing::create));
  if (is_new) ::fchmod(folder.fd(), 0700);
  return {};
}

Result<Descriptor> lock_state_folder(const std::string& folder) {
  return TRY(Folder::open(folder, Folder::Missing::fail)).lock("server.lock", units::s);
}

}  // namespace joulepod
