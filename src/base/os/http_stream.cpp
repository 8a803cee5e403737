#include "base/os/http_stream.hpp"

#include <utility>

namespace joulepod {
namespace {

constexpr std::size_t most_waiting_bytes = 256 << 10;

}  // namespace

void HttpStream::wake_sender() {
  if (!resume_) return;
  const std::function<void()> resume = std::exchange(resume_, nullptr);
  resume();
}

bool HttpStream::write(std::string_view bytes) {
  std::unique_lock lock(mutex_);
  has_room_.wait(lock,
                 [&] { return state_ != State::open || waiting_.size() < most_waiting_bytes; });
  if (state_ != State::open) return false;
  waiting_ += bytes;
  wake_sender();
  return true;
}

void HttpStream::end(State state) {
  const std::lock_guard lock(mutex_);
  if (state_ == State::open) state_ = state;
  has_room_.notify_all();
  wake_sender();
}

HttpStream::Taken HttpStream::take(std::span<char> buffer, const std::function<void()>& suspend,
                                   std::function<void()> resume) {
  const std::lock_guard lock(mutex_);
  const std::size_t bytes = waiting_.copy(buffer.data(), buffer.size());
  waiting_.erase(0, bytes);
  has_room_.notify_all();
  if (bytes == 0 && state_ == State::open) {
    suspend();
    resume_ = std::move(resume);
  }
  return {.bytes = bytes, .state = state_};
}

}  // namespace joulepod
