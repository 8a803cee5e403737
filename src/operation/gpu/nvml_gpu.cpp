#include "operation/gpu/nvml_gpu.hpp"

#include <cmath>
#include <filesystem>
#include <map>

#include "base/formats/human.hpp"
#include "base/formats/text_file.hpp"
#include "operation/gpu/nvml_activity.hpp"
#include "operation/gpu/nvml_library.hpp"

namespace joulepod {
namespace {

using nvml::check;
using nvml::query;

Power from_milliwatts(unsigned milliwatts) { return milliwatts / 1000.0 * units::W; }
Frequency from_megahertz(unsigned megahertz) { return megahertz * units::MHz; }
unsigned to_whole(double number) { return static_cast<unsigned>(std::lround(number)); }

bool is_absent(nvml::Return code) {
  return code == nvml::not_supported || code == nvml::function_not_found ||
         code == nvml::deprecated;
}

std::optional<Duration> time_in(const nvml::FieldValue& field) {
  if (field.result != nvml::success || field.type != nvml::unsigned_long_long_value)
    return std::nullopt;
  return static_cast<double>(field.value) * 1e-9 * units::s;
}

template <class Getter, class... Arguments>
Result<std::string> query_text(const Getter& getter, Arguments... arguments) {
  std::array<char, nvml::text_size + 1> text{};
  TRY(check(getter(arguments..., text.data(), nvml::text_size), "identify it"));
  return printable(text.data());
}

class NvmlGpu final : public Gpu {
 public:
  NvmlGpu(std::shared_ptr<const nvml::Library> library, nvml::Device device, GpuIdentity identity)
      : nvml_(std::move(library)), device_(device), identity_(std::move(identity)) {}

  [[nodiscard]] const GpuIdentity& identity() const override { return identity_; }

  const Abilities& abilities() override {
    if (abilities_) return *abilities_;
    Abilities& able = abilities_.emplace();
    unsigned lowest = 0;
    unsigned highest = 0;
    if (nvml_->nvmlDeviceSetPowerManagementLimit &&
        nvml_->nvmlDeviceGetPowerManagementLimitConstraints(device_, &lowest, &highest) ==
            nvml::success &&
        lowest <= highest && highest > 0) {
      const auto factory =
          query<unsigned>(nvml_->nvmlDeviceGetPowerManagementDefaultLimit, device_);
      able.power = {.lowest = from_milliwatts(lowest),
                    .highest = from_milliwatts(highest),
                    .factory = from_milliwatts(factory.value_or(highest))};
    }
    const auto top =
        query<unsigned>(nvml_->nvmlDeviceGetMaxClockInfo, device_, nvml::graphics_clock);
    if (top && *top > 0) able.top_clock = from_megahertz(*top);
    // NVML cannot say whether a clock lock would work. Only Volta and later support one.
    able.locks_clocks =
        nvml_->nvmlDeviceSetGpuLockedClocks && nvml_->nvmlDeviceResetGpuLockedClocks &&
        query<unsigned>(nvml_->nvmlDeviceGetArchitecture, device_).value_or(nvml::volta) >=
            nvml::volta;
    able.native = offered_profiles();
    if (const auto mode = query<int>(nvml_->nvmlDeviceGetPersistenceMode, device_)) {
      able.persistent = *mode != 0;
    }
    return able;
  }

  std::vector<MigSlice> slices() override {
    std::vector<MigSlice> found;
    double total = 0;
    const unsigned most =
        query<unsigned>(nvml_->nvmlDeviceGetMaxMigDeviceCount, device_).value_or(0);
    for (unsigned i = 0; i < most; ++i) {
      const auto slice =
          query<nvml::Device>(nvml_->nvmlDeviceGetMigDeviceHandleByIndex, device_, i);
      if (!slice) continue;
      const auto uuid = query_text(nvml_->nvmlDeviceGetUUID, *slice);
      const auto size = query<nvml::DeviceAttributes>(nvml_->nvmlDeviceGetAttributes_v2, *slice);
      if (!uuid) continue;
      found.push_back({.uuid = *uuid,
                       .share = size ? std::max(1.0, 1.0 * size->multiprocessors) : 1,
                       .instance = query<unsigned>(nvml_->nvmlDeviceGetGpuInstanceId, *slice)});
      total += found.back().share;
    }
    for (MigSlice& slice : found) slice.share /= total;
    return found;
  }

