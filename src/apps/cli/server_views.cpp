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

std::string profile_effect_text(const Json& effect) {
  const double slowdown = effect.at("slowdown");
  constexpr double least_shown = 0.0005;
  const std::string time =
      std::abs(slowdown) < least_shown
          ? "as long as now"
          : format_share(std::abs(slowdown)) + (slowdown < 0 ? " less time" : " longer");
  return fmt::format("GPU power from {} to {}, and their jobs take {}.",
                     power_cell(effect.at("gpu_power_now_w")),
                     power_cell(effect.at("gpu_power_after_w")), time);
}

std::string profile_preview_text(const Json& preview) {
  std::string text = fmt::format("Nothing is changed. On {} nodes, ", cell_of(preview.at("nodes")));
  if (preview.at("affected_busy_gpus") == 0) {
    text += "no running job would be affected.";
  } else {
    text += fmt::format("{} of {} busy GPUs would change: {}",
                        cell_of(preview.at("affected_busy_gpus")), cell_of(preview.at("busy_gpus")),
                        profile_effect_text(preview));
  }
  const Json full_load = preview.value("full_load", Json());
  if (!full_load.is_null() && preview.at("busy_gpus") != preview.at("gpus"))
    text += " With every GPU busy: " + profile_effect_text(full_load);
  text = wrapped(text);
  for (const Json& note : preview.at("notes")) text += wrapped(cell_of(note), "- ", "  ");
  return text;
}

/// For a change or a group, whose profile is the `subject`.
std::string overrides_text(const Json& holder, std::string_view subject) {
  std::string text;
  for (const Json& each : holder.value("overrides", Json::array())) {
    text += wrapped(fmt::format("On {} of {}, {} is overridden by {}.",
                                counted(each.at("gpus").get<int>(), "GPU"),
                                cell_of(each.at("nodes")), subject, cell_of(each.at("by"))));
  }
  return text;
}

std::string change_notes(const Json& change) {
  std::string text;
  for (const Json& part : change.value("unlocks", Json::array()))
    text += wrapped(fmt::format("This change removes the lock of {}.", cell_of(part)));
  return text + overrides_text(change, "it");
}

}  // namespace

std::string change_progress_text(const Json& change) {
  const Json& preview = change.at("preview");
  if (!preview.is_null()) return profile_preview_text(preview) + change_notes(change);
  const auto cells = [](const Json& node) {
    const bool is_overridden = node.value("overridden", false);
    return std::vector{is_overridden ? std::string("overridden") : cell_of(node.at("state")),
                       is_overridden ? std::string() : cell_of(node.at("message"))};
  };
  return merged_node_rows({{}, "lll"}, change.at("nodes"), cells) + change_notes(change);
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
  std::string notes;
  for (const Json& group : groups) {
    const int applied = group.at("states").at("applied").get<int>() - group.value("overridden", 0);
    notes += overrides_text(group, "the profile of " + cell_of(group.at("name")));
    sheet.rows.push_back({cell_of(group.at("name")), cell_of(group.at("kind")),
                          assignment_cell(group),
                          fmt::format("{} of {}", applied, cell_of(group.at("node_count"))),
                          cell_of(group.at("nodes"))});
  }
  return to_text(sheet) + notes;
}

}  // namespace joulepod
