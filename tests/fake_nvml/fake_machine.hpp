#pragma once

#include <array>
#include <string>

#include "operation/gpu/simulated_gpu.hpp"

// The state behind the fake NVML library: a file beside the library, which every process maps.
// Link to the library from a folder of its own to have a machine of one's own.

namespace joulepod::fake {

inline constexpr const char* state_file = "gpus.state";

inline constexpr std::size_t most_phases = 4096;

struct Board : SimulatedBoard {
  std::array<char, 64> name{};
  int minor = 0;
  unsigned architecture = nvml::volta;
  /// Time held back by heat, which only the older of NVML's two fields reports here.
  Duration overheated;
  bool persistent = true;
  bool has_counter = true;
  bool lost = false;
  /// Says that a write succeeded, and does nothing.
  bool ignores_writes = false;
  /// The sizes of its MIG slices, in sevenths.
  std::array<int, 7> slices{};
  int writes = 0;
  /// Its workload, in the machine's `phases`.
  int first_phase = 0;
  int phase_count = 0;
};

struct Fault {
  static constexpr int hang = -1;
  static constexpr int crash = -2;
  static constexpr int any_gpu = -1;

  /// A part of the names of the functions that fail. Empty for no fault.
  std::array<char, 64> function{};
  int gpu = any_gpu;
  /// An NVML code, `hang` or `crash`.
  int outcome = 0;
};

struct Machine {
  int serial = 0;
  int count = 0;
  std::array<Board, 16> boards;
  Fault fault;
  /// Counters move only when a test moves them.
  bool frozen = false;
  /// Processes that have NVML initialised.
  int clients = 0;
  /// Counts down at each step, and kills the process that brings it to zero.
  int steps_to_kill = 0;
  /// GPM samples that have been allocated and not freed.
  int gpm_samples = 0;
  int phases_used = 0;

  /// Gives these boards a workload from now on.
  void play(const std::vector<int>& gpus, std::span<const LoadPhase> workload);
  /// They follow the machine in its file. Each process maps them at an address of its own.
  [[nodiscard]] std::span<LoadPhase> phases();
};

/// Maps a machine's file. Hold a Lock to look at it or change it.
class MachineFile {
 public:
  /// Makes the file if it is missing.
  explicit MachineFile(const std::string& path);
  MachineFile(const MachineFile&) = delete;
  MachineFile& operator=(const MachineFile&) = delete;
  ~MachineFile();

  /// Runs the boards on to now.
  class Lock {
   public:
    explicit Lock(const MachineFile& file);
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock();
    Machine* operator->() const { return file_.machine_; }
    Machine& operator*() const { return *file_.machine_; }

   private:
    const MachineFile& file_;
  };

 private:
  int fd_;
  Machine* machine_;
};

/// What NVML does with the boards that a device cgroup keeps from a process.
enum class Hiding {
  /// It counts them, and refuses to open them.
  refuses,
  /// It leaves them out, and numbers the others from 0.
  renumbers,
};

inline constexpr const char* refusing_variable = "FAKE_NVML_OPENS_ONLY";
inline constexpr const char* renumbering_variable = "FAKE_NVML_COUNTS_ONLY";

/// NAME=VALUE for the environment of a process that is to see only these boards, such as "2,3".
inline std::string only_boards(const std::string& boards, Hiding hiding) {
  return (hiding == Hiding::refuses ? refusing_variable : renumbering_variable) + ('=' + boards);
}

/// `model` is the catalogue's: "a100", "h100" or "b200".
Machine machine_of(const std::string& model, int count);
std::string uuid_of(const Machine& machine, int gpu);
/// `slice` counts from 0.
std::string uuid_of(const Machine& machine, int gpu, int slice);

}  // namespace joulepod::fake
