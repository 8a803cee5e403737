#include "inputs/site/grid_outages.hpp"

#include <set>
#include <span>

#include "base/core/statistics.hpp"

namespace joulepod {
namespace {

/// Assumed: a value is near 0 under this share of the series' median, or under so many g/kWh.
constexpr double near_zero_share = 0.25;
constexpr double near_zero_g_per_kwh = 10;
/// Assumed: no source fails on this many separate days.
constexpr std::size_t many_zero_days = 20;

/// The samples from `first` up to, but not including, `last`.
struct ZeroStretch {
  std::size_t first = 0;
  std::size_t last = 0;
};

std::vector<ZeroStretch> zero_stretches(std::span<const GridSample> samples) {
  std::vector<ZeroStretch> stretches;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (samples[i].g_per_kwh != 0) continue;
    if (stretches.empty() || stretches.back().last != i) stretches.push_back({.first = i});
    stretches.back().last = i + 1;
  }
  return stretches;
}

/// One long outage counts once, as only the days on which a stretch starts are counted.
bool is_often_at_zero(std::span<const GridSample> samples, std::span<const ZeroStretch> stretches) {
  std::set<Instant> days;
  for (const GridSample& sample : samples) days.insert(floor_to(sample.time, units::day));
  std::set<Instant> zero_days;
  for (const ZeroStretch& stretch : stretches)
    zero_days.insert(floor_to(samples[stretch.first].time, units::day));
  const bool every_day = zero_days.size() == days.size() && stretches.size() > 1;
  const bool every_third_day = zero_days.size() >= 3 && 3 * zero_days.size() >= days.size();
  return every_day || every_third_day || zero_days.size() >= many_zero_days;
}

std::optional<double> median_above_zero(std::span<const GridSample> samples) {
  std::vector<double> values;
  for (const GridSample& sample : samples) {
    if (sample.g_per_kwh > 0) values.push_back(sample.g_per_kwh);
  }
  if (values.empty()) return std::nullopt;
  return median(values);
}

}  // namespace

std::vector<GridSample> outage_zeros(std::vector<GridSample> samples, Basis basis) {
  if (basis == Basis::marginal) return {};
  std::ranges::stable_sort(samples, {}, &GridSample::time);
  const std::vector<ZeroStretch> stretches = zero_stretches(samples);
  if (stretches.empty() || is_often_at_zero(samples, stretches)) return {};
  const std::optional<double> median = median_above_zero(samples);
  if (!median) return {};
  const double near_zero = std::max(near_zero_share * *median, near_zero_g_per_kwh);
  std::vector<GridSample> zeros;
  for (const ZeroStretch& stretch : stretches) {
    const bool came_down = stretch.first > 0 && samples[stretch.first - 1].g_per_kwh <= near_zero;
    const bool went_up =
        stretch.last < samples.size() && samples[stretch.last].g_per_kwh <= near_zero;
    if (came_down || went_up) continue;
    for (std::size_t i = stretch.first; i < stretch.last; ++i) zeros.push_back(samples[i]);
  }
  return zeros;
}

std::string outage_warning(const std::vector<GridSample>& zeros) {
  return fmt::format(
      "0 g/kWh at {} is taken as a gap, since this grid is otherwise far from 0 ({} such {} in "
      "all); write 0.001 for a 0 that is true",
      format_rfc3339(zeros.front().time), zeros.size(), zeros.size() == 1 ? "value" : "values");
}

}  // namespace joulepod
