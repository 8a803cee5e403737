#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "base/core/quantity.hpp"

namespace joulepod {

/// A thread pool. Tasks that have not started are dropped when it is destroyed.
///
/// The tasks of one owner run one at a time, and after each the owner goes to the back of the line.
/// So nobody can keep the threads from others.
class Workers {
 public:
  /// `most_waiting` is for each owner.
  Workers(int threads, std::size_t most_waiting) : most_waiting_(most_waiting) {
    for (int i = 0; i < threads; ++i)
      threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
  ~Workers() {
    for (std::jthread& thread : threads_) thread.request_stop();
  }

  /// False if too many are waiting. Tasks with no owner may run side by side.
  [[nodiscard]] bool submit(std::function<void()> run, const std::string& owner = "") {
    const std::lock_guard lock(mutex_);
    if (tasks_.size() >= most_waiting_ &&
        std::cmp_greater_equal(std::ranges::count(tasks_, owner, &Task::owner), most_waiting_))
      return false;
    tasks_.push_back({std::move(run), owner});
    changed_.notify_one();
    return true;
  }

 private:
  struct Task {
    std::function<void()> run;
    std::string owner;
  };

  void work(const std::stop_token& stop) {
    const auto next = [&] {
      return std::ranges::find_if(
          tasks_, [&](const Task& task) { return !running_owners_.contains(task.owner); });
    };
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return next() != tasks_.end(); }) &&
           !stop.stop_requested()) {
      const auto place = next();
      const Task task = std::move(*place);
      tasks_.erase(place);
      if (!task.owner.empty()) running_owners_.insert(task.owner);
      lock.unlock();
      task.run();
      lock.lock();
      if (task.owner.empty()) continue;
      running_owners_.erase(task.owner);
      std::stable_partition(tasks_.begin(), tasks_.end(),
                            [&](const Task& other) { return other.owner != task.owner; });
      changed_.notify_one();
    }
  }

  std::size_t most_waiting_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Task> tasks_;
  /// The owners that have a task running.
  std::set<std::string> running_owners_;
  std::vector<std::jthread> threads_;
};

/// Sleeps. Returns false if the thread was asked to stop meanwhile.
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
