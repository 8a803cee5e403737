#pragma once

#include <sys/signalfd.h>

#include <csignal>
#include <initializer_list>
#include <optional>

#include "base/os/descriptor.hpp"

namespace joulepod {

/// Blocks the signals, so that they are read from a signalfd. Construct it before any thread
/// starts.
class Signals {
 public:
  Signals(std::initializer_list<int> numbers) {
    sigset_t blocked;
    sigemptyset(&blocked);
    for (const int number : numbers) sigaddset(&blocked, number);
    ::pthread_sigmask(SIG_BLOCK, &blocked, &before_);
    fd_ = Descriptor(::signalfd(-1, &blocked, SFD_CLOEXEC));
  }

  [[nodiscard]] int fd() const { return fd_.get(); }
  /// Waits for the next.
  [[nodiscard]] signalfd_siginfo next() const {
    signalfd_siginfo received{};
    while (::read(fd(), &received, sizeof received) < 0 && errno == EINTR) {
    }
    return received;
  }
  /// Restores the earlier signal mask. A child calls this before exec().
  void release() const { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
  Descriptor fd_;
};

}  // namespace joulepod
