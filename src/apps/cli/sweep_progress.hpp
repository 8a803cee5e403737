#pragma once

#include <cstdint>

#include "base/core/quantity.hpp"

namespace joulepod {

/// Shows on stderr how far a long sweep has come: on one line of a terminal, or now and then in a
/// log. A sweep of under a second shows nothing.
class SweepProgress {
 public:
  /// `rows_on_stdout` keeps it from drawing over rows that go to the same terminal.
  explicit SweepProgress(bool rows_on_stdout);

  void operator()(std::uint64_t done, std::uint64_t total);

 private:
  bool redraws_;
  Duration began_;
  Duration due_ = units::s;
  bool shown_ = false;
};

}  // namespace joulepod
