#pragma once

#include <compare>

namespace joulepod {

/// Exponents of the base units that this domain needs.
struct Dimension {
  int joule = 0;
  int second = 0;
  int kilogram = 0;
  int metre = 0;
  int byte = 0;
  int flop = 0;
  int money = 0;

  constexpr bool operator==(const Dimension&) const = default;
};

constexpr Dimension combine(Dimension a, Dimension b, int sign) {
  return {a.joule + sign * b.joule, a.second + sign * b.second, a.kilogram + sign * b.kilogram,
          a.metre + sign * b.metre, a.byte + sign * b.byte,     a.flop + sign * b.flop,
          a.money + sign * b.money};
}

/// A number with a dimension. Make one with `700 * units::W`; read one with `power / units::kW`.
template <Dimension D>
class Quantity {
 public:
  constexpr Quantity() = default;
  constexpr explicit Quantity(double base) : base_(base) {}

  /// The value in base units: joules, seconds, kilograms, metres, bytes, FLOP.
  [[nodiscard]] constexpr double base() const { return base_; }

  constexpr auto operator<=>(const Quantity&) const = default;
  constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
  constexpr Quantity& operator-=(Quantity other) { return *this = *this - other; }
  constexpr Quantity& operator*=(double factor) { return *this = *this * factor; }

  friend constexpr Quantity operator+(Quantity a, Quantity b) {
    return Quantity(a.base_ + b.base_);
  }
  friend constexpr Quantity operator-(Quantity a, Quantity b) {
    return Quantity(a.base_ - b.base_);
  }
  friend constexpr Quantity operator*(Quantity a, double k) { return Quantity(a.base_ * k); }
  friend constexpr Quantity operator*(double k, Quantity a) { return Quantity(a.base_ * k); }
  friend constexpr Quantity operator/(Quantity a, double k) { return Quantity(a.base_ / k); }

 private:
  double base_ = 0;
};

template <Dimension D>
constexpr auto quantity_or_number(double base) {
  if constexpr (D == Dimension{}) {
    return base;
  } else {
    return Quantity<D>(base);
  }
}

template <Dimension A, Dimension B>
constexpr auto operator*(Quantity<A> a, Quantity<B> b) {
  return quantity_or_number<combine(A, B, 1)>(a.base() * b.base());
}

template <Dimension A, Dimension B>
constexpr auto operator/(Quantity<A> a, Quantity<B> b) {
  return quantity_or_number<combine(A, B, -1)>(a.base() / b.base());
}

using Duration = Quantity<Dimension{.second = 1}>;
using Frequency = Quantity<Dimension{.second = -1}>;
using Energy = Quantity<Dimension{.joule = 1}>;
using Power = Quantity<Dimension{.joule = 1, .second = -1}>;
using Mass = Quantity<Dimension{.kilogram = 1}>;
using Intensity = Quantity<Dimension{.joule = -1, .kilogram = 1}>;
using Length = Quantity<Dimension{.metre = 1}>;
using Volume = Quantity<Dimension{.metre = 3}>;
using Bytes = Quantity<Dimension{.byte = 1}>;
using Bandwidth = Quantity<Dimension{.second = -1, .byte = 1}>;
using Flops = Quantity<Dimension{.flop = 1}>;
using FlopRate = Quantity<Dimension{.second = -1, .flop = 1}>;
using Money = Quantity<Dimension{.money = 1}>;
using Price = Quantity<Dimension{.joule = -1, .money = 1}>;

namespace units {
inline constexpr Duration s{1};
inline constexpr Duration min{60};
inline constexpr Duration h{3600};
inline constexpr Duration day{86400};
inline constexpr Frequency MHz{1e6};
inline constexpr Energy J{1};
inline constexpr Energy kWh{3.6e6};
inline constexpr Energy MWh{3.6e9};
inline constexpr Power W{1};
inline constexpr Power kW{1e3};
inline constexpr Mass g{1e-3};
inline constexpr Mass kg{1};
inline constexpr Mass lb{0.45359237};
inline constexpr Intensity g_per_kWh = g / kWh;
inline constexpr Length m{1};
inline constexpr Volume litre{1e-3};
inline constexpr Bytes byte{1};
inline constexpr Bytes GB{1e9};
inline constexpr Bytes MiB{1024.0 * 1024};
inline constexpr Bytes GiB{1024.0 * 1024 * 1024};
inline constexpr Bandwidth Gbit_per_s{1e9 / 8};
inline constexpr Flops flop{1};
inline constexpr FlopRate TFLOP_per_s{1e12};
/// One unit of whichever currency the price series names.
inline constexpr Money money{1};
}  // namespace units

}  // namespace joulepod