  Result<Controls> controls() override {
    Controls now;
    unsigned limit = 0;
    if (const auto code = nvml_->nvmlDeviceGetPowerManagementLimit(device_, &limit);
        !is_absent(code)) {
      TRY(check(code, "read the power limit"));
      now.limit = from_milliwatts(limit);
    }
    if (const auto enforced = query<unsigned>(nvml_->nvmlDeviceGetEnforcedPowerLimit, device_)) {
      now.enforced_limit = from_milliwatts(*enforced);
    }
    if (!abilities().native.empty()) {
      const nvml::CurrentProfiles current = TRY(current_profiles());
      now.profiles = current.requested.ids();
      now.enforced_profiles = current.enforced.ids();
    }
    if (const auto clock =
            query<unsigned>(nvml_->nvmlDeviceGetClockInfo, device_, nvml::graphics_clock)) {
      now.clock = from_megahertz(*clock);
    }
    return now;
  }

  GpuReading read() override {
    GpuReading reading;
    if (const auto energy =
            query<unsigned long long>(nvml_->nvmlDeviceGetTotalEnergyConsumption, device_)) {
      reading.energy_mj = static_cast<std::int64_t>(*energy & INT64_MAX);
    }
    if (const auto power = query<unsigned>(nvml_->nvmlDeviceGetPowerUsage, device_)) {
      reading.power = from_milliwatts(*power);
    }
    reading.throttled = throttled_time();
    reading.throttle_reasons = throttle_reasons();
    return reading;
  }

  GpuCounters counters(std::optional<GpmWindow> window) override {
    GpuCounters counters = read_basic_counters(*nvml_, device_);
    if (const auto power = query<unsigned>(nvml_->nvmlDeviceGetPowerUsage, device_))
      counters.power = from_milliwatts(*power);
    counters.restraint = restraint_in(clock_event_reasons());
    if (window) gpm_.try_emplace(*window, *nvml_, device_).first->second.add_to(counters);
    return counters;
  }

  Result<void> set_power_limit(Power limit) override {
    return check(
        nvml_->nvmlDeviceSetPowerManagementLimit(device_, to_whole(limit / units::W * 1000)),
        "set the power limit to " + format(limit));
  }

  Result<void> set_profiles(const NativeIds& ids) override {
    // Not every driver is known to take an empty mask as "overwrite with nothing".
    const NativeIds before = TRY(current_profiles()).requested.ids();
    nvml::UpdateProfiles update{ids.empty() ? nvml::clear : nvml::overwrite,
                                nvml::Mask::of(ids.empty() ? before : ids)};
    const auto code = nvml_->nvmlDeviceWorkloadPowerProfileUpdateProfiles_v1(device_, &update);
    if (!is_absent(code)) return check(code, "set the workload profiles");

    // The older pair only removes and adds.
    nvml::RequestedProfiles old{.requested = nvml::Mask::of(before)};
    nvml::RequestedProfiles wanted{.requested = nvml::Mask::of(ids)};
    if (!before.empty()) {
      TRY(check(nvml_->nvmlDeviceWorkloadPowerProfileClearRequestedProfiles(device_, &old),
                "clear the workload profiles"));
    }
    if (ids.empty()) return {};
    return check(nvml_->nvmlDeviceWorkloadPowerProfileSetRequestedProfiles(device_, &wanted),
                 "set the workload profiles");
  }

  Result<void> set_clock_lock(std::optional<ClockRange> range) override {
    if (!range) return check(nvml_->nvmlDeviceResetGpuLockedClocks(device_), "unlock the clock");
    return check(nvml_->nvmlDeviceSetGpuLockedClocks(device_, to_whole(range->low / units::MHz),
                                                     to_whole(range->high / units::MHz)),
                 "lock the clock at " + format(range->high));
  }

 private:
  [[nodiscard]] Result<nvml::CurrentProfiles> current_profiles() const {
    nvml::CurrentProfiles current;
    TRY(check(nvml_->nvmlDeviceWorkloadPowerProfileGetCurrentProfiles(device_, &current),
              "read the workload profiles"));
    return current;
  }

  /// None unless they can also be read back, set and cleared.
  [[nodiscard]] std::vector<NativeProfile> offered_profiles() const {
    const bool writable = nvml_->nvmlDeviceWorkloadPowerProfileUpdateProfiles_v1 ||
                          (nvml_->nvmlDeviceWorkloadPowerProfileSetRequestedProfiles &&
                           nvml_->nvmlDeviceWorkloadPowerProfileClearRequestedProfiles);
    if (!writable || !nvml_->nvmlDeviceWorkloadPowerProfileGetCurrentProfiles) return {};
    const auto info =
        query<nvml::ProfilesInfo>(nvml_->nvmlDeviceWorkloadPowerProfileGetProfilesInfo, device_);
    std::vector<NativeProfile> offered;
    if (!info) return offered;
    for (const int id : info->offered.ids()) {
      const nvml::ProfileInfo& each = info->profiles.at(id);
      offered.push_back({id, static_cast<int>(each.priority), each.conflicts.ids()});
    }
    return offered;
  }

