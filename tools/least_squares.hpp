#pragma once

#include <functional>
#include <vector>

namespace joulepod {

/// A positive constant to fit. Its value on entry is both the start and the prior.
struct Unknown {
  double* value = nullptr;
  /// How hard the prior holds: the residual that a change by a factor of e costs.
  double stiffness = 0;
};

using Residuals = std::function<std::vector<double>()>;

/// Moves the unknowns to the least sum of squared residuals, priors included.
void fit(const std::vector<Unknown>& unknowns, const Residuals& residuals);

/// Rescales a residual so that its square grows only linearly past `scale` (pseudo-Huber), and one
/// odd measurement cannot drag the fit.
double robust(double residual, double scale);

}  // namespace joulepod
