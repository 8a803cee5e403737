#pragma once

#include <vector>

namespace joulepod {

/// The value whose rank is nearest to that share of the way from the least to the greatest, and of
/// two such the lower. There must be a value.
double quantile(std::vector<double> values, double share);

/// Of an even number, the mean of the middle two. There must be a value.
double median(std::vector<double> values);

/// The chance that a standard normal variable is below this.
double normal_cdf(double deviations);

}  // namespace joulepod