  [[nodiscard]] std::optional<Duration> throttled_time() const {
    std::array<nvml::FieldValue, 3> values{{{.id = nvml::power_capped_ns_field},
                                            {.id = nvml::thermal_slowdown_ns_field},
                                            {.id = nvml::thermal_policy_ns_field}}};
    if (nvml_->nvmlDeviceGetFieldValues(device_, static_cast<int>(values.size()), values.data()) !=
        nvml::success) {
      return std::nullopt;
    }
    const std::optional<Duration> capped = time_in(values[0]);
    const std::optional<Duration> hot =
        time_in(values[1]) ? time_in(values[1]) : time_in(values[2]);
    if (!capped && !hot) return std::nullopt;
    return capped.value_or(Duration{}) + hot.value_or(Duration{});
  }

  [[nodiscard]] unsigned long long clock_event_reasons() const {
    const auto& getter = nvml_->nvmlDeviceGetCurrentClocksEventReasons
                             ? nvml_->nvmlDeviceGetCurrentClocksEventReasons
                             : nvml_->nvmlDeviceGetCurrentClocksThrottleReasons;
    return query<unsigned long long>(getter, device_).value_or(0);
  }

  [[nodiscard]] std::vector<ThrottleReason> throttle_reasons() const {
    const unsigned long long bits = clock_event_reasons();
    std::vector<ThrottleReason> reasons;
    for (const auto& [mask, reason] :
         {std::pair{nvml::power_cap_reason, ThrottleReason::power_cap},
          {nvml::thermal_reasons, ThrottleReason::thermal},
          {nvml::hardware_slowdown_reason, ThrottleReason::hardware_slowdown},
          {nvml::power_brake_reason, ThrottleReason::power_brake}}) {
      if ((bits & mask) != 0) reasons.push_back(reason);
    }
    return reasons;
  }

  std::shared_ptr<const nvml::Library> nvml_;
  nvml::Device device_;
  GpuIdentity identity_;
  std::optional<Abilities> abilities_;
  /// Made on first use, since hooks need none.
  std::map<GpmWindow, GpmSampler> gpm_;
};

Result<std::unique_ptr<Gpu>> open_gpu(const std::shared_ptr<const nvml::Library>& library,
                                      nvml::Device device, unsigned index) {
  GpuIdentity identity{static_cast<int>(index)};
  identity.uuid = TRY(query_text(library->nvmlDeviceGetUUID, device));
  identity.name = query_text(library->nvmlDeviceGetName, device).value_or("unknown GPU");
  if (const auto minor = query<unsigned>(library->nvmlDeviceGetMinorNumber, device)) {
    identity.minor = static_cast<int>(*minor);
  }
  return std::make_unique<NvmlGpu>(library, device, std::move(identity));
}

/// The kernel's driver has a folder for each of the node's boards, which no cgroup hides.
std::ptrdiff_t boards_listed_in(const std::string& folder) {
  std::error_code error;
  std::ptrdiff_t boards = 0;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    ++boards;
  }
  return boards;
}

}  // namespace

Result<GpuSet> open_nvml_gpus(const std::string& library_path) {
  const auto library = TRY(nvml::Library::open(library_path));
  unsigned count = 0;
  TRY(check(library->nvmlDeviceGetCount_v2(&count), "count the GPUs"));
  GpuSet set;
  set.driver = query_text(library->nvmlSystemGetDriverVersion).value_or("unknown");
  set.simulated = contains(set.driver, "simulated");
  // In a cgroup, NVML either leaves the hidden boards out of its count or refuses to open them.
  set.partial = count < boards_listed_in(set.simulated ? path_beside(library_path, simulated_boards)
                                                       : "/proc/driver/nvidia/gpus");
  for (unsigned index = 0; index < count; ++index) {
    nvml::Device device = nullptr;
    const nvml::Return opened = library->nvmlDeviceGetHandleByIndex_v2(index, &device);
    if (opened == nvml::no_permission || opened == nvml::blocked) {
      set.partial = true;
      continue;
    }
    auto gpu = located(fmt::format("GPU {}", index), check(opened, "open it").and_then([&] {
      return open_gpu(library, device, index);
    }));
    if (gpu) {
      set.gpus.push_back(std::move(*gpu));
    } else {
      set.unreachable.push_back(gpu.error().message);
    }
  }
  return set;
}

}  // namespace joulepod
