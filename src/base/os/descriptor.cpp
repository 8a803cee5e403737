#include "base/os/descriptor.hpp"

#include <fcntl.h>
#include <poll.h>

#include <array>
#include <cmath>
#include <cstring>

#include "base/core/text.hpp"
#include "base/os/clock.hpp"

namespace joulepod {

Failure system_failure(std::string_view action) {
  return failure("cannot {}: {}", action, std::strerror(errno));
}

Result<void> write_all(int fd, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(fd, text.data(), text.size());
    if (written < 0 && errno != EINTR) return system_failure("write");
    if (written > 0) text.remove_prefix(written);
  }
  return {};
}

Result<std::string> read_all(int fd, std::size_t most, Duration timeout) {
  const Duration end = uptime() + timeout;
  std::string text;
  std::array<char, 16384> block{};
  while (text.size() <= most) {
    pollfd readable{fd, POLLIN, 0};
    const int ready = ::poll(&readable, 1, poll_milliseconds(end - uptime()));
    if (ready == 0) return failure("no answer within {:g} s", timeout / units::s);
    if (ready < 0 && errno == EINTR) continue;
    const ssize_t count = ::read(fd, block.data(), block.size());
    if (count == 0) return text;
    if (count < 0 && errno != EINTR && errno != EAGAIN) return system_failure("read");
    if (count > 0) text.append(block.data(), count);
  }
  return bad_input("longer than the limit of {} bytes", most);
}

std::string read_kernel_file(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 4096> block{};
  const ssize_t count = file ? ::read(file.get(), block.data(), block.size()) : 0;
  return std::string(trim({block.data(), count > 0 ? static_cast<std::size_t>(count) : 0}));
}

int poll_milliseconds(Duration span) {
  return static_cast<int>(std::clamp(std::ceil(span / units::s * 1000), 0.0, 1e9));
}

}  // namespace joulepod
