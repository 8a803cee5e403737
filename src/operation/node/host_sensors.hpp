#pragma once

#include "operation/node/node_config.hpp"
#include "operation/node/state.hpp"

namespace joulepod {

/// The sensors that are quick to read: the ACPI power meter under hwmon, and RAPL.
HostReading read_host_sensors(const MeterConfig& config);

/// All that the InfiniBand ports have sent and received. Empty on a node that has none.
std::optional<Bytes> read_infiniband_traffic(const MeterConfig& config);

/// Whether the PCI bus has one, with or without a driver.
bool has_nvidia_gpu(const MeterConfig& config);

/// Of the whole node, whatever cgroup the caller is in.
int online_cpus(const MeterConfig& config);

/// The whole node's power through IPMI's DCMI. It can take a second, so hooks do not ask.
std::optional<Power> read_bmc(const MeterConfig& config);

}  // namespace joulepod
