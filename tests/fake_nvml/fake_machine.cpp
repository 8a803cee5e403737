#include "fake_nvml/fake_machine.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <random>

namespace joulepod::fake {

namespace {

constexpr std::size_t file_bytes = sizeof(Machine) + most_phases * sizeof(LoadPhase);

}  // namespace

std::span<LoadPhase> Machine::phases() {
  return {reinterpret_cast<LoadPhase*>(this + 1), most_phases};
}

void Machine::play(const std::vector<int>& gpus, std::span<const LoadPhase> workload) {
  if (phases_used + workload.size() > most_phases) throw std::runtime_error("too many phases");
  const std::span<LoadPhase> stored = phases().subspan(phases_used, workload.size());
  std::ranges::copy(workload, stored.begin());
  for (const int gpu : gpus) {
    Board& board = boards.at(gpu);
    board.first_phase = phases_used;
    board.phase_count = static_cast<int>(stored.size());
    board.play(stored);
  }
  phases_used += static_cast<int>(stored.size());
}

MachineFile::MachineFile(const std::string& path)
    : fd_(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  ::fchmod(fd_, 0666);
  void* memory = ::ftruncate(fd_, file_bytes) == 0
                     ? ::mmap(nullptr, file_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd_, 0)
                     : nullptr;
  if (memory == nullptr || reinterpret_cast<std::intptr_t>(memory) == -1)
    throw std::runtime_error("cannot map " + path);
  machine_ = static_cast<Machine*>(memory);
}

MachineFile::~MachineFile() {
  ::munmap(machine_, file_bytes);
  ::close(fd_);
}

MachineFile::Lock::Lock(const MachineFile& file) : file_(file) {
  ::flock(file.fd_, LOCK_EX);
  Machine& machine = *file.machine_;
  // Real counters also move in steps, and working out the curve at every call would be slow.
  const auto now = std::chrono::floor<std::chrono::milliseconds>(
      std::chrono::steady_clock::now().time_since_epoch());
  for (int i = 0; i < machine.count; ++i) {
    Board& board = machine.boards.at(i);
    const Duration time = static_cast<double>(now.count()) / 1000 * units::s;
    if (machine.frozen || board.advanced_to == Duration{}) board.advanced_to = time;
    board.phases = machine.phases().subspan(board.first_phase, board.phase_count);
    board.advance(time);
  }
}

MachineFile::Lock::~Lock() { ::flock(file_.fd_, LOCK_UN); }

Machine machine_of(const std::string& model, int count) {
  const GpuSpec spec = find_named(load_catalog().value().gpus, model, "GPU").value();
  const std::string name = model == "a100"   ? "A100-SXM4-80GB"
                           : model == "h100" ? "H100 80GB HBM3"
                                             : spec.name;
  Machine machine{static_cast<int>(std::random_device()() >> 1), count};
  for (int i = 0; i < count; ++i) {
    Board& board = machine.boards.at(i) = {SimulatedBoard::of(spec)};
    fmt::format("NVIDIA {}{}", static_cast<char>(std::toupper(name[0])), name.substr(1))
        .copy(board.name.data(), board.name.size() - 1);
    board.minor = i;
  }
  return machine;
}

std::string uuid_of(const Machine& machine, int gpu) {
  return fmt::format("GPU-{:08x}-fa4e-0000-0000-{:012x}", machine.serial, gpu);
}

std::string uuid_of(const Machine& machine, int gpu, int slice) {
  return fmt::format("MIG-{:08x}-fa4e-0000-{:04x}-{:012x}", machine.serial, slice, gpu);
}

}  // namespace joulepod::fake
