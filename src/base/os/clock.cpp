#include "base/os/clock.hpp"

#include <chrono>
#include <cmath>
#include <ctime>
#include <thread>

#include "base/os/descriptor.hpp"

namespace joulepod {
namespace {

Duration read_clock(clockid_t clock) {
  timespec now{};
  ::clock_gettime(clock, &now);
  const double milliseconds =
      static_cast<double>(now.tv_sec) * 1000 + std::floor(static_cast<double>(now.tv_nsec) / 1e6);
  return milliseconds / 1000 * units::s;
}

}  // namespace

Instant wall_clock() { return {read_clock(CLOCK_REALTIME)}; }
Duration uptime() { return read_clock(CLOCK_BOOTTIME); }

Duration stopwatch() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
             .count() *
         units::s;
}

Duration thread_cpu_time() {
  timespec used{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return (static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9) * units::s;
}

Moment this_moment() {
  static const std::string boot_id = read_kernel_file("/proc/sys/kernel/random/boot_id");
  return {wall_clock(), uptime(), boot_id};
}

void pause_for(Duration span) {
  std::this_thread::sleep_for(std::chrono::duration<double>(span / units::s));
}

}  // namespace joulepod
