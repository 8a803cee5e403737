#include "ledger/telemetry.hpp"

#include "core/limits.hpp"

namespace joulepod {
namespace {

Duration usual_spacing(const std::vector<GpuSeries::Point>& points) {
  std::vector<Duration> steps;
  for (std::size_t i = 1; i < points.size(); ++i)
    steps.push_back(points[i].time - points[i - 1].time);
  std::ranges::sort(steps);
  return steps.empty() ? Duration{} : steps[(steps.size() - 1) / 2];
}

}  // namespace

std::vector<Reading> readings_of(GpuSeries series, Duration bucket, Period period) {
  const bool counted = series.counter.size() > 1;
  std::vector<GpuSeries::Point>& points = counted ? series.counter : series.power;
  // Each MIG slice repeats its board's figure.
  std::ranges::stable_sort(points, {}, &GpuSeries::Point::time);
  std::vector<GpuSeries::Point> distinct;
  for (GpuSeries::Point& point : points) {
    if (distinct.empty() || distinct.back().time != point.time) {
      distinct.push_back(std::move(point));
    } else if (distinct.back().job_id != point.job_id) {
      distinct.back().job_id.clear();
    }
  }
  const Duration longest_gap =
      counted ? units::day : std::clamp(3 * usual_spacing(distinct), 5 * units::min, units::h);

  std::vector<Reading> readings;
  double owed_mj = 0;
  for (std::size_t i = 1; i < distinct.size(); ++i) {
    const GpuSeries::Point& a = distinct[i - 1];
    const GpuSeries::Point& b = distinct[i];
    const Duration length = b.time - a.time;
    const double mj =
        counted ? b.value - a.value : (a.value + b.value) / 2 * (length / units::s) * 1000;
    if (length > longest_gap || mj < 0 || mj > 1e13) continue;
    const Period kept = Period{a.time, b.time}.clipped_to(period);
    for (Instant begin = floor_to(kept.begin, bucket); begin < kept.end; begin = begin + bucket) {
      const Period part = kept.clipped_to({begin, begin + bucket});
      if (to_ms(part.end) <= to_ms(part.begin)) continue;
      if (readings.empty() || readings.back().bucket_ms != to_ms(begin) ||
          readings.back().end_ms != to_ms(part.begin) || readings.back().job_id != a.job_id) {
        readings.push_back({series.node, to_ms(begin), series.gpu, to_ms(part.begin), 0, 0,
                            counted ? Method::counter : Method::integrated, a.job_id,
                            series.model});
      }
      // What rounding leaves over is carried on, so that the sum stays exact.
      owed_mj += mj * (part.length() / length);
      readings.back().end_ms = to_ms(part.end);
      readings.back().gpu_mj += std::llround(owed_mj);
      owed_mj -= std::round(owed_mj);
    }
  }
  return readings;
}

}  // namespace joulepod
