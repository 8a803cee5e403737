#pragma once

#include <cstdint>

#include "base/core/quantity.hpp"

namespace joulepod::study {

/// Tells stderr how far a long sweep has come: on one line of a terminal, or now and then in a log.
/// A sweep of under a second says nothing.
class Progress {
 public:
  /// `rows_on_stdout` keeps it from drawing over rows that go to the same terminal.
  explicit Progress(bool rows_on_stdout);

  void operator()(std::uint64_t done, std::uint64_t total);

 private:
  bool redraws_;
  Duration began_;
  Duration due_ = units::s;
  bool shown_ = false;
};

}  // namespace joulepod::study
