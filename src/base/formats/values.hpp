#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/core/named.hpp"
#include "base/core/quantity.hpp"
#include "base/core/result.hpp"

/// Values as people type them in flags and settings files: "6h", "40kW", "3%", "10B".
namespace joulepod {

template <class T>
using Parser = std::function<Result<T>(std::string_view)>;

/// A finite number with a decimal point, and nothing else.
std::optional<double> to_number(std::string_view text);

Result<std::string> parse_text(std::string_view text);
Result<bool> parse_bool(std::string_view text);
Parser<double> number_in(double least, double most);
Parser<int> integer_in(int least, int most);
/// A positive whole count with an optional k, M, B or T: "1.5T".
Result<double> parse_count(std::string_view text);
/// "80%" or 0.8.
Parser<double> share_in(double least, double most);

/// A positive span, in one unit or several: "90min", "1d 12h".
Result<Duration> parse_duration(std::string_view text);
/// Also takes "0" and "0s".
Result<Duration> parse_duration_or_zero(std::string_view text);
Parser<Duration> duration_in(Duration least, Duration most);
Result<Mass> parse_mass(std::string_view text);
Result<Power> parse_power(std::string_view text);
Result<Bytes> parse_bytes(std::string_view text);
Result<Bandwidth> parse_bandwidth(std::string_view text);
Result<FlopRate> parse_flop_rate(std::string_view text);
/// The power or the clock of one GPU, which a wrong unit would put far out of range.
Result<Power> parse_gpu_power(std::string_view text);
Result<Frequency> parse_gpu_clock(std::string_view text);
Result<Length> parse_altitude(std::string_view text);

template <class T, std::size_t N>
Parser<T> one_of(const std::array<Named<T>, N>& names) {
  return [&names](std::string_view text) { return parse_named(names, text, "value"); };
}

struct NumberAndUnit {
  double number = 0;
  std::string_view unit;
};

/// Splits "40 kW" after its number. Empty if the text does not open with one.
std::optional<NumberAndUnit> split_unit(std::string_view text);

}  // namespace joulepod
