#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/core/time.hpp"
#include "operation/ledger/usage.hpp"

// The line that a job writes in its progress file. docs/governor.md describes it.

namespace joulepod {

inline constexpr std::size_t longest_progress_bytes = 256;

/// A job's progress, as it was last written.
struct ProgressMark {
  Instant written;
  /// What the governor follows: tokens where there are any, and otherwise steps.
  double count = 0;
  /// On the job's own clock, if it gives that too.
  std::optional<Duration> time;
  JobProgress done;
};

/// "steps=1200 tokens=4915200 seconds=341.7", "1200", or "1200 341.7". Empty for anything else,
/// such as a file that is half written.
std::optional<ProgressMark> parse_progress(std::string_view text, Instant written);

/// Padded to a fixed length, so that one write replaces the line before.
std::string progress_line(const JobProgress& done, std::optional<Duration> time = {});

/// Adds up the progress of programs that one job runs in a row, each of which counts from 0.
struct ProgressSum {
  /// Of the programs that have ended, and of the one that wrote last.
  JobProgress earlier;
  JobProgress latest;

  void add(const JobProgress& written);
  [[nodiscard]] JobProgress total() const;
};

void fields(auto& field, Like<ProgressSum> auto& sum) {
  field("earlier", sum.earlier);
  field("latest", sum.latest);
}

}  // namespace joulepod
