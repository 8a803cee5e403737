// Every switch and host is a square. Cables are drawn one by one only where a section fits one row;
// a larger fabric shows them as trunks, so the picture grows in height and never in density.

#include "superpod/fabric/drawing/drawing.hpp"

#include <cmath>
#include <map>
#include <set>

#include "superpod/fabric/drawing/canvas.hpp"
#include "superpod/fabric/outline.hpp"
#include "superpod/fabric/wording.hpp"

namespace joulepod {
namespace {

constexpr double drawing_left = 26;
constexpr double drawing_inner = Canvas::width - drawing_left - 2;
constexpr double drawing_gap = 6;
constexpr int cards_in_a_row = 8;

/// Equal squares in rows, centred in a width.
struct SquareGrid {
  int columns = 1;
  int rows = 0;
  double pitch = 0;

  SquareGrid(std::size_t count, double room, double least_pitch, double most_pitch) {
    const int squares = std::max(static_cast<int>(count), 1);
    const int fitting = std::max(1, static_cast<int>(room / least_pitch));
    rows = (squares + fitting - 1) / fitting;
    columns = (squares + rows - 1) / rows;
    pitch = std::min(room / columns, most_pitch);
  }
  [[nodiscard]] Box square(int i, double middle, double top, double most_side) const {
    const double side = std::min(pitch - 2, most_side);
    const int row = i / columns;
    return {middle + (i % columns - (columns - 1) / 2.0) * pitch - side / 2, top + row * (side + 2),
            side, side};
  }
};

bool is_named_node(const OutlineHost& host) { return host.computes && !host.name.empty(); }

class FabricDrawing {
 public:
  FabricDrawing(const FabricGraph& graph, const Findings& findings)
      : graph_(graph), findings_(findings), marks_(graph.size()), boxes_(graph.size()) {
    // An adapter with a dead cable is not in the dump, so its host is found by name.
    std::map<std::string_view, int> adapter_of_host;
    for (int i = 0; i < graph.size(); ++i) {
      if (!graph.device(i).host.empty()) adapter_of_host.emplace(graph.device(i).host, i);
    }
    for (int i = 0; i < std::ssize(findings); ++i) {
      if (findings[i].severity == Severity::info) continue;
      for (const int device : findings[i].devices) marks_.at(device).insert(i);
      for (const FaultPlace& place : findings[i].places) {
        const auto found = adapter_of_host.find(place.host);
        if (found != adapter_of_host.end()) marks_[found->second].insert(i);
      }
    }
  }

  std::string draw() {
    const FabricOutline outline = outline_of(graph_);
    std::vector<Canvas::Key> keys{
        {colours::host, "host"}, {colours::leaf, "leaf"}, {colours::spine, "spine"}};
    if (!outline.cores.empty()) keys.push_back({colours::core, "core"});
    if (!findings_.empty())
      keys.insert(keys.end(), {{colours::error, "error"}, {colours::warning, "warning"}});
    canvas_.legend(14, keys);
    double y = 28;
    if (!outline.cores.empty()) {
      const std::string caption = counted(count_of(outline.cores), "core switch", "core switches");
      y = draw_switch_card(outline.cores, colours::core, {drawing_left, y, drawing_inner},
                           caption) +
          8;
    }
    const double trunk_top = y - 8;
    for (const OutlineSection& section : outline.sections) {
      if (!outline.cores.empty() && !section.spine_groups.empty()) {
        canvas_.lines(fmt::format("M{} {:.0f}H8V{:.0f}h{}", drawing_left, trunk_top - 12, y + 36,
                                  drawing_left - 8),
                      1, 3);
      }
      y = draw_section(section, y) + 10;
    }
    return canvas_.svg(y, "The fabric's switches and hosts, with any findings marked");
  }

 private:
  /// Indices of findings.
  using Marks = std::set<int>;

  [[nodiscard]] Marks marks_of(const std::vector<int>& devices) const {
    Marks marks;
    for (const int device : devices) marks.insert(marks_[device].begin(), marks_[device].end());
    return marks;
  }

