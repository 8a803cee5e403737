#include "superpod/fabric/drawing/canvas.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/core/text.hpp"
#include "base/core/utf8.hpp"
#include "base/formats/html.hpp"

namespace joulepod {
namespace {

/// A letter's usual width, as a share of the font's size.
constexpr double canvas_letter_width = 0.56;

std::string canvas_text(std::string_view text) { return html::escape(printable(text)); }

std::string canvas_place(Box box) {
  return fmt::format(R"(x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}")", box.x, box.y,
                     box.width, box.height);
}

std::string without_middle(std::string_view text, std::size_t most) {
  if (text.size() <= most) return std::string(text);
  const std::size_t tail = cut_text(text, text.size() - (most - 1) / 2).size();
  return fmt::format("{}\u2026{}", cut_text(text, most / 2), text.substr(tail));
}

}  // namespace

void Canvas::fill(Box box, std::string_view colour, std::string_view tip,
                  std::string_view findings) {
  shapes_ += fmt::format(R"(<rect {} rx="1.5" fill="{}")", canvas_place(box), colour);
  if (!findings.empty()) shapes_ += fmt::format(R"( data-findings="{}")", canvas_text(findings));
  shapes_ += tip.empty() ? "/>\n" : fmt::format("><title>{}</title></rect>\n", canvas_text(tip));
}

void Canvas::frame(Box box, std::string_view colour, double opacity) {
  shapes_ += fmt::format("<rect {} rx=\"5\" fill=\"none\" stroke=\"{}\" stroke-opacity=\"{}\"/>\n",
                         canvas_place(box), colour, opacity);
}

void Canvas::lines(std::string_view path, double opacity, double thickness) {
  if (path.empty()) return;
  lines_ += fmt::format(
      "<path d=\"{}\" fill=\"none\" stroke=\"{}\" stroke-opacity=\"{:.2f}\" "
      "stroke-width=\"{}\"/>\n",
      path, colours::spine, opacity, thickness);
}

void Canvas::label(double x, double y, std::string_view text, const Label& style) {
  const auto most =
      static_cast<std::size_t>(std::max(3.0, style.room / style.size / canvas_letter_width));
  shapes_ += fmt::format(
      "<text x=\"{:.1f}\" y=\"{:.1f}\" font-size=\"{}\" text-anchor=\"{}\" fill=\"{}\">{}</text>\n",
      x, y, style.size, style.anchor, style.colour, canvas_text(without_middle(text, most)));
}

void Canvas::legend(double y, const std::vector<Key>& keys) {
  double x = 2;
  for (const Key& key : keys) {
    fill({x, y - 10, 11, 11}, key.colour);
    label(x + 16, y, key.label, {.size = 12});
    x += 36 + 12 * canvas_letter_width * static_cast<double>(key.label.size());
  }
}

std::string Canvas::svg(double height, std::string_view description) const {
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {} {:.0f}\" role=\"img\" "
      "aria-label=\"{}\" font-family=\"system-ui, 'Liberation Sans', sans-serif\">\n{}{}</svg>\n",
      width, height, canvas_text(description), lines_, shapes_);
}

}  // namespace joulepod
