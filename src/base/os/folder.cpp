#include "base/os/folder.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <filesystem>

#include <climits>
#include "base/core/paths.hpp"
#include "base/core/text.hpp"
#include "base/os/clock.hpp"
#include "base/os/secrets.hpp"

namespace joulepod {
namespace {

constexpr int no_links = O_NOFOLLOW | O_CLOEXEC;

bool trusted_owner(const struct stat& status) {
  return status.st_uid == 0 || status.st_uid == ::geteuid();
}

/// Whatever the umask, users must be able to reach their jobs' files.
void make_folder(int parent, const std::string& name) {
  if (::mkdirat(parent, name.c_str(), 0755) != 0) return;
  const Descriptor made(::openat(parent, name.c_str(), O_RDONLY | O_DIRECTORY | no_links));
  ::fchmod(made.get(), 0755);
}

Result<Descriptor> walk(int from, const std::string& path, Folder::Missing missing, int links) {
  if (links > 16) return failure("too many links");
  Descriptor here(::openat(from, path.starts_with('/') ? "/" : ".", O_PATH | O_CLOEXEC));
  for (const std::string_view part : split(path, '/')) {
    const std::string name(part);
    if (name.empty()) continue;
    Descriptor next(::openat(here.get(), name.c_str(), O_PATH | no_links));
    if (!next && errno == ENOENT && missing == Folder::Missing::create) {
      make_folder(here.get(), name);
      const int mkdir_error = errno;
      next = Descriptor(::openat(here.get(), name.c_str(), O_PATH | no_links));
      errno = mkdir_error;
    }
    struct stat status {};
    if (!next || ::fstat(next.get(), &status) != 0) return system_failure("open it");
    if (S_ISLNK(status.st_mode)) {
      if (!trusted_owner(status)) {
        return failure("{} is a link that another user made; remove it", quote(name));
      }
      std::string target(PATH_MAX, '\0');
      target.resize(std::max<ssize_t>(0, ::readlinkat(next.get(), "", target.data(), PATH_MAX)));
      next = TRY(walk(here.get(), target, missing, links + 1));
    }
    here = std::move(next);
  }
  return here;
}

}  // namespace

Result<Folder> Folder::open(const std::string& path, Missing missing) {
  const Descriptor place = TRY(located(printable(path), walk(AT_FDCWD, path, missing, 0)));
  Descriptor fd(::openat(place.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!fd) return system_failure("open " + printable(path));
  return Folder(path, std::move(fd));
}

Result<Folder> Folder::subfolder(const std::string& name) const {
  make_folder(fd(), name);
  Descriptor inner(::openat(fd(), name.c_str(), O_RDONLY | O_DIRECTORY | no_links));
  struct stat status {};
  if (!inner || ::fstat(inner.get(), &status) != 0) return system_failure("open " + path_of(name));
  if (!trusted_owner(status)) return failure("{} is another user's; remove it", path_of(name));
  return Folder(path_of(name), std::move(inner));
}

std::optional<struct stat> Folder::status_of(const std::string& name) const {
  struct stat status {};
  if (::fstatat(fd(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return std::nullopt;
  return status;
}

Result<std::optional<std::string>> Folder::read(const std::string& name, std::size_t most,
                                                uid_t also_owner) const {
  const Descriptor file(::openat(fd(), name.c_str(), O_RDONLY | O_NONBLOCK | no_links));
  if (!file && errno == ENOENT) return std::nullopt;
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) return system_failure("open " + path_of(name));
  if (!S_ISREG(status.st_mode) || !(trusted_owner(status) || status.st_uid == also_owner)) {
    return failure("{} is not a plain file that its rightful owner wrote; remove it",
                   path_of(name));
  }
  return TRY(located(path_of(name), read_all(file.get(), most)));
}

Result<void> Folder::replace(const std::string& name, std::string_view text,
                             const Writing& how) const {
  const std::string draft = '.' + name + ".new";
  ::unlinkat(fd(), draft.c_str(), 0);
  const Descriptor file(
      ::openat(fd(), draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | no_links, how.mode));
  if (file && ::fchmod(file.get(), how.mode) == 0 && write_all(file.get(), text) &&
      (!how.owner || ::fchown(file.get(), *how.owner, -1) == 0) &&
      (!how.durable || ::fdatasync(file.get()) == 0) &&
      ::renameat(fd(), draft.c_str(), fd(), name.c_str()) == 0 &&
      (!how.durable || ::fsync(fd()) == 0)) {
    return {};
  }
  Failure failed = system_failure("write " + printable(path_of(name)));
  ::unlinkat(fd(), draft.c_str(), 0);
  return failed;
}

Result<void> Folder::append(const std::string& name, std::string_view text, off_t most) const {
  if (const auto old = status_of(name);
      old && (old->st_size > most || old->st_nlink > 1 || !trusted_owner(*old))) {
    ::renameat(fd(), name.c_str(), fd(), (name + ".1").c_str());
  }
  const Descriptor file(
      ::openat(fd(), name.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | no_links, 0640));
  if (!file) return system_failure("open " + path_of(name));
  return write_all(file.get(), text);
}

Result<Descriptor> Folder::lock(const std::string& name, Duration timeout) const {
  Descriptor file(::openat(fd(), name.c_str(), O_RDWR | O_CREAT | no_links, 0600));
  if (!file) return system_failure("open " + path_of(name));
  const Duration end = uptime() + timeout;
  while (::flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return system_failure("lock " + path_of(name));
    if (uptime() >= end) return failure("another joulepod process holds {}", path_of(name));
    pause_for(0.002 * units::s);
  }
  return file;
}

void Folder::remove(const std::string& name) const {
  const Descriptor inner(::openat(fd(), name.c_str(), O_RDONLY | O_DIRECTORY | no_links));
  if (inner) {
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(
             fmt::format("/proc/self/fd/{}", inner.get()), ignored)) {
      ::unlinkat(inner.get(), entry.path().filename().c_str(), 0);
    }
  }
  ::unlinkat(fd(), name.c_str(), inner ? AT_REMOVEDIR : 0);
}

std::string runtime_folder_for(const std::string& path) {
  std::error_code ignored;
  const std::filesystem::path whole = std::filesystem::absolute(path, ignored);
  const std::filesystem::path real = std::filesystem::weakly_canonical(whole, ignored);
  // With a slash at its end, a path is spelt the same whether or not the folder exists.
  const std::string spelt = (real.empty() ? whole : real) / "";
  return fmt::format("{}/{}", paths::runtime, digest(spelt).substr(0, 16));
}

bool can_write_folder(const std::string& path) {
  if (::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0) return true;
  return errno == ENOENT && can_write_folder(std::filesystem::absolute(path).parent_path());
}

}  // namespace joulepod
