#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/formats/text_file.hpp"
#include "superpod/fabric/graph.hpp"

// A fabric as a table with one row for each cable. docs/pod-design.md describes the columns.
namespace joulepod {

inline constexpr int cable_list_version = 1;

/// Where a cable goes in the hall, and what kind it is.
struct CableRoute {
  std::string from_rack;
  std::string to_rack;
  Length length;
  std::string_view medium;
};

/// `routes` has one entry for each link, or none.
std::string cable_list_csv(const FabricGraph& graph, std::span<const CableRoute> routes = {});

bool is_cable_list(std::string_view text);
/// Devices get their kinds and names, and links their rates where the list has them.
Result<FabricGraph> read_cable_list(const TextFile& file);

}  // namespace joulepod
