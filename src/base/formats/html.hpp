#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/formats/sheet.hpp"

// Self-contained pages: no script, and nothing loaded from anywhere. Functions take plain text and
// escape it, except where a parameter's name ends in _html.
namespace joulepod::html {

std::string escape(std::string_view text);
std::string element(std::string_view tag, std::string_view text, std::string_view css_class = "");
std::string table(const Sheet& sheet);
std::string list(const std::vector<std::string>& items);
std::string section(std::string_view title, std::string_view body_html);

struct Card {
  std::string label;
  std::string value;
  std::string detail;
};
std::string cards(const std::vector<Card>& items);

struct Bar {
  std::string label;
  double size = 0;
  std::string value;
  /// A colour of the page's palette: "a", "b" or "muted".
  std::string_view tone = "a";
};
/// Labelled horizontal bars, each with its share of their sum.
std::string bars(const std::vector<Bar>& items);

std::string page(std::string_view title, std::string_view body_html);

}  // namespace joulepod::html
