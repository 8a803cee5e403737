// libnvidia-ml.so.1 over simulated boards. With no state beside it, it is eight H100s.

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "base/core/text.hpp"
#include "base/formats/text_file.hpp"
#include "fake_nvml/fake_machine.hpp"
#include "operation/gpu/nvml_gpu.hpp"

namespace joulepod::fake {

using nvml::Device;
using nvml::Return;
using Lock = MachineFile::Lock;

namespace {

std::string beside_library(const std::string& name) {
  Dl_info self{};
  ::dladdr(reinterpret_cast<void*>(&beside_library), &self);
  return path_beside(self.dli_fname, name);
}

const MachineFile& machine_file() {
  static const MachineFile file(beside_library(state_file));
  return file;
}

/// Whether the variable is set, and does not list the board.
bool is_hidden_by(const char* variable, int gpu) {
  const char* shown = std::getenv(variable);
  return shown != nullptr && std::ranges::count(split(shown, ','), std::to_string(gpu)) == 0;
}

/// The boards behind this process's indices.
std::vector<int> counted_boards() {
  std::vector<int> boards;
  const int count = Lock(machine_file())->count;
  for (int gpu = 0; gpu < count; ++gpu) {
    if (!is_hidden_by(renumbering_variable, gpu)) boards.push_back(gpu);
  }
  return boards;
}

void list_boards_as_the_kernel_does(int count) {
  std::error_code ignored;
  for (int gpu = 0; gpu < count; ++gpu) {
    std::filesystem::create_directories(fmt::format("{}/{}", beside_library(simulated_boards), gpu),
                                        ignored);
  }
}

void take_step() {
  if (const Lock machine(machine_file());
      machine->steps_to_kill == 0 || --machine->steps_to_kill > 0)
    return;
  ::kill(::getpid(), SIGKILL);
}

/// A handle is an address in here: a board's row, and in it the board or one of its slices.
std::array<std::array<char, 8>, 16> handles;

Device handle_of(int gpu, int slice = -1) {
  return reinterpret_cast<Device>(&handles.at(gpu).at(slice + 1));
}
int gpu_of(Device device) {
  return static_cast<int>(reinterpret_cast<char*>(device) - handles[0].data()) / 8;
}
int slice_of(Device device) {
  return static_cast<int>(reinterpret_cast<char*>(device) - handles[0].data()) % 8 - 1;
}

Return injected(const char* function, int gpu) {
  take_step();
  const Fault fault = Lock(machine_file())->fault;
  if (fault.function[0] == 0 || !contains(function, fault.function.data())) return nvml::success;
  if (fault.gpu != Fault::any_gpu && fault.gpu != gpu) return nvml::success;
  if (fault.outcome == Fault::crash) {
    static_cast<void>(std::signal(SIGSEGV, SIG_DFL));  // or a sanitizer would report it
    ::kill(::getpid(), SIGSEGV);
  }
  while (fault.outcome == Fault::hang) ::pause();
  return static_cast<Return>(fault.outcome);
}

template <class Work>
Return reading(const char* function, Device device, const Work& work) {
  if (const Return code = injected(function, gpu_of(device)); code != nvml::success) return code;
  const Lock machine(machine_file());
  Board& board = machine->boards.at(gpu_of(device));
  if (board.lost) return nvml::gpu_is_lost;
  if constexpr (std::is_void_v<decltype(work(board))>) {
    work(board);
    return nvml::success;
  } else {
    return work(board);
  }
}

template <class Work>
Return writing(const char* function, Device device, const Work& work) {
  const Return code = reading(function, device, [&](Board& board) {
    ++board.writes;
    return board.ignores_writes ? nvml::success : work(board);
  });
  take_step();
  return code;
}

Return give_text(const std::string& text, char* out, unsigned size) {
  if (text.size() >= size) return nvml::invalid_argument;
  std::memcpy(out, text.c_str(), text.size() + 1);
  return nvml::success;
}

unsigned milliwatts(Power power) {
  return static_cast<unsigned>(std::lround(power / units::W * 1000));
}
unsigned megahertz(Frequency clock) { return static_cast<unsigned>(clock / units::MHz); }

nvml::Mask offered_mask(const Board& board) {
  NativeIds ids;
  for (const NativeProfile& each : board.offered()) ids.insert(each.id);
  return nvml::Mask::of(ids);
}

template <class Struct>
Return check_profile_call(const Board& board, const Struct& given) {
  if (!board.native) return nvml::not_supported;
  return given.version == nvml::version_1<Struct> ? nvml::success : nvml::version_mismatch;
}

Return change_profiles(Board& board, nvml::Operation operation, const nvml::Mask& mask) {
  if (!board.native) return nvml::not_supported;
  NativeIds ids = operation == nvml::overwrite ? NativeIds{} : board.requested.ids();
  for (const int id : mask.ids()) {
    if (!offered_mask(board).ids().contains(id)) return nvml::invalid_argument;
    if (operation == nvml::clear) ids.erase(id);
    if (operation != nvml::clear) ids.insert(id);
  }
  board.requested = nvml::Mask::of(ids);
  return nvml::success;
}

Return change_by_old_call(const char* function, Device device, nvml::Operation operation,
                          const nvml::RequestedProfiles& given) {
  return writing(function, device, [&](Board& board) {
    const Return code = check_profile_call(board, given);
    return code == nvml::success ? change_profiles(board, operation, given.requested) : code;
  });
}

bool has_mig(const Board& board) { return board.slices.front() > 0; }

unsigned percent(std::optional<double> share) {
  return static_cast<unsigned>(std::lround(share.value() * 100));
}

/// A GPM sample. The metrics of two are those of the later one, and not means.
GpuCounters& counters_in(nvml::GpmSample sample) { return *reinterpret_cast<GpuCounters*>(sample); }

std::optional<double> gpm_metric(const GpuCounters& counters, unsigned id) {
  const Bandwidth both_ways = 2 * units::MiB / units::s;
  switch (id) {
    case nvml::gpm_sm:
      return 100 * counters.sm.value();
    case nvml::gpm_tensor:
      return 100 * counters.tensor.value();
    case nvml::gpm_dram:
      return 100 * counters.dram.value();
    case nvml::gpm_fp32:
      return 100 * counters.floating_point.value();
    case nvml::gpm_fp16:
    case nvml::gpm_fp64:
      return 0;
    case nvml::gpm_pcie_tx:
    case nvml::gpm_pcie_rx:
      return counters.pcie.value() / both_ways;
    case nvml::gpm_nvlink_rx:
    case nvml::gpm_nvlink_tx:
      return counters.nvlink.value() / both_ways;
    default:
      return std::nullopt;
  }
}

int step_around(long result) {
  take_step();
  return static_cast<int>(result);
}

}  // namespace

extern "C" {

// The definitions below must match what the adapter calls.
#define DECLARE(name, ...) Return name(__VA_ARGS__);
using nvml::CurrentProfiles, nvml::DeviceAttributes, nvml::FieldValue, nvml::ProfilesInfo,
    nvml::RequestedProfiles, nvml::UpdateProfiles;
using nvml::GpmMetrics, nvml::GpmSample, nvml::GpmSupport, nvml::Memory, nvml::ProcessInfo,
    nvml::Utilization;
JOULEPOD_NVML_FUNCTIONS(DECLARE)

Return nvmlInit_v2() {
  if (const Return code = injected(__func__, Fault::any_gpu); code != nvml::success) return code;
  const Lock machine(machine_file());
  if (machine->serial == 0) *machine = machine_of("h100", 8);
  if (std::getenv(renumbering_variable) != nullptr) list_boards_as_the_kernel_does(machine->count);
  ++machine->clients;
  return nvml::success;
}

Return nvmlShutdown() {
  --Lock(machine_file())->clients;
  return nvml::success;
}

Return nvmlSystemGetDriverVersion(char* out, unsigned size) {
  return give_text("590.00-simulated", out, size);
}

Return nvmlDeviceGetCount_v2(unsigned* count) {
  *count = counted_boards().size();
  return nvml::success;
}

Return nvmlDeviceGetHandleByIndex_v2(unsigned index, Device* device) {
  const std::vector<int> boards = counted_boards();
  if (index >= boards.size()) return nvml::invalid_argument;
  if (is_hidden_by(refusing_variable, boards[index])) return nvml::no_permission;
  *device = handle_of(boards[index]);
  return reading(__func__, *device, [](Board&) {});
}

Return nvmlDeviceGetUUID(Device device, char* out, unsigned size) {
  const Machine named{Lock(machine_file())->serial};
  const int gpu = gpu_of(device);
  return reading(__func__, device, [&](Board&) {
    return give_text(
        slice_of(device) < 0 ? uuid_of(named, gpu) : uuid_of(named, gpu, slice_of(device)), out,
        size);
  });
}

Return nvmlDeviceGetName(Device device, char* out, unsigned size) {
  return reading(__func__, device,
                 [&](Board& board) { return give_text(board.name.data(), out, size); });
}

Return nvmlDeviceGetMinorNumber(Device device, unsigned* minor) {
  return reading(__func__, device, [&](Board& board) { *minor = board.minor; });
}

Return nvmlDeviceGetArchitecture(Device device, unsigned* architecture) {
  return reading(__func__, device, [&](Board& board) { *architecture = board.architecture; });
}

Return nvmlDeviceGetPersistenceMode(Device device, int* mode) {
  return reading(__func__, device, [&](Board& board) { *mode = board.persistent ? 1 : 0; });
}

Return nvmlDeviceGetPowerManagementLimitConstraints(Device device, unsigned* lowest,
                                                    unsigned* highest) {
  return reading(__func__, device, [&](Board& board) {
    *lowest = milliwatts(board.curve.lowest_limit);
    *highest = milliwatts(board.curve.limit);
  });
}

Return nvmlDeviceGetPowerManagementDefaultLimit(Device device, unsigned* limit) {
  return reading(__func__, device, [&](Board& board) { *limit = milliwatts(board.curve.limit); });
}

Return nvmlDeviceGetPowerManagementLimit(Device device, unsigned* limit) {
  return reading(__func__, device, [&](Board& board) { *limit = milliwatts(board.limit); });
}

Return nvmlDeviceGetEnforcedPowerLimit(Device device, unsigned* limit) {
  return reading(__func__, device,
                 [&](Board& board) { *limit = milliwatts(board.enforced_limit()); });
}

Return nvmlDeviceSetPowerManagementLimit(Device device, unsigned limit) {
  return writing(__func__, device, [&](Board& board) {
    const Power wanted = limit / 1000.0 * units::W;
    if (wanted < board.curve.lowest_limit || wanted > board.curve.limit)
      return nvml::invalid_argument;
    board.limit = wanted;
    return nvml::success;
  });
}

Return nvmlDeviceGetMaxClockInfo(Device device, int /*kind*/, unsigned* clock) {
  return reading(__func__, device,
                 [&](Board& board) { *clock = megahertz(board.curve.top_clock); });
}

Return nvmlDeviceGetClockInfo(Device device, int /*kind*/, unsigned* clock) {
  return reading(__func__, device, [&](Board& board) { *clock = megahertz(board.point().clock); });
}

Return nvmlDeviceSetGpuLockedClocks(Device device, unsigned low, unsigned high) {
  return writing(__func__, device, [&](Board& board) {
    if (board.architecture < nvml::volta) return nvml::not_supported;
    if (low > high) return nvml::invalid_argument;
    board.lock = {low * units::MHz, high * units::MHz};
    return nvml::success;
  });
}

Return nvmlDeviceResetGpuLockedClocks(Device device) {
  return writing(__func__, device, [](Board& board) {
    board.lock.reset();
    return nvml::success;
  });
}

Return nvmlDeviceGetTotalEnergyConsumption(Device device, unsigned long long* energy) {
  return reading(__func__, device, [&](Board& board) {
    *energy = static_cast<unsigned long long>(board.energy_mj);
    return board.has_counter ? nvml::success : nvml::not_supported;
  });
}

Return nvmlDeviceGetPowerUsage(Device device, unsigned* power) {
  return reading(__func__, device, [&](Board& board) { *power = milliwatts(board.point().power); });
}

Return nvmlDeviceGetFieldValues(Device device, int count, FieldValue* values) {
  return reading(__func__, device, [&](Board& board) {
    for (FieldValue& each : std::span(values, count)) {
      const bool heat = each.id == nvml::thermal_policy_ns_field;
      each.result =
          heat || each.id == nvml::power_capped_ns_field ? nvml::success : nvml::not_supported;
      each.type = nvml::unsigned_long_long_value;
      each.value = static_cast<unsigned long long>((heat ? board.overheated : board.throttled) /
                                                   units::s * 1e9);
    }
  });
}

Return nvmlDeviceGetCurrentClocksEventReasons(Device device, unsigned long long* reasons) {
  return reading(__func__, device, [&](Board& board) {
    *reasons = board.capped() ? nvml::power_cap_reason : 0;
    if (board.hot_clock) *reasons |= nvml::thermal_reasons;
    if (board.lock) *reasons |= nvml::clock_setting_reason;
  });
}

Return nvmlDeviceGetCurrentClocksThrottleReasons(Device device, unsigned long long* reasons) {
  return nvmlDeviceGetCurrentClocksEventReasons(device, reasons);
}

Return nvmlDeviceGetUtilizationRates(Device device, Utilization* rates) {
  return reading(__func__, device, [&](Board& board) {
    const GpuCounters counters = board.counters();
    *rates = {.gpu = percent(counters.utilisation), .memory = percent(counters.memory_utilisation)};
    return has_mig(board) ? nvml::not_supported : nvml::success;
  });
}

Return nvmlDeviceGetMemoryInfo_v2(Device device, Memory* memory) {
  return reading(__func__, device, [&](Board& board) {
    memory->used =
        static_cast<unsigned long long>(board.counters().memory_used.value() / units::byte);
    return memory->version == Memory{}.version ? nvml::success : nvml::version_mismatch;
  });
}

Return nvmlDeviceGetComputeRunningProcesses_v3(Device device, unsigned* count,
                                               ProcessInfo* processes) {
  return reading(__func__, device, [&](Board& board) {
    const unsigned room = *count;
    *count = board.counters().processes.value();
    if (*count > room) return nvml::insufficient_size;
    std::fill_n(processes, *count, ProcessInfo{.pid = 1});
    return nvml::success;
  });
}

Return nvmlDeviceGetGraphicsRunningProcesses_v3(Device device, unsigned* count,
                                                ProcessInfo* /*processes*/) {
  return reading(__func__, device, [&](Board&) { *count = 0; });
}

Return nvmlGpmQueryDeviceSupport(Device device, GpmSupport* support) {
  return reading(__func__, device,
                 [&](Board& board) { support->is_supported = board.has_gpm ? 1 : 0; });
}

Return nvmlGpmSampleAlloc(GpmSample* sample) {
  *sample = reinterpret_cast<GpmSample>(new GpuCounters);
  ++Lock(machine_file())->gpm_samples;
  return nvml::success;
}

Return nvmlGpmSampleFree(GpmSample sample) {
  delete &counters_in(sample);
  --Lock(machine_file())->gpm_samples;
  return nvml::success;
}

Return nvmlGpmSampleGet(Device device, GpmSample sample) {
  return reading(__func__, device, [&](Board& board) {
    counters_in(sample) = board.counters();
    return board.has_gpm && !has_mig(board) ? nvml::success : nvml::not_supported;
  });
}

Return nvmlGpmMetricsGet(GpmMetrics* request) {
  if (!counters_in(request->first).sm || !counters_in(request->second).sm)
    return nvml::invalid_argument;
  for (nvml::GpmMetric& metric : std::span(request->metrics).first(request->count)) {
    const std::optional<double> value = gpm_metric(counters_in(request->second), metric.id);
    metric.result = value ? nvml::success : nvml::not_supported;
    metric.value = value.value_or(0);
  }
  return nvml::success;
}

Return nvmlDeviceGetMaxMigDeviceCount(Device device, unsigned* count) {
  return reading(__func__, device, [&](Board& board) { *count = board.slices.size(); });
}

Return nvmlDeviceGetMigDeviceHandleByIndex(Device device, unsigned index, Device* slice) {
  *slice = handle_of(gpu_of(device), static_cast<int>(index));
  return reading(__func__, device, [&](Board& board) {
    return board.slices.at(index) > 0 ? nvml::success : nvml::not_found;
  });
}

Return nvmlDeviceGetGpuInstanceId(Device device, unsigned* id) {
  // As on real boards, it is not the slice's index.
  return reading(__func__, device, [&](Board&) { *id = 7 + slice_of(device); });
}

Return nvmlDeviceGetAttributes_v2(Device device, DeviceAttributes* attributes) {
  return reading(__func__, device, [&](Board& board) {
    attributes->multiprocessors = 16 * board.slices.at(slice_of(device));
  });
}

Return nvmlDeviceWorkloadPowerProfileGetProfilesInfo(Device device, ProfilesInfo* info) {
  return reading(__func__, device, [&](Board& board) {
    info->offered = offered_mask(board);
    for (const NativeProfile& each : board.offered()) {
      info->profiles.at(each.id) = {.id = static_cast<unsigned>(each.id),
                                    .priority = static_cast<unsigned>(each.priority),
                                    .conflicts = nvml::Mask::of(each.conflicts)};
    }
    return check_profile_call(board, *info);
  });
}

Return nvmlDeviceWorkloadPowerProfileGetCurrentProfiles(Device device, CurrentProfiles* current) {
  return reading(__func__, device, [&](Board& board) {
    *current = {current->version, offered_mask(board), board.requested,
                nvml::Mask::of(board.enforced_profiles())};
    return check_profile_call(board, *current);
  });
}

Return nvmlDeviceWorkloadPowerProfileUpdateProfiles_v1(Device device, UpdateProfiles* update) {
  return writing(__func__, device, [&](Board& board) {
    return change_profiles(board, update->operation, update->mask);
  });
}

Return nvmlDeviceWorkloadPowerProfileSetRequestedProfiles(Device device, RequestedProfiles* given) {
  return change_by_old_call(__func__, device, nvml::add, *given);
}

Return nvmlDeviceWorkloadPowerProfileClearRequestedProfiles(Device device,
                                                            RequestedProfiles* given) {
  return change_by_old_call(__func__, device, nvml::clear, *given);
}

// With the library preloaded, each step of writing the journal and the ledger counts too.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int renameat(int from_folder, const char* from, int to_folder, const char* to) noexcept {
  take_step();
  return step_around(::syscall(SYS_renameat2, from_folder, from, to_folder, to, 0));
}

int fdatasync(int fd) { return step_around(::syscall(SYS_fdatasync, fd)); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
}

}  // namespace joulepod::fake