  [[nodiscard]] std::string_view colour_of(const Marks& marks, std::string_view plain) const {
    const auto is_error = [&](int i) { return findings_[i].severity == Severity::error; };
    if (marks.empty()) return plain;
    return std::ranges::any_of(marks, is_error) ? colours::error : colours::warning;
  }

  static std::string numbers_of(const Marks& marks, std::string_view separator) {
    std::string text;
    for (const int i : marks) text += fmt::format("{}{}", text.empty() ? "" : separator, i + 1);
    return text;
  }

  void draw_square(Box box, std::string_view plain, std::string tip, const Marks& marks) {
    if (!marks.empty()) tip += ", in finding " + numbers_of(marks, ", ");
    canvas_.fill(box, colour_of(marks, plain), tip, numbers_of(marks, " "));
  }

  /// Returns the bottom edge.
  double draw_switches(const std::vector<int>& switches, std::string_view colour, Box room,
                       double most_pitch) {
    const SquareGrid grid(switches.size(), room.width - 8, 10, most_pitch);
    for (int i = 0; i < std::ssize(switches); ++i) {
      const int index = switches[i];
      boxes_[index] = grid.square(i, room.middle(), room.y, 18);
      draw_square(
          boxes_[index], colour,
          fmt::format("{}: {} links", graph_.device(index).name, graph_.plugs(index).size()),
          marks_[index]);
    }
    return boxes_[switches.back()].bottom();
  }

  /// Frames a card, with its findings' numbers under what it holds. Returns the bottom edge.
  double finish_card(Box card, const Marks& marks) {
    const std::string_view colour = colour_of(marks, colours::text);
    if (!marks.empty()) {
      card.height += 13;
      canvas_.label(card.middle(), card.bottom() - 6, "#" + numbers_of(marks, " #"),
                    {.size = 10, .anchor = "middle", .colour = colour, .room = card.width - 6});
    }
    canvas_.frame(card, colour, marks.empty() ? 0.25 : 1);
    return card.bottom();
  }

  double draw_switch_card(const std::vector<int>& switches, std::string_view colour, Box card,
                          std::string_view caption) {
    canvas_.label(card.middle(), card.y + 14, caption,
                  {.size = 10, .anchor = "middle", .room = card.width - 6});
    card.height =
        draw_switches(switches, colour, {card.x, card.y + 20, card.width}, 64) + 6 - card.y;
    return finish_card(card, marks_of(switches));
  }

  double draw_cell(const OutlineCell& cell, Box card) {
    double y = draw_switches(cell.leaves, colours::leaf, {card.x, card.y + 6, card.width}, 28) + 6;
    Marks marks = marks_of(cell.leaves);
    std::vector<std::string_view> names;
    const SquareGrid grid(cell.hosts.size(), std::min(card.width - 8, 224.0), 10, 14);
    const double top = y;
    for (int i = 0; i < std::ssize(cell.hosts); ++i) {
      const OutlineHost& host = cell.hosts[i];
      const Box box = grid.square(i, card.middle(), top, 12);
      Marks own = marks_of(host.adapters);
      draw_square(box, colours::host, host.name.empty() ? "unnamed adapter" : host.name, own);
      marks.merge(own);
      if (is_named_node(host)) names.push_back(host.name);
      y = box.bottom();
    }
    const Canvas::Label style{.size = 9, .anchor = "middle", .room = card.width - 4};
    canvas_.label(card.middle(), y + 13, names.empty() ? "no named node" : names.front(), style);
    if (names.size() > 1)
      canvas_.label(card.middle(), y + 25, fmt::format("to {}", names.back()), style);
    card.height = y + 31 - card.y;
    return finish_card(card, marks);
  }

