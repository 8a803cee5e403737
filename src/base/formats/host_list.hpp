#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/core/result.hpp"

namespace joulepod {

/// The names of "dgx[001-003,007],login1", in order. Also serves "/dev/nvidia[0-7]".
Result<std::vector<std::string>> expand_hosts(std::string_view list);
/// The shortest usual spelling of a set of names: "dgx[001-003,007]".
std::string compress_hosts(const std::vector<std::string>& names);
/// The numbers of "0-3,6", in order.
Result<std::vector<int>> expand_numbers(std::string_view list);
/// How many numbers such a list has. It does not expand them, so no limit applies.
Result<std::size_t> count_numbers(std::string_view list);

}  // namespace joulepod
