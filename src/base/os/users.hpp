#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace joulepod {

struct User {
  uid_t uid = 0;
  gid_t gid = 0;
  /// The number, for a user that the system does not know.
  std::string name;
  std::string home;
};

User user_with(uid_t uid);
std::optional<User> user_named(const std::string& name);
/// Under sudo, the user who called sudo.
User asking_user();
/// Each entry is a name, a uid, "@group", or "*" for everyone.
bool is_listed(const std::vector<std::string>& entries, uid_t uid, const std::string& name);
/// Up to the first dot.
std::string short_host_name();

}  // namespace joulepod
