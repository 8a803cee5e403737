#include "apps/cli/server_views.hpp"

#include <map>

#include "base/core/text.hpp"
#include "base/formats/host_list.hpp"
#include "base/formats/human.hpp"
#include "base/formats/sheet.hpp"

namespace joulepod {
namespace {

std::string cell_of(const Json& value) {
  if (value.is_null()) return "";
  return printable(value.is_string() ? value.get<std::string>() : value.dump());
}

std::string power_cell(const Json& watts) {
  return watts.is_number() ? format(watts.get<double>() * units::W) : "unknown";
}

/// Merges the nodes that have the same cells into one row, with their host list as its second cell.
std::string merged_node_rows(Sheet sheet, const Json& nodes,
                             const std::function<std::vector<std::string>(const Json&)>& cells_of) {
  std::map<std::vector<std::string>, std::vector<std::string>> alike;
  for (const Json& node : nodes) alike[cells_of(node)].push_back(cell_of(node.at("name")));
  for (const auto& [cells, names] : alike) {
    std::vector<std::string>& row = sheet.rows.emplace_back(cells);
    row.insert(row.begin() + 1, compress_hosts(names));
  }
  return to_text(sheet);
}

std::string assignment_cell(const Json& holder) {
  return cell_of(holder.at("profile")) + (holder.at("locked") == true ? ", locked" : "");
}

}  // namespace

std::string change_progress_text(const Json& change) {
  const Json& preview = change.at("preview");
  if (preview.is_null()) {
    return merged_node_rows({{}, "lll"}, change.at("nodes"), [](const Json& node) {
      return std::vector{cell_of(node.at("state")), cell_of(node.at("message"))};
    });
  }
  const double slowdown = preview.at("slowdown");
  std::string text = wrapped(fmt::format(
      "Nothing is changed. On {} nodes, {} of {} busy GPUs would change: GPU power from {} to {}, "
      "and their jobs take {} {}.",
      cell_of(preview.at("nodes")), cell_of(preview.at("affected_busy_gpus")),
      cell_of(preview.at("busy_gpus")), power_cell(preview.at("gpu_power_now_w")),
      power_cell(preview.at("gpu_power_after_w")), format_share(std::abs(slowdown)),
      slowdown < 0 ? "less time" : "longer"));
  for (const Json& note : preview.at("notes")) text += wrapped(cell_of(note), "- ", "  ");
  return text;
}

std::string fleet_text(const Json& nodes) {
  if (nodes.empty()) return "No nodes.\n";
  return merged_node_rows(
      {{"State", "Nodes", "Default", "From", "Note"}, "lllll"}, nodes, [](const Json& node) {
        return std::vector{cell_of(node.at("state")), assignment_cell(node),
                           cell_of(node.at("origin")), cell_of(node.at("message"))};
      });
}

std::string node_list_text(const Json& nodes) {
  if (nodes.empty()) return "No nodes.\n";
  Sheet sheet{{"Node", "State", "GPUs", "Busy", "Draws", "Note"}, "llrrrl"};
  for (const Json& node : nodes) {
    std::string note = cell_of(node.at("message"));
    if (node.at("has_reported") == false) {
      const Json& reserved = node.at("reserved_w");
      note = reserved.is_null() ? "never reported, and not counted under limits"
                                : "never reported; " + power_cell(reserved) + " is reserved";
    }
    sheet.rows.push_back({cell_of(node.at("name")), cell_of(node.at("state")),
                          cell_of(node.at("gpus")), cell_of(node.at("busy_gpus")),
                          power_cell(node.at("it_power_w")), note});
  }
  return to_text(sheet) +
         "\"Draws\" is IT power now, with hosts estimated where they have no sensor.\n";
}

std::string groups_text(const Json& groups) {
  if (groups.empty()) return "No groups.\n";
  Sheet sheet{{"Group", "Kind", "Profile", "Applied", "Nodes"}, "lllrl"};
  for (const Json& group : groups) {
    sheet.rows.push_back(
        {cell_of(group.at("name")), cell_of(group.at("kind")), assignment_cell(group),
         cell_of(group.at("states").at("applied")) + " of " + cell_of(group.at("node_count")),
         cell_of(group.at("nodes"))});
  }
  return to_text(sheet);
}

}  // namespace joulepod
