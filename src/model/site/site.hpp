#pragma once

#include <array>
#include <optional>
#include <string>
#include <variant>

#include "base/core/named.hpp"
#include "model/site/cooling.hpp"
#include "model/site/signal.hpp"
#include "model/site/tariff.hpp"
#include "model/site/two_loop_cooling.hpp"

namespace joulepod {

/// What a carbon intensity counts. Figures on different bases must not be compared or mixed.
enum class Basis { direct, lifecycle, marginal, unstated };

inline constexpr std::array<Named<Basis>, 4> basis_names{{{"direct", Basis::direct},
                                                          {"lifecycle", Basis::lifecycle},
                                                          {"marginal", Basis::marginal},
                                                          {"unstated", Basis::unstated}}};
inline std::string_view name_of(Basis basis) { return name_in(basis_names, basis); }
inline Result<Basis> parse_basis(std::string_view text) {
  return parse_named(basis_names, text, "basis");
}

struct Grid {
  Signal g_per_kwh;
  Basis basis = Basis::unstated;
};

struct Weather {
  Signal temperature_c;
  Signal humidity_percent;
  std::optional<Length> elevation;
};

struct FixedPue {
  double pue = 1;
  /// True if the user gave neither a PUE nor weather.
  bool assumed = false;
};

struct ModelledCooling {
  CoolingPlant plant;
  Weather weather;
  /// In place of the plant's design. Only a study sets it: a search would chase the dip in its PUE.
  std::optional<TwoLoopCooling> two_loop;
};

struct Site {
  std::string name;
  std::optional<Grid> grid;
  std::optional<Tariff> tariff;
  std::variant<FixedPue, ModelledCooling> cooling;
};

}  // namespace joulepod
