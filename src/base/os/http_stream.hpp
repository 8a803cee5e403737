#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <span>
#include <string>

namespace joulepod {

/// A small buffer between the thread that produces a response body and the one that sends it. The
/// producer blocks while it is full, and so goes at the client's pace.
class HttpStream {
 public:
  enum class State { open, whole, broken };

  /// Waits for room. False once the client has gone.
  bool write(std::string_view bytes);
  /// After `broken` the client is cut off, so that it cannot mistake a partial body for a complete
  /// one.
  void end(State state);

  struct Taken {
    std::size_t bytes = 0;
    State state = State::open;
  };
  /// With nothing to take from an open stream, it calls `suspend`, and `resume` once there is more.
  Taken take(std::span<char> buffer, const std::function<void()>& suspend,
             std::function<void()> resume);

 private:
  void wake_sender();

  std::mutex mutex_;
  std::condition_variable has_room_;
  std::string waiting_;
  State state_ = State::open;
  std::function<void()> resume_;
};

}  // namespace joulepod
