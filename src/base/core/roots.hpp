#pragma once

#include <functional>

namespace joulepod {

/// An interval that holds the answer.
struct Bracket {
  double low = 0;
  double high = 0;
};

/// Where a smooth, rising function crosses zero, to twelve digits. If it does not cross within the
/// bracket, the nearer end.
double find_root(const std::function<double(double)>& rising, Bracket within);

/// Narrows the bracket to a billionth of its width round the point at which `holds` turns true and
/// stays so. For a function with steps, where the side of the answer matters.
Bracket find_threshold(const std::function<bool(double)>& holds, Bracket within);

}  // namespace joulepod
