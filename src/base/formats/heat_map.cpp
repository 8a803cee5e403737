#include "base/formats/heat_map.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/formats/html.hpp"

namespace joulepod::html {

std::string heat_map(const HeatMap& map) {
  double largest = 1e-12;
  for (const auto& row : map.cells) {
    for (const HeatCell& cell : row) largest = std::max(largest, cell.value.value_or(0));
  }
  std::string rows =
      fmt::format("<tr><th></th><th colspan=\"{}\">{}</th></tr>\n<tr>{}", map.across.size(),
                  escape(map.across_title), element("th", map.down_title));
  for (const std::string& label : map.across) rows += element("th", label);
  for (std::size_t i = 0; i < map.down.size(); ++i) {
    rows += "</tr>\n<tr>" + element("th", map.down[i]);
    for (const HeatCell& cell : map.cells[i]) {
      // Translucent, so that the text stays readable on a light page and a dark one.
      rows += fmt::format(
          R"html(<td{} title="{}" style="background-color:rgba(224,123,20,{:.2f})">{}</td>)html",
          cell.struck ? R"( class="struck")" : "", escape(cell.tooltip),
          0.7 * cell.value.value_or(0) / largest, escape(cell.text));
    }
  }
  return fmt::format("<div class=\"scroll\"><table class=\"map\">\n{}</tr>\n</table></div>\n",
                     rows);
}

}  // namespace joulepod::html
