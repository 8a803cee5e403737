#include "base/formats/values.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <initializer_list>

#include "base/core/text.hpp"

namespace joulepod {
namespace {

struct Unit {
  std::string_view symbol;
  double size;
  /// Set where another case means another unit, as with MW and mW, or GB and Gb.
  bool exact_case = false;
};

/// A kind of quantity. Messages use the first unit in their examples.
struct Measure {
  std::string_view name;
  std::initializer_list<Unit> units;
};

Result<double> size_of(const NumberAndUnit& value, const Measure& measure) {
  std::vector<std::string> spellings;
  for (const Unit& unit : measure.units) {
    if (value.unit == unit.symbol ||
        (!unit.exact_case && lower(value.unit) == lower(unit.symbol))) {
      return value.number * unit.size;
    }
    spellings.push_back(fmt::format("{}{}", value.number, unit.symbol));
  }
  if (value.unit.starts_with(',')) {
    return bad_input("has a comma; use a point for decimals and no thousands separator");
  }
  spellings.resize(std::min<std::size_t>(spellings.size(), 4));
  if (value.unit.empty()) return bad_input("has no unit; write {}", join(spellings, " or "));
  return bad_input("is not {}: the unit {} does not fit; write {}", measure.name, quote(value.unit),
                   join(spellings, " or "));
}

/// Reads `part`, and words any error about the `whole` value that the user typed.
Result<double> read_measure(std::string_view part, std::string_view whole, const Measure& measure) {
  const auto value = split_unit(part);
  if (!value) {
    return bad_input("{} is not {}; write a number and a unit, such as 6{}", quote(whole),
                     measure.name, measure.units.begin()->symbol);
  }
  const auto size = size_of(*value, measure);
  if (!size) return bad_input("{} {}", quote(whole), size.error().message);
  return *size;
}

template <class Q>
Result<Q> positive(double base, std::string_view text) {
  if (base <= 0) return bad_input("{} must be above zero", quote(text));
  if (base < 1e-12 || base > 1e21) return bad_input("{} is out of range", quote(text));
  return Q(base);
}

template <class Q>
Result<Q> parse_positive(std::string_view text, const Measure& measure) {
  return positive<Q>(TRY(read_measure(text, text, measure)), text);
}

/// The sum of parts such as "1d 12h".
Result<double> total_seconds(std::string_view text) {
  static const Measure measure{
      "a duration", {{"h", 3600},      {"min", 60},       {"s", 1},        {"d", 86400},
                     {"m", 60, true},  {"ms", 1e-3},      {"us", 1e-6},    {"sec", 1},
                     {"second", 1},    {"seconds", 1},    {"mins", 60},    {"minute", 60},
                     {"minutes", 60},  {"hr", 3600},      {"hrs", 3600},   {"hour", 3600},
                     {"hours", 3600},  {"day", 86400},    {"days", 86400}, {"w", 604800, true},
                     {"week", 604800}, {"weeks", 604800}, {"y", 31557600}, {"years", 31557600},
                     {"secs", 1}}};
  double seconds = 0;
  std::string_view rest = trim(text);
  do {
    // A part ends where a digit follows its unit.
    std::size_t length = rest.size();
    const auto value = split_unit(rest);
    if (value && !value->unit.empty() && is_letter(value->unit[0])) {
      length = rest.find_first_of("0123456789", value->unit.data() - rest.data());
    }
    seconds += TRY(read_measure(rest.substr(0, length), text, measure));
    rest.remove_prefix(std::min(length, rest.size()));
  } while (!rest.empty());
  return seconds;
}

}  // namespace

std::optional<NumberAndUnit> split_unit(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || !std::isfinite(number)) return std::nullopt;
  return NumberAndUnit{number, trim(text.substr(end - text.data()))};
}

std::optional<double> to_number(std::string_view text) {
  const auto value = split_unit(text);
  if (!value || !value->unit.empty()) return std::nullopt;
  return value->number;
}

Result<std::string> parse_text(std::string_view text) { return std::string(trim(text)); }

Result<bool> parse_bool(std::string_view text) {
  const std::string word = lower(trim(text));
  if (word == "true" || word == "yes" || to_number(word) == 1) return true;
  if (word == "false" || word == "no" || to_number(word) == 0) return false;
  return bad_input("{} is neither true nor false", quote(text));
}

Parser<double> number_in(double least, double most) {
  return [=](std::string_view text) -> Result<double> {
    const auto number = to_number(text);
    if (number && *number >= least && *number <= most) return *number;
    return bad_input("{} is not a number from {} to {}", quote(text), least, most);
  };
}

