#include "base/formats/recording.hpp"

#include <algorithm>

namespace joulepod {
namespace {

struct Sample {
  Instant time;
  double value = 0;
  std::size_t row = 0;
};

Result<std::vector<Sample>> sorted_samples(const Table& table, const Times& times,
                                           const Numbers& values) {
  std::vector<Sample> samples;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (times[row] && values[row]) samples.push_back({*times[row], *values[row], row});
  }
  if (samples.empty())
    return bad_input("{}: the column of values is blank in every row", table.where_header());
  std::ranges::stable_sort(samples, {}, &Sample::time);
  for (std::size_t i = 1; i < samples.size(); ++i) {
    const Sample& earlier = samples[i - 1];
    if (samples[i].time == earlier.time && samples[i].value != earlier.value) {
      return bad_input(
          "{}: {} has another value at {}; keep one row for each time and one place in a file, and "
          "add --timezone if the times are local and repeat when daylight saving ends",
          table.where(samples[i].row), format_rfc3339(earlier.time), table.where(earlier.row));
    }
  }
  const auto same_time = [](const Sample& a, const Sample& b) { return a.time == b.time; };
  samples.erase(std::unique(samples.begin(), samples.end(), same_time), samples.end());
  return samples;
}

}  // namespace

Result<Recording> to_recording(const Table& table, const Times& times, const Numbers& values,
                               Warnings& warnings) {
  const std::vector<Sample> samples = TRY(sorted_samples(table, times, values));
  std::vector<Instant> edges;
  std::vector<double> held;
  edges.reserve(samples.size() + 1);
  held.reserve(samples.size());
  for (const Sample& sample : samples) {
    edges.push_back(sample.time);
    held.push_back(sample.value);
  }
  const Duration step = usual_step(edges);
  // The last value fills a gap of up to a day. The typical daily cycle fills a longer one.
  const Duration longest_hold = std::max(units::day, 4 * step);
  std::vector<Period> gaps;
  std::vector<std::size_t> rows_after_holes;
  for (std::size_t i = 1; i < edges.size(); ++i) {
    const Duration since_last = edges[i] - edges[i - 1];
    if (since_last > longest_hold) {
      gaps.push_back({edges[i - 1] + step, edges[i]});
    } else if (since_last > 1.5 * step) {
      rows_after_holes.push_back(samples[i].row);
    }
  }
  edges.push_back(edges.back() + step);
  if (!rows_after_holes.empty()) {
    warnings.push_back(fmt::format(
        "{}: values are missing before this row ({} short {} in all); the last value holds",
        table.where(rows_after_holes.front()), rows_after_holes.size(),
        rows_after_holes.size() == 1 ? "gap" : "gaps"));
  }
  return Recording{{std::move(edges), std::move(held)}, std::move(gaps)};
}

}  // namespace joulepod
