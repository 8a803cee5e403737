#include "base/os/own_address.hpp"

#include <ifaddrs.h>
#include <netdb.h>

#include <array>
#include <memory>
#include <string_view>

namespace joulepod {

bool is_own_address(std::string address) {
  // A socket of both families shows an IPv4 client in this way.
  constexpr std::string_view mapped = "::ffff:";
  if (address.starts_with(mapped)) address.erase(0, mapped.size());
  if (address.starts_with("127.")) return true;

  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) return false;
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> list(first, ::freeifaddrs);
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    std::array<char, NI_MAXHOST> name{};
    if (each->ifa_addr != nullptr &&
        ::getnameinfo(each->ifa_addr, sizeof(sockaddr_in6), name.data(), NI_MAXHOST, nullptr, 0,
                      NI_NUMERICHOST) == 0 &&
        address == name.data()) {
      return true;
    }
  }
  return false;
}

}  // namespace joulepod
