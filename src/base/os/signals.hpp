#pragma once

#include <sys/signalfd.h>

#include <csignal>
#include <initializer_list>
#include <optional>

#include "base/os/descriptor.hpp"

namespace joulepod {

/// Holds signals back from here on, to be read in turn. Make it before any thread.
class Signals {
 public:
  Signals(std::initializer_list<int> numbers) {
    sigset_t held;
    sigemptyset(&held);
    for (const int number : numbers) sigaddset(&held, number);
    ::pthread_sigmask(SIG_BLOCK, &held, &before_);
    fd_ = Descriptor(::signalfd(-1, &held, SFD_CLOEXEC));
  }

  [[nodiscard]] int fd() const { return fd_.get(); }
  /// Waits for the next.
  [[nodiscard]] signalfd_siginfo next() const {
    signalfd_siginfo received{};
    while (::read(fd(), &received, sizeof received) < 0 && errno == EINTR) {
    }
    return received;
  }
  /// For a child, before it calls exec().
  void release() const { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
  Descriptor fd_;
};

}  // namespace joulepod
