#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/core/quantity.hpp"

/// Figures for people: rounded to the digits that mean something, in a unit that suits their size.
namespace joulepod {

/// To three significant digits, with spaces between thousands: "0.0412", "4.12", "41 200".
std::string format_number(double number, int digits = 3);
/// Every digit: "1 048 576".
std::string format_whole(std::uint64_t count);
/// "70.6B"
std::string format_count(double count);
/// "4.1%"
std::string format_share(double share);

std::string format(Duration duration);
std::string format(Power power);
std::string format(Energy energy);
std::string format(Mass mass);
std::string format(Volume volume);
std::string format(Bytes bytes);
std::string format(Intensity intensity);
std::string format(Frequency frequency);

template <class T>
std::string format(const std::optional<T>& value) {
  return value ? format(*value) : "unknown";
}

/// "-4.1%", or nothing where either figure is unknown.
std::string change_of(std::optional<double> from, std::optional<double> to);

template <Dimension D>
std::string change_of(const std::optional<Quantity<D>>& from,
                      const std::optional<Quantity<D>>& to) {
  return from && to ? change_of(from->base(), to->base()) : "";
}

/// "1 link", "2 links"
std::string counted(int count, std::string_view one, std::string_view several = "");

}  // namespace joulepod
