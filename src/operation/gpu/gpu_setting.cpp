#include "operation/gpu/gpu_setting.hpp"

namespace joulepod {

std::string describe(const GpuSetting& setting) {
  std::vector<std::string> parts;
  if (setting.profiles && !setting.profiles->empty())
    parts.push_back(native_names(*setting.profiles));
  if (setting.limit) parts.push_back(fmt::format("{:g} W", *setting.limit / units::W));
  if (setting.clock)
    parts.push_back(fmt::format("up to {:g} MHz", setting.clock->high / units::MHz));
  return parts.empty() ? "nothing set" : join(parts, ", ");
}

}  // namespace joulepod
