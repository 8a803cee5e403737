#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/core/named.hpp"
#include "base/core/quantity.hpp"
#include "base/core/result.hpp"
#include "model/hardware/gpu_abilities.hpp"
#include "operation/activity/counters.hpp"

namespace joulepod {

struct GpuIdentity {
  /// NVML's order, which can change at a reboot.
  int index = 0;
  /// The N of /dev/nvidiaN.
  std::optional<int> minor;
  std::string uuid;
  std::string name;
};

/// What is set now. The driver cannot say whether the clock is locked.
struct Controls {
  std::optional<Power> limit;
  /// Lower than `limit` where the BMC caps the board.
  std::optional<Power> enforced_limit;
  std::optional<NativeIds> profiles;
  std::optional<NativeIds> enforced_profiles;
  std::optional<Frequency> clock;
};

struct ClockRange {
  /// Zero lets the clock fall as far as it can.
  Frequency low;
  Frequency high;

  bool operator==(const ClockRange&) const = default;
};

/// Why the driver holds a GPU's clock back.
enum class ThrottleReason { power_cap, thermal, hardware_slowdown, power_brake };

inline constexpr std::array<Named<ThrottleReason>, 4> throttle_reason_names{
    {{"power cap", ThrottleReason::power_cap},
     {"thermal", ThrottleReason::thermal},
     {"hardware slowdown", ThrottleReason::hardware_slowdown},
     {"power brake", ThrottleReason::power_brake}}};
constexpr const auto& names_of(ThrottleReason /*value*/) { return throttle_reason_names; }

struct GpuReading {
  /// Since the driver was loaded.
  std::optional<std::int64_t> energy_mj;
  std::optional<Power> power;
  /// Total time held back by the power limit or by heat.
  std::optional<Duration> throttled;
  std::vector<ThrottleReason> throttle_reasons;
};

struct MigSlice {
  std::string uuid;
  /// Its multiprocessors against those of all the board's slices.
  double share = 0;
  /// The id of its GPU instance.
  std::optional<unsigned> instance;
};

/// GPM's counters are means between two calls, so each of its readers has a window of its own.
enum class GpmWindow { activity, governor };

/// One board. Real and simulated GPUs both sit behind this.
class Gpu {
 public:
  virtual ~Gpu() = default;

  [[nodiscard]] virtual const GpuIdentity& identity() const = 0;
  virtual const Abilities& abilities() = 0;
  virtual std::vector<MigSlice> slices() = 0;
  virtual Result<Controls> controls() = 0;
  virtual GpuReading read() = 0;
  /// With a window, it also has GPM's counters since the last call with that window, if any.
  virtual GpuCounters counters(std::optional<GpmWindow> window) = 0;

  virtual Result<void> set_power_limit(Power limit) = 0;
  /// Replaces the profiles that are requested.
  virtual Result<void> set_profiles(const NativeIds& ids) = 0;
  /// Empty lifts the lock.
  virtual Result<void> set_clock_lock(std::optional<ClockRange> range) = 0;
};

struct GpuSet {
  std::vector<std::unique_ptr<Gpu>> gpus;
  /// One message for each GPU that the driver counts but has lost. A hidden one is not among them.
  std::vector<std::string> unreachable;
  /// A cgroup hides some of the node's boards from this process, so one that is missing from `gpus`
  /// may be in good order. The indices of the others may then differ from the node's own.
  bool partial = false;
  std::string driver;
  /// True for the simulated GPU, also behind the fake NVML library.
  bool simulated = false;
};

}  // namespace joulepod
