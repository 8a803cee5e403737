#include "operation/node/host_sensors.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/formats/host_list.hpp"
#include "base/formats/values.hpp"
#include "base/os/descriptor.hpp"

namespace joulepod {
namespace {

bool may_use(const MeterConfig& config, HostSource source) {
  return config.host == HostSource::automatic || config.host == source;
}

std::set<std::string> folders_in(const std::string& path) {
  std::set<std::string> folders;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(path, ignored))
    folders.insert(entry.path());
  return folders;
}

std::optional<double> millionths_in(const std::string& path) {
  const auto number = to_number(read_kernel_file(path));
  return number ? std::optional(*number / 1e6) : std::nullopt;
}

std::optional<Power> acpi_power(const std::string& sysfs) {
  for (const std::string& folder : folders_in(sysfs + "/class/hwmon")) {
    if (read_kernel_file(folder + "/name") != "power_meter") continue;
    for (const char* place : {"/power1_average", "/device/power1_average"}) {
      // A Grace superchip has a meter for each of its parts, and says which in its OEM text.
      if (contains(read_kernel_file(folder + replace_all(place, "average", "oem_info")), "Socket"))
        continue;
      if (const auto watts = millionths_in(folder + place); watts > 0) return *watts * units::W;
    }
  }
  return std::nullopt;
}

std::vector<RaplCounter> rapl_counters(const std::string& sysfs) {
  std::vector<RaplCounter> counters;
  for (const std::string& folder : folders_in(sysfs + "/class/powercap")) {
    // Cores are inside their package, and the MMIO zones repeat the others.
    const std::string name = read_kernel_file(folder + "/name");
    if (!contains(folder, "/intel-rapl:") || !(name.starts_with("package") || name == "dram"))
      continue;
    const auto value = millionths_in(folder + "/energy_uj");
    const auto range = millionths_in(folder + "/max_energy_range_uj");
    if (value && range) counters.push_back({*value * units::J, *range * units::J});
  }
  return counters;
}

}  // namespace

HostReading read_host_sensors(const MeterConfig& config) {
  HostReading reading;
  if (may_use(config, HostSource::hwmon)) reading.node_power = acpi_power(config.sysfs);
  if (reading.node_power) reading.method = Method::hwmon;
  if (may_use(config, HostSource::rapl)) reading.rapl = rapl_counters(config.sysfs);
  return reading;
}

std::optional<Bytes> read_infiniband_traffic(const MeterConfig& config) {
  constexpr Bytes counter_unit = 4 * units::byte;
  std::optional<Bytes> total;
  for (const std::string& adapter : folders_in(config.sysfs + "/class/infiniband")) {
    for (const std::string& port : folders_in(adapter + "/ports")) {
      for (const char* counter : {"/counters/port_xmit_data", "/counters/port_rcv_data"}) {
        if (const auto count = to_number(read_kernel_file(port + counter)))
          total = total.value_or(Bytes{}) + *count * counter_unit;
      }
    }
  }
  return total;
}

bool has_nvidia_gpu(const MeterConfig& config) {
  return std::ranges::any_of(folders_in(config.sysfs + "/bus/pci/devices"), [](const auto& device) {
    // Class 03 is that of display and 3D controllers.
    return read_kernel_file(device + "/vendor") == "0x10de" &&
           read_kernel_file(device + "/class").starts_with("0x03");
  });
}

int online_cpus(const MeterConfig& config) {
  const std::string list = read_kernel_file(config.sysfs + "/devices/system/cpu/online");
  if (const auto count = count_numbers(list); count && *count > 0) return static_cast<int>(*count);
  return static_cast<int>(std::max(1L, ::sysconf(_SC_NPROCESSORS_ONLN)));
}

std::optional<Power> read_bmc(const MeterConfig& config) {
  const bool has_bmc = !folders_in(config.sysfs + "/class/ipmi").empty();
  if (config.host != HostSource::bmc && !(may_use(config, HostSource::bmc) && has_bmc)) return {};
  const auto answer = capture({.words = config.bmc_command, .timeout = 3 * units::s});
  if (!answer || answer->status != 0 || contains(answer->out, "deactivated")) return std::nullopt;
  // ipmitool: "Instantaneous power reading: 6848 Watts". FreeIPMI: "Current Power : 6848 Watts".
  for (const std::string_view line : split(answer->out, '\n')) {
    const auto reading = split_unit(trim(line.substr(line.find(':') + 1)));
    if (reading && reading->number > 0 && trim(reading->unit) == "Watts")
      return reading->number * units::W;
  }
  return std::nullopt;
}

}  // namespace joulepod
