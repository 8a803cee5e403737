#pragma once

#include <sys/eventfd.h>

#include <functional>
#include <future>
#include <thread>

#include "base/os/descriptor.hpp"

namespace joulepod {

/// An eventfd with which any thread can wake another from poll().
class Wakeup {
 public:
  [[nodiscard]] int fd() const { return fd_.get(); }
  void raise() const { ::eventfd_write(fd(), 1); }
  void clear() const {
    eventfd_t count = 0;
    ::eventfd_read(fd(), &count);
  }

 private:
  Descriptor fd_{::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
};

/// One slow call at a time, on a thread of its own. Destroying it waits for the call.
template <class T>
class Background {
 public:
  /// `done` is raised when a result is ready, and must outlive this.
  explicit Background(const Wakeup& done) : done_(done) {}

  void start(std::function<T()> work) {
    std::packaged_task<T()> task(std::move(work));
    result_ = task.get_future();
    thread_ = std::jthread([this, task = std::move(task)]() mutable {
      task();
      done_.raise();
    });
  }
  /// True from `start` until `take`.
  [[nodiscard]] bool started() const { return result_.valid(); }
  [[nodiscard]] bool ready() const {
    return started() && result_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }
  T take() { return result_.get(); }

 private:
  const Wakeup& done_;
  std::future<T> result_;
  std::jthread thread_;
};

}  // namespace joulepod
