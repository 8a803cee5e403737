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
  /// A path that is missing is passed over.
  void add(const std::string& path, std::uint32_t events) const {
    ::inotify_add_watch(fd(), path.c_str(), events);
  }

  /// What has changed since the last call. A watched path's own change has an empty name.
  std::set<std::string> take_names() {
    std::set<std::string> names;
    alignas(inotify_event) std::array<char, 4096> block{};
    for (ssize_t size = 0; (size = ::read(fd(), block.data(), block.size())) > 0;) {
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
