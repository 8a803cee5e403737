#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "core/quantity.hpp"

namespace joulepod {

/// Threads that take tasks in turn. Tasks that have not begun are dropped with the object.
class Workers {
 public:
  Workers(int threads, std::size_t most_waiting) : most_waiting_(most_waiting) {
    for (int i = 0; i < threads; ++i)
      threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }

  /// False if too many are waiting.
  [[nodiscard]] bool submit(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    if (tasks_.size() >= most_waiting_) return false;
    tasks_.push_back(std::move(task));
    changed_.notify_one();
    return true;
  }

 private:
  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return !tasks_.empty(); }) && !stop.stop_requested()) {
      const std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      lock.lock();
    }
  }

  std::size_t most_waiting_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::jthread> threads_;
};

/// False if the thread was asked to stop meanwhile.
inline bool rest_for(const std::stop_token& stop, Duration span) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, std::chrono::duration<double>(span / units::s),
                                         [] { return false; });
  return !stop.stop_requested();
}

/// A thread that calls `work` again and again, with a rest before each call, until it is destroyed.
inline std::jthread every(Duration rest, std::function<void()> work) {
  return std::jthread([rest, work = std::move(work)](const std::stop_token& stop) {
    while (rest_for(stop, rest)) work();
  });
}

}  // namespace joulepod
