#pragma once

#include <sys/inotify.h>

#include <array>
#include <set>
#include <string>

#include "base/os/descriptor.hpp"

namespace joulepod {

/// Files and folders that inotify watches.
class FileWatch {
 public:
  [[nodiscard]] int fd() const { return fd_.get(); }
  /// A path that is missing is ignored.
  void add(const std::string& path, std::uint32_t events) const {
    ::inotify_add_watch(fd(), path.c_str(), events);
  }

  /// Drains the queued events, and returns the names of the files that changed. An event on a
  /// watched path itself has an empty name.
  std::set<std::string> take_names() {
    std::set<std::string> names;
    alignas(inotify_event) std::array<char, 4096> block{};
    while (true) {
      const ssize_t size = ::read(fd(), block.data(), block.size());
      if (size <= 0) break;
      for (ssize_t at = 0; at < size;) {
        const auto* event = reinterpret_cast<const inotify_event*>(block.data() + at);
        names.insert(event->len == 0 ? "" : event->name);
        at += static_cast<ssize_t>(sizeof(inotify_event) + event->len);
      }
    }
    return names;
  }

 private:
  Descriptor fd_{::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
};

}  // namespace joulepod
