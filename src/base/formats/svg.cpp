#include "base/formats/svg.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/formats/html.hpp"

namespace joulepod::svg {

std::string text_at(double x, double y, std::string_view anchor, std::string_view tone,
                    std::string_view text) {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\" class=\"{}\">{}</text>\n",
                     x, y, anchor, tone, html::escape(text));
}

std::string grid_line(double x1, double y1, double x2, double y2) {
  return fmt::format("<path class=\"grid\" d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\"/>\n", x1, y1, x2, y2);
}

std::vector<double> ticks_of(const Axis& axis) {
  std::vector<double> ticks;
  for (long i = std::lround(axis.low / axis.step); i <= std::lround(axis.high / axis.step); ++i) {
    ticks.push_back(static_cast<double>(i) * axis.step);
  }
  return ticks;
}

std::string legend_entry(std::string_view tone, std::string_view label) {
  return fmt::format("<span><i class=\"{}\"></i>{}</span> ", tone, html::escape(label));
}

std::string figure(std::string_view description, std::string_view shapes_svg,
                   std::string_view legend_html) {
  return fmt::format(
      "<div class=\"scroll\"><svg viewBox=\"0 0 {} {}\" role=\"img\" "
      "aria-label=\"{}\">\n{}</svg></div>\n"
      "<p class=\"legend\">{}</p>\n",
      width, height, html::escape(description), shapes_svg, legend_html);
}

}  // namespace joulepod::svg
