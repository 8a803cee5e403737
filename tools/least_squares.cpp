#include "least_squares.hpp"

#include <cmath>
#include <unsupported/Eigen/NonLinearOptimization>

namespace joulepod {
namespace {

/// The problem in the form that Eigen's solver asks for. Its variables are the logarithms of the
/// unknowns over their priors, which keeps them positive and alike in scale.
struct Problem {
  const std::vector<Unknown>& unknowns;
  const Residuals& residuals;
  std::vector<double> priors;
  int measurements = 0;

  [[nodiscard]] int inputs() const { return static_cast<int>(unknowns.size()); }
  [[nodiscard]] int values() const { return measurements + inputs(); }

  int operator()(const Eigen::VectorXd& x, Eigen::VectorXd& out) const {
    for (int i = 0; i < inputs(); ++i) {
      *unknowns[i].value = priors[i] * std::exp(x[i]);
      out[measurements + i] = unknowns[i].stiffness * x[i];
    }
    const std::vector<double> errors = residuals();
    std::copy(errors.begin(), errors.end(), out.data());
    return 0;
  }

  int df(const Eigen::VectorXd& x, Eigen::MatrixXd& jacobian) const {
    constexpr double nudge = 1e-5;
    Eigen::VectorXd here(values());
    Eigen::VectorXd there(values());
    (*this)(x, here);
    for (int i = 0; i < inputs(); ++i) {
      Eigen::VectorXd moved = x;
      moved[i] += nudge;
      (*this)(moved, there);
      jacobian.col(i) = (there - here) / nudge;
    }
    return 0;
  }
};

}  // namespace

void fit(const std::vector<Unknown>& unknowns, const Residuals& residuals) {
  Problem problem{unknowns, residuals, {}, static_cast<int>(residuals().size())};
  for (const Unknown& unknown : unknowns) problem.priors.push_back(*unknown.value);
  Eigen::VectorXd x = Eigen::VectorXd::Zero(problem.inputs());
  Eigen::LevenbergMarquardt<Problem> solver(problem);
  solver.parameters.factor = 1;
  solver.parameters.ftol = 1e-5;
  solver.parameters.maxfev = 60;
  solver.minimize(x);
  Eigen::VectorXd last(problem.values());
  problem(x, last);
}

double robust(double residual, double scale) {
  const double ratio = residual / scale;
  return std::copysign(scale * std::sqrt(2 * (std::sqrt(1 + ratio * ratio) - 1)), residual);
}

}  // namespace joulepod
