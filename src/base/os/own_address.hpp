#pragma once

#include <string>

namespace joulepod {

/// Whether a numeric IPv4 or IPv6 address is loopback, or that of one of this host's interfaces.
bool is_own_address(std::string address);

}  // namespace joulepod
