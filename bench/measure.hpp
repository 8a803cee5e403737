#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "model/workload/error_summary.hpp"
#include "support/process.hpp"

namespace joulepod::test {

struct Cost {
  double seconds = 0;
  double peak_mb = 0;
};

/// Of one whole process, from fork to exit.
inline Cost cost_of(const Words& arguments, const Words& environment = {}) {
  const auto start = std::chrono::steady_clock::now();
  Process process(Words{joulepod_path()} + arguments, environment);
  const Finished done = process.wait();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  if (done.status != 0) throw std::runtime_error(done.err);
  return {taken.count(), done.peak_mb};
}

inline void print_figure(std::string_view what, double value, std::string_view unit,
                         std::string_view target = "") {
  fmt::print("{:<64}{:>10.4g} {:<8}{}{}\n", what, value, unit, target.empty() ? "" : "target ",
             target);
}

/// A benchmark's main.
inline int run_benchmark(const std::function<void()>& benchmark) {
  try {
    benchmark();
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "error: %s\n", error.what()));
    return 1;
  }
}

}  // namespace joulepod::test
