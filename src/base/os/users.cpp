#include "base/os/users.hpp"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/os/process.hpp"

namespace joulepod {
namespace {

template <class Find, class Key>
std::optional<User> look_up_user(Find find, Key key) {
  std::vector<char> buffer(1 << 14);
  passwd entry{};
  passwd* found = nullptr;
  find(key, &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr) return std::nullopt;
  return User{entry.pw_uid, entry.pw_gid, entry.pw_name, entry.pw_dir};
}

bool is_in_group(const User& user, const std::string& name) {
  std::vector<char> buffer(1 << 20);
  group entry{};
  group* found = nullptr;
  ::getgrnam_r(name.c_str(), &entry, buffer.data(), buffer.size(), &found);
  std::vector<gid_t> groups(4096);
  int count = static_cast<int>(groups.size());
  if (found == nullptr || ::getgrouplist(user.name.c_str(), user.gid, groups.data(), &count) < 0) {
    return false;
  }
  return std::count(groups.begin(), groups.begin() + count, entry.gr_gid) > 0;
}

std::optional<unsigned> id_in_environment(const char* name) {
  const std::string text = environment(name).value_or("");
  unsigned id = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), id).ec != std::errc()) return {};
  return id;
}

}  // namespace

User user_with(uid_t uid) {
  constexpr gid_t nogroup = 65534;
  return look_up_user(::getpwuid_r, uid).value_or(User{uid, nogroup, std::to_string(uid), "/"});
}

std::optional<User> user_named(const std::string& name) {
  return look_up_user(::getpwnam_r, name.c_str());
}

User asking_user() {
  const auto caller = ::geteuid() == 0 ? id_in_environment("SUDO_UID") : std::nullopt;
  if (!caller) return user_with(::geteuid());
  User user = user_with(*caller);
  user.gid = id_in_environment("SUDO_GID").value_or(user.gid);
  return user;
}

bool is_listed(const std::vector<std::string>& entries, uid_t uid, const std::string& name) {
  return std::ranges::any_of(entries, [&](const std::string& entry) {
    if (entry.starts_with('@')) return is_in_group(user_with(uid), entry.substr(1));
    return entry == "*" || entry == name || entry == std::to_string(uid);
  });
}

std::string short_host_name() {
  std::array<char, 256> buffer{};
  ::gethostname(buffer.data(), buffer.size() - 1);
  const std::string name(buffer.data());
  return name.substr(0, name.find('.'));
}

}  // namespace joulepod
