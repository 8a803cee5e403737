#include "base/core/statistics.hpp"

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>

namespace joulepod {

double quantile(std::vector<double> values, double share) {
  const double position = share * static_cast<double>(values.size() - 1);
  const auto wanted = values.begin() + std::lround(std::ceil(position - 0.5));
  std::ranges::nth_element(values, wanted);
  return *wanted;
}

double median(std::vector<double> values) { return boost::math::statistics::median(values); }

double normal_cdf(double deviations) {
  using namespace boost::math::policies;
  using NanGivesNan = policy<domain_error<ignore_error>>;
  return cdf(boost::math::normal_distribution<double, NanGivesNan>(), deviations);
}

}  // namespace joulepod
