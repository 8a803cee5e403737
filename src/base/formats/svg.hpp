#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/formats/chart.hpp"

// The frame and the pieces that all charts share.
namespace joulepod::svg {

inline constexpr double width = 940;
inline constexpr double height = 320;
inline constexpr double left = 60;
inline constexpr double right = width - 60;
inline constexpr double top = 34;
inline constexpr double bottom = height - 44;

std::string text_at(double x, double y, std::string_view anchor, std::string_view tone,
                    std::string_view text);
std::string grid_line(double x1, double y1, double x2, double y2);
std::vector<double> ticks_of(const Axis& axis);

std::string legend_entry(std::string_view tone, std::string_view label);
std::string figure(std::string_view description, std::string_view shapes_svg,
                   std::string_view legend_html);

}  // namespace joulepod::svg
