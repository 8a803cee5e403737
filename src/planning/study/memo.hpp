#pragma once

#include <cstdint>
#include <mutex>
#include <unordered_map>

namespace joulepod::study {

/// Remembers results, and forgets them all when it is full, so that memory stays flat.
template <class T>
class Memo {
 public:
  explicit Memo(std::size_t capacity) : capacity_(capacity) {}

  [[nodiscard]] T* find(std::uint64_t key) {
    const auto found = results_.find(key);
    return found == results_.end() ? nullptr : &found->second;
  }

  /// The result lasts until the next call.
  template <class Make>
  T& get(std::uint64_t key, const Make& make) {
    if (T* known = find(key)) return *known;
    if (results_.size() == capacity_) results_.clear();
    return results_.emplace(key, make()).first->second;
  }

 private:
  std::size_t capacity_;
  std::unordered_map<std::uint64_t, T> results_;
};

/// For several threads. Two may work out the same result at once, but none waits for another's.
template <class T>
class SharedMemo {
 public:
  explicit SharedMemo(std::size_t capacity) : memo_(capacity) {}

  template <class Make>
  T get(std::uint64_t key, const Make& make) {
    std::unique_lock lock(mutex_);
    if (const T* known = memo_.find(key)) return *known;
    lock.unlock();
    T result = make();
    lock.lock();
    return memo_.get(key, [&] { return std::move(result); });
  }

 private:
  std::mutex mutex_;
  Memo<T> memo_;
};

}  // namespace joulepod::study
