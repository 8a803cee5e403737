#include "base/core/roots.hpp"

#include <boost/math/tools/roots.hpp>
#include <boost/math/tools/toms748_solve.hpp>
#include <cstdint>

namespace joulepod {

double find_root(const std::function<double(double)>& rising, Bracket within) {
  const double at_low = rising(within.low);
  if (!(at_low < 0) || !(within.low < within.high)) return within.low;
  const double at_high = rising(within.high);
  if (!(at_high > 0)) return within.high;
  const boost::math::tools::eps_tolerance<double> twelve_digits(42);
  std::uintmax_t most_steps = 100;
  const auto [low, high] = boost::math::tools::toms748_solve(
      std::cref(rising), within.low, within.high, at_low, at_high, twelve_digits, most_steps);
  return (low + high) / 2;
}

Bracket find_threshold(const std::function<bool(double)>& holds, Bracket within) {
  if (!(within.low < within.high)) return within;
  const auto side = [&](double x) {
    const bool above = x == within.high || (x != within.low && holds(x));
    return above ? 1.0 : -1.0;
  };
  const double width = 1e-9 * (within.high - within.low);
  const auto is_narrow = [width](double low, double high) { return high - low <= width; };
  const auto [low, high] = boost::math::tools::bisect(side, within.low, within.high, is_narrow);
  return {low, high};
}

}  // namespace joulepod
