#pragma once

#include <string>
#include <vector>

#include "base/formats/json.hpp"

namespace joulepod {

/// How predictions compare with the runs that were measured.
class ErrorTally {
 public:
  /// `error` is predicted over measured, less 1.
  void add(double error, bool in_range);

  /// Empty, or null, if nothing was measured.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] Json json() const;

 private:
  [[nodiscard]] double share_in_range() const;

  std::vector<double> errors_;
  int in_range_ = 0;
};

}  // namespace joulepod