Parser<int> integer_in(int least, int most) {
  return [=](std::string_view text) -> Result<int> {
    const auto number = to_number(text);
    if (number && *number >= least && *number <= most && *number == std::floor(*number)) {
      return static_cast<int>(*number);
    }
    return bad_input("{} is not a whole number from {} to {}", quote(text), least, most);
  };
}

Result<double> parse_count(std::string_view text) {
  const double count = TRY(parse_positive<double>(
      text, {"a count", {{"k", 1e3}, {"M", 1e6}, {"B", 1e9}, {"T", 1e12}, {"G", 1e9}, {"", 1}}}));
  if (count < 1) return bad_input("{} must be at least 1", quote(text));
  return std::round(count);
}

Parser<double> share_in(double least, double most) {
  return [=](std::string_view text) -> Result<double> {
    if (const auto value = split_unit(text); value && (value->unit.empty() || value->unit == "%")) {
      const double share = value->unit.empty() ? value->number : value->number / 100;
      if (share >= least && share <= most) return share;
    }
    return bad_input("{} is not a share from {:g}% to {:g}%; write it as \"80%\" or 0.8",
                     quote(text), least * 100, most * 100);
  };
}

Result<Duration> parse_duration(std::string_view text) {
  return positive<Duration>(TRY(total_seconds(text)), text);
}

Result<Duration> parse_duration_or_zero(std::string_view text) {
  if (to_number(text) == 0) return Duration{};
  const double seconds = TRY(total_seconds(text));
  if (seconds == 0) return Duration{};
  if (seconds < 0) return bad_input("{} must not be negative", quote(text));
  return positive<Duration>(seconds, text);
}

Parser<Duration> duration_in(Duration least, Duration most) {
  return [=](std::string_view text) -> Result<Duration> {
    const Duration span = TRY(parse_duration(text));
    if (span >= least && span <= most) return span;
    return bad_input("{} is not from {:g}s to {:g}h", quote(text), least / units::s,
                     most / units::h);
  };
}

Result<Mass> parse_mass(std::string_view text) {
  return parse_positive<Mass>(text, {"a mass", {{"kg", 1}, {"g", 1e-3}, {"t", 1e3}}});
}

Result<Power> parse_power(std::string_view text) {
  return parse_positive<Power>(
      text, {"a power", {{"kW", 1e3}, {"W", 1}, {"MW", 1e6, true}, {"GW", 1e9}}});
}

Result<Bytes> parse_bytes(std::string_view text) {
  return parse_positive<Bytes>(text, {"a size",
                                      {{"GiB", units::GiB.base()},
                                       {"GB", 1e9, true},
                                       {"MiB", 1024.0 * 1024},
                                       {"MB", 1e6, true},
                                       {"TB", 1e12, true}}});
}

Result<Bandwidth> parse_bandwidth(std::string_view text) {
  return parse_positive<Bandwidth>(text, {"a bandwidth",
                                          {{"GB/s", 1e9, true},
                                           {"Gb/s", 1e9 / 8, true},
                                           {"TB/s", 1e12, true},
                                           {"MB/s", 1e6, true},
                                           {"Gbps", 1e9 / 8, true}}});
}

Result<FlopRate> parse_flop_rate(std::string_view text) {
  return parse_positive<FlopRate>(
      text, {"a FLOP rate", {{"TFLOP/s", 1e12}, {"PFLOP/s", 1e15}, {"TFLOPS", 1e12}}});
}

Result<Power> parse_gpu_power(std::string_view text) {
  const double watts = TRY(read_measure(text, text, {"a power", {{"W", 1}, {"kW", 1e3}}}));
  if (watts < 1 || watts > 2e4) return bad_input("{} is not a power from 1W to 20kW", quote(text));
  return watts * units::W;
}

Result<Frequency> parse_gpu_clock(std::string_view text) {
  const double mhz = TRY(read_measure(text, text, {"a clock rate", {{"MHz", 1}, {"GHz", 1e3}}}));
  if (mhz < 50 || mhz > 1e4) return bad_input("{} is not a clock from 50MHz to 10GHz", quote(text));
  return mhz * units::MHz;
}

Result<Length> parse_altitude(std::string_view text) {
  const double metres =
      TRY(read_measure(text, text, {"an altitude", {{"m", 1}, {"ft", 0.3048}, {"km", 1e3}}}));
  if (metres < -500 || metres > 6000) {
    return bad_input("{} is not an altitude from -500m to 6000m", quote(text));
  }
  return metres * units::m;
}

}  // namespace joulepod
