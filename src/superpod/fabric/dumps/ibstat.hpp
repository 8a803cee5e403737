#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/core/quantity.hpp"
#include "base/formats/text_file.hpp"

namespace joulepod {

enum class PortState { active, waiting_for_manager, down };

/// An adapter's port, as ibstat or ibstatus reports it.
struct AdapterPort {
  std::string adapter;
  int number = 1;
  /// "MT4129"; ibstatus does not say.
  std::string model{};
  std::uint64_t node_guid = 0;
  std::uint64_t port_guid = 0;
  PortState state = PortState::active;
  /// "Polling" or "Disabled"
  std::string physical_state{};
  Bandwidth rate{};
  bool ethernet = false;
};

struct HostStatus {
  /// From the "node001: " that pdsh and clush put before each line; else empty.
  std::string host;
  std::string file;
  std::vector<AdapterPort> ports;
};

bool is_adapter_status(std::string_view text);

/// Reads ibstat or ibstatus, of one host or of many.
Result<std::vector<HostStatus>> read_adapter_status(const TextFile& file, Warnings& warnings);

}  // namespace joulepod
