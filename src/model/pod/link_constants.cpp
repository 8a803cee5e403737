#include "base/formats/toml.hpp"
#include "base/formats/values.hpp"
#include "model/pod/collective.hpp"

namespace joulepod {

Result<FabricConstants> load_fabric_constants() {
  const TomlTable network = TRY(TomlTable::built_in("fabric.toml")).table("links");
  const TomlTable nvlink = TRY(TomlTable::built_in("fitted/nvlink.toml"));
  FabricConstants constants{.nvlink_share = nvlink.need("nvlink_share", share_in(0, 1)),
                            .nic_share = network.need("nic_share", share_in(0, 1)),
                            .launch_latency = nvlink.need("launch_latency", parse_duration),
                            .nvlink_latency = nvlink.need("nvlink_latency", parse_duration),
                            .nic_latency = network.need("nic_latency", parse_duration),
                            .switch_latency = network.need("switch_latency", parse_duration),
                            .ramp = nvlink.need("ramp", parse_duration),
                            .switch_reduction = nvlink.need("switch_reduction", number_in(1, 2)),
                            .ring_only = network.list("ring_only")};
  TRY(network.finish());
  TRY(nvlink.finish());
  return constants;
}

}  // namespace joulepod
