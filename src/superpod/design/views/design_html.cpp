#include "base/formats/html.hpp"
#include "base/formats/human.hpp"
#include "superpod/design/views/design_views.hpp"
#include "superpod/fabric/drawing/canvas.hpp"
#include "superpod/fabric/drawing/drawing.hpp"

namespace joulepod {
namespace {

std::string_view rack_colour(RackRole role) {
  if (role == RackRole::node) return colours::host;
  if (role == RackRole::leaf) return colours::leaf;
  if (role == RackRole::spine) return colours::spine;
  return role == RackRole::core ? colours::core : colours::warning;
}

std::string rack_tip(const PodRack& rack) {
  std::vector<std::string> parts;
  parts.reserve(rack.contents.size());
  for (const auto& [role, count] : rack.contents)
    parts.push_back(fmt::format("{} {}", count, name_in(rack_role_names, role)));
  return fmt::format("{}: {}; up to {}", rack.name, join(parts, ", "), format(rack.peak));
}

/// A rack from the front, filled from the floor, each role to its share of the height.
void draw_rack(Canvas& canvas, const PodDesign& design, const PodRack& rack, Box box) {
  const std::string tip = rack_tip(rack);
  const int slots = design.blueprint.rack_scale() && rack.holds(RackRole::node)
                        ? design.nodes_per_rack * design.blueprint.node.height
                        : std::max(rack.height, design.blueprint.floor.rack_height);
  canvas.fill(box, "#8b989230", tip);
  double y = box.bottom();
  for (const Equipment& each : design.inventory.equipment) {
    if (!rack.holds(each.role)) continue;
    const int count = rack.contents.at(each.role);
    const double one = box.height * each.part.height / slots;
    // Devices are drawn separately only if there is room for a gap between them.
    const int pieces = one >= 4 ? count : 1;
    const double height = one * count / pieces;
    for (int piece = 0; piece < pieces; ++piece) {
      y -= height;
      canvas.fill({box.x, y, box.width, height - (one >= 4 ? 1 : 0)}, rack_colour(each.role), tip);
    }
  }
}

std::string rack_row_title(const PodDesign& design, int row) {
  const int unit = design.floor.row_units[row];
  if (unit < 0) return fmt::format("R{:02}: central", row + 1);
  const int unit_nodes = design.cluster.system.nodes_per_unit;
  const int first = unit * unit_nodes;
  const int last = std::min(first + unit_nodes, design.cluster.nodes) - 1;
  return fmt::format("R{:02}: {}{}", row + 1, design.hosts[first],
                     last > first ? " to " + design.hosts[last] : "");
}

}  // namespace

std::string racks_svg(const PodDesign& design) {
  const FloorPlan& floor = design.floor;
  const int rows = static_cast<int>(floor.row_units.size());
  const double row_width = Canvas::width / floor.rows_abreast;
  const double pitch = std::min((row_width - 14) / floor.row_length, 64.0);
  const double rack_height = std::clamp(1.5 * pitch, 24.0, 72.0);
  const bool captions = pitch >= 44;
  const double row_height = rack_height + (captions ? 44 : 26);
  const auto corner = [&](int row) {
    const int line = row / floor.rows_abreast;
    return std::pair(2 + row % floor.rows_abreast * row_width, 46 + line * row_height);
  };

  Canvas canvas;
  canvas.legend(14, {{colours::host, "nodes"},
                     {colours::leaf, "leaves"},
                     {colours::spine, "spines"},
                     {colours::core, "cores"},
                     {colours::warning, "storage and management"}});
  for (int row = 0; row < rows; ++row) {
    const auto [x, y] = corner(row);
    canvas.label(x, y - 5, rack_row_title(design, row), {.room = row_width - 8});
  }
  for (const PodRack& rack : floor.racks) {
    const auto [x, y] = corner(rack.row);
    const Box box{x + rack.place * pitch, y, 0.88 * pitch, rack_height};
    draw_rack(canvas, design, rack, box);
    if (captions)
      canvas.label(box.middle(), box.bottom() + 12, format(rack.peak),
                   {.size = 10, .anchor = "middle"});
  }
  return canvas.svg(corner(rows - 1).second + row_height - 16, "The racks, row by row");
}

std::string design_html(const PodDesign& design, const Warnings& warnings) {
  const std::string title = "Design of " + design.cluster.name;
  const auto scrolling = [](const std::string& svg) {
    return "<div class=\"scroll\">" + svg + "</div>\n";
  };
  std::string topics;
  for (const DesignTopic& topic : design_topics(design))
    topics += html::section(topic.title, html::table(topic.sheet));
  return html::page(
      title,
      html::element("h1", title) + html::element("p", design_headline(design), "lead") +
          html::section("Fabric", scrolling(fabric_svg(design.graph))) +
          html::section("Racks", scrolling(racks_svg(design))) + topics +
          html::section("Assumptions", html::list(design_notes(design)) + html::list(warnings)));
}

}  // namespace joulepod
