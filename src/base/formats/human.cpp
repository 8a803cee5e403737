#include "base/formats/human.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>

namespace joulepod {
namespace {

struct Scale {
  double size;
  const char* suffix;
};

/// Uses the largest of the rising `scales` that leaves a number of at least 1.
std::string scaled(double value, std::initializer_list<Scale> scales) {
  Scale chosen = *scales.begin();
  for (const Scale& scale : scales) {
    if (std::abs(value) >= 0.9995 * scale.size) chosen = scale;
  }
  return format_number(value / chosen.size) + chosen.suffix;
}

std::string with_spaced_thousands(std::string number) {
  for (auto at = std::min(number.find('.'), number.size()); at > 3; at -= 3)
    number.insert(at - 3, 1, ' ');
  return number;
}

}  // namespace

std::string format_number(double number, int digits) {
  if (number == 0 || !std::isfinite(number)) return fmt::format("{}", std::abs(number));
  const auto magnitude = [](double x) {
    return static_cast<int>(std::floor(std::log10(std::abs(x))));
  };
  const double last_digit = std::pow(10.0, magnitude(number) - digits + 1);
  const double rounded = std::round(number / last_digit) * last_digit;
  std::string text =
      fmt::format("{:.{}f}", std::abs(rounded), std::clamp(digits - 1 - magnitude(rounded), 0, 12));
  if (std::abs(rounded) >= 1e4) text = with_spaced_thousands(text);
  return number < 0 ? "-" + text : text;
}

std::string format_whole(std::uint64_t count) {
  return with_spaced_thousands(std::to_string(count));
}

std::string format_count(double count) {
  if (count < 1e6) return fmt::format("{:.0f}", count);
  return scaled(count, {{1e6, "M"}, {1e9, "B"}, {1e12, "T"}});
}

std::string format_share(double share) {
  return fmt::format("{:.1f}%", std::abs(share) < 0.0005 ? 0.0 : share * 100);
}

std::string format(Duration duration) {
  if (duration < 100 * units::s) return scaled(duration / units::s, {{1e-3, " ms"}, {1, " s"}});
  const auto minutes = std::llround(duration / units::min);
  if (minutes < 60) return fmt::format("{} min", minutes);
  if (duration >= 3 * units::day) return format_number(duration / units::day) + " days";
  if (minutes % 60 == 0) return fmt::format("{} h", minutes / 60);
  return fmt::format("{} h {:02} min", minutes / 60, minutes % 60);
}

std::string format(Power power) {
  return scaled(power / units::W, {{1, " W"}, {1e3, " kW"}, {1e6, " MW"}});
}

std::string format(Energy energy) {
  return scaled(energy / units::J,
                {{1, " J"}, {3.6e3, " Wh"}, {3.6e6, " kWh"}, {3.6e9, " MWh"}, {3.6e12, " GWh"}});
}

std::string format(Mass mass) {
  if (mass == Mass{}) return "0 kg";
  return scaled(mass / units::kg,
                {{1e-9, " \u00b5g"}, {1e-6, " mg"}, {1e-3, " g"}, {1, " kg"}, {1e3, " t"}});
}

std::string format(Volume volume) {
  return scaled(volume / units::litre, {{1, " L"}, {1e3, " m\u00b3"}});
}

std::string format(Bytes bytes) { return fmt::format("{:.1f} GiB", bytes / units::GiB); }

std::string format(Intensity intensity) {
  return format_number(intensity / units::g_per_kWh) + " g/kWh";
}

std::string format(Frequency frequency) {
  return fmt::format("{:.0f} MHz", frequency / units::MHz);
}

std::string change_of(std::optional<double> from, std::optional<double> to) {
  if (!from || !to || *from == 0) return "";
  const double change = (*to - *from) / std::abs(*from);
  return (change >= 0.0005 ? "+" : "") + format_share(change);
}

std::string counted(int count, std::string_view one, std::string_view several) {
  if (count != 1 && !several.empty()) return fmt::format("{} {}", count, several);
  return fmt::format("{} {}{}", count, one, count == 1 ? "" : "s");
}

}  // namespace joulepod
