#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace joulepod {

struct Box {
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;

  [[nodiscard]] double middle() const { return x + width / 2; }
  [[nodiscard]] double bottom() const { return y + height; }
};

/// Colours that show on a light page and on a dark one.
namespace colours {
inline constexpr std::string_view text = "currentColor";
inline constexpr std::string_view host = "#8b9892";
inline constexpr std::string_view leaf = "#1a9c78";
inline constexpr std::string_view spine = "#3b82c4";
inline constexpr std::string_view core = "#8468c9";
inline constexpr std::string_view warning = "#d98a0b";
inline constexpr std::string_view error = "#e0382d";
}  // namespace colours

/// An SVG picture of a fixed width that grows downward. It takes plain text, and escapes it.
class Canvas {
 public:
  static constexpr double width = 960;

  struct Key {
    std::string_view colour;
    std::string_view label;
  };
  struct Label {
    double size = 11;
    std::string_view anchor = "start";
    std::string_view colour = colours::text;
    /// The width available. Longer text is shortened in the middle.
    double room = width;
  };

  /// `tip` shows under the pointer. `findings` goes into the attribute data-findings.
  void fill(Box box, std::string_view colour, std::string_view tip = "",
            std::string_view findings = "");
  void frame(Box box, std::string_view colour, double opacity);
  /// `path` is SVG path data. Lines lie under everything else.
  void lines(std::string_view path, double opacity, double thickness = 1);
  void label(double x, double y, std::string_view text, const Label& style);
  void legend(double y, const std::vector<Key>& keys);

  [[nodiscard]] std::string svg(double height, std::string_view description) const;

 private:
  std::string lines_;
  std::string shapes_;
};

}  // namespace joulepod
