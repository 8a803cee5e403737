#include "operation/schedulers/slurm/setup/job_submit.hpp"

#include <fmt/format.h>

#include "base/core/text.hpp"

namespace joulepod {
namespace {

std::string lua_table(const GpuCharge& charge) {
  return fmt::format("{{ watts_per_gpu = {}, watts_per_protected_gpu = {}, gpus_per_node = {} }}",
                     charge.watts_per_gpu, charge.watts_per_protected_gpu, charge.gpus_per_node);
}

std::string lua_table(const std::map<std::string, GpuCharge>& charges) {
  std::string text = "{\n";
  for (const auto& [name, charge] : charges)
    text += fmt::format("    [{}] = {},\n", lua_string(name), lua_table(charge));
  return text + "  }";
}

}  // namespace

std::string lua_string(const std::string& text) {
  std::string spelled = "\"";
  for (const char c : text) {
    const bool plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
    spelled += plain ? std::string(1, c) : fmt::format("\\{:03}", static_cast<unsigned char>(c));
  }
  return spelled + '"';
}

std::string job_submit_script(const JobSubmitSettings& settings) {
  constexpr std::string_view script =
#include <job_submit.lua.inc>
      ;
  std::string partitions;
  for (const std::string& name : settings.protected_partitions)
    partitions += fmt::format(" [{}] = true,", lua_string(name));
  return fmt::format(
      R"(-- Written by `joulepod slurm setup --job-submit`. Run that again when the config or the nodes change.
local settings = {{
  license = {},
  gpu_type_charges = {},
  partition_charges = {},
  usual_charge = {},
  protected = {{{} }},
  grace_s = {},
}}

{})",
      settings.license ? lua_string(*settings.license) : "nil",
      lua_table(settings.gpu_type_charges), lua_table(settings.partition_charges),
      lua_table(settings.usual_charge), partitions,
      settings.grace ? fmt::format("{:.0f}", *settings.grace / units::s) : "nil", script);
}

}  // namespace joulepod
