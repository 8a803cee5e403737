#include "operation/gpu/nvml_library.hpp"

namespace joulepod::nvml {
namespace {

std::string meaning_of(Return code) {
  switch (code) {
    case invalid_argument:
      return "the driver refuses the value";
    case not_supported:
      return "this GPU does not support it";
    case no_permission:
      return "it needs root";
    case blocked:
      return "a cgroup or a container hides the device";
    case insufficient_power:
      return "a GPU's power cables are not properly attached";
    case interrupt_fault:
      return "the driver found a fault with a GPU's interrupts; look in dmesg";
    case driver_not_loaded:
      return "the NVIDIA driver is not loaded; check nvidia-smi";
    case function_not_found:
      return "this driver is too old for it";
    case gpu_is_lost:
      return "the GPU has fallen off the bus; reset it or reboot";
    case reset_required:
      return "the GPU needs a reset";
    case library_mismatch:
      return "the library and the kernel module differ in version; reboot";
    default:
      return fmt::format("NVML error {}", static_cast<int>(code));
  }
}

}  // namespace

Result<void> check(Return code, std::string_view action) {
  if (code == success) return {};
  if (code == invalid_argument || code == not_supported)
    return bad_input("cannot {}: {}", action, meaning_of(code));
  return failure("cannot {}: {}", action, meaning_of(code));
}

Result<std::shared_ptr<const Library>> Library::open(const std::string& path) {
  const auto file = SharedLibrary::open(path);
  if (!file) {
    return failure("{}; install the NVIDIA driver, or name its library with --nvml-library",
                   file.error().message);
  }
  auto library = std::make_shared<Library>(*file);
  TRY(check(library->nvmlInit_v2(), "start NVML"));
  library->initialised_ = true;
  return library;
}

Library::~Library() {
  if (initialised_) nvmlShutdown();
}

}  // namespace joulepod::nvml
