#pragma once

#include <unistd.h>

#include <string>
#include <utility>

#include "base/core/quantity.hpp"
#include "base/core/result.hpp"

namespace joulepod {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it loses track in TRY.
    if (fd_ >= 0) ::close(fd_);
  }

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

/// "cannot `action`: " and what errno says.
Failure system_failure(std::string_view action);
Result<void> write_all(int fd, std::string_view text);
/// Reads to the end. Fails past `most` bytes, or if the end has not come within `timeout`.
Result<std::string> read_all(int fd, std::size_t most, Duration timeout = 10 * units::s);
/// A small file of /proc or /sys, trimmed. Empty if it cannot be read.
std::string read_kernel_file(const std::string& path);
/// For poll(): rounded up, and never negative.
int poll_milliseconds(Duration span);

}  // namespace joulepod