  /// Lays `count` cards out in rows. With `trunk`, each row hangs from a line from above.
  template <class Draw>
  double draw_cards(std::size_t count, double y, bool trunk, const Draw& draw_card) {
    const int columns = std::min(static_cast<int>(count), cards_in_a_row);
    const double pitch = (drawing_inner + drawing_gap) / std::max(columns, 1);
    const double trunk_top = y;
    for (std::size_t first = 0; first < count; first += cards_in_a_row) {
      const double top = trunk ? y + 16 : y;
      std::string drops;
      double reach = 0;
      for (std::size_t i = first; i < std::min(count, first + cards_in_a_row); ++i) {
        const Box card{drawing_left + static_cast<double>(i - first) * pitch, top,
                       pitch - drawing_gap};
        y = std::max(y, draw_card(i, card));
        drops += fmt::format("M{:.1f} {:.1f}v8", card.middle(), top - 8);
        reach = card.middle();
      }
      if (trunk) {
        canvas_.lines(fmt::format("M{} {:.1f}H18V{:.1f}H{:.1f}{}", drawing_left, trunk_top - 10,
                                  top - 8, reach, drops),
                      1, 1.5);
      } else {
        y += drawing_gap;
      }
    }
    return y;
  }

  /// The distinct pairs of a leaf and a spine that have a cable, and the count of all such cables.
  [[nodiscard]] std::pair<std::set<std::pair<int, int>>, int> uplinks_of(
      const OutlineSection& section) const {
    std::set<std::pair<int, int>> pairs;
    int cables = 0;
    for (const auto& group : section.spine_groups) {
      for (const int spine : group) {
        for (const Plug& plug : graph_.plugs(spine)) {
          if (graph_.device(plug.peer.device).tier != 1) continue;
          pairs.emplace(plug.peer.device, spine);
          ++cables;
        }
      }
    }
    return {pairs, cables};
  }

  double draw_section(const OutlineSection& section, double y) {
    const auto [pairs, cables] = uplinks_of(section);
    int leaves = 0;
    int hosts = 0;
    for (const OutlineCell& cell : section.cells) {
      leaves += count_of(cell.leaves);
      hosts += static_cast<int>(std::ranges::count_if(cell.hosts, is_named_node));
    }
    canvas_.label(drawing_left, y + 14,
                  fmt::format("{} on {}, with {}", counted(hosts, "named node"),
                              counted(leaves, "leaf", "leaves"), counted(cables, "uplink")),
                  {.size = 12});
    const auto& groups = section.spine_groups;
    y = draw_cards(groups.size(), y + 22, false, [&](std::size_t i, Box card) {
      return draw_switch_card(groups[i], colours::spine, card,
                              counted(count_of(groups[i]), "spine"));
    });
    const bool each_cable =
        section.cells.size() <= cards_in_a_row && groups.size() <= cards_in_a_row;
    const double spines_bottom = y - drawing_gap;
    const double cells_top = y + (each_cable && !pairs.empty() ? 80 : 0);
    y = draw_cards(section.cells.size(), cells_top, !each_cable && !pairs.empty(),
                   [&](std::size_t i, Box card) { return draw_cell(section.cells[i], card); });
    if (!each_cable || pairs.empty()) return y;
    std::string path;
    for (const auto& [leaf, spine] : pairs) {
      path += fmt::format("M{:.0f} {:.0f}L{:.0f} {:.0f}", boxes_[leaf].middle(), cells_top,
                          boxes_[spine].middle(), spines_bottom);
    }
    canvas_.lines(path, std::clamp(5 / std::sqrt(static_cast<double>(pairs.size())), 0.12, 0.7),
                  0.8);
    return y;
  }

  const FabricGraph& graph_;
  const Findings& findings_;
  /// By device: the findings that name it, and where a switch was drawn.
  std::vector<Marks> marks_;
  std::vector<Box> boxes_;
  Canvas canvas_;
};

}  // namespace

std::string fabric_svg(const FabricGraph& graph, const Findings& findings) {
  return FabricDrawing(graph, findings).draw();
}

}  // namespace joulepod
