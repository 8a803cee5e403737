#include "operation/ledger/import/telemetry.hpp"

#include "operation/ledger/import/counter_spans.hpp"

namespace joulepod {
namespace {

/// Assumed: the power on both sides of some bad samples says nothing of a longer time.
constexpr Duration longest_estimate = units::h;

/// From one sample's time to the next.
struct SeriesStep {
  Period period;
  std::string job_id;
  std::optional<KnownEnergy> known;
  Activity activity = Activity::unknown;
};

/// Each MIG slice repeats its board's figure.
std::vector<GpuSeries::Point> one_for_each_time(std::vector<GpuSeries::Point> points) {
  std::ranges::stable_sort(points, {}, &GpuSeries::Point::time);
  std::vector<GpuSeries::Point> distinct;
  for (GpuSeries::Point& point : points) {
    if (distinct.empty() || distinct.back().time != point.time) {
      distinct.push_back(std::move(point));
      continue;
    }
    GpuSeries::Point& kept = distinct.back();
    if (kept.job_id != point.job_id) kept.job_id.clear();
    if (is_blank_sample(kept.value)) kept.value = point.value;
  }
  return distinct;
}

std::vector<GpuSeries::Point> all_sample_times(const GpuSeries& series) {
  std::vector<GpuSeries::Point> points;
  std::ranges::set_union(series.counter, series.power, std::back_inserter(points), {},
                         &GpuSeries::Point::time, &GpuSeries::Point::time);
  return points;
}

/// The counter's share of a step, which lies within one span or none.
std::optional<Energy> counted_in(Period step, std::span<const CounterSpan> spans) {
  const auto span = std::ranges::upper_bound(
      spans, step.begin, {}, [](const CounterSpan& each) { return each.period.end; });
  if (span == spans.end() || span->period.begin > step.begin) return std::nullopt;
  return span->energy * (step.length() / span->period.length());
}

/// A gap in the samples that the counter does not bridge has no step.
std::vector<SeriesStep> measured_steps(const GpuSeries& series, GpuRating rating,
                                       std::vector<BadSample>& left_out) {
  const SampledPower power(series.power, rating, left_out);
  const std::vector<CounterSpan> spans = counter_spans(series.counter, power, rating, left_out);
  // The catalogue says of each GPU that it has whether the counter covers more than that GPU.
  if (!rating.limit) rating.rest_of_module = steady_excess(spans, power);

  const std::vector<GpuSeries::Point> times = all_sample_times(series);
  const Duration longest_gap = longest_sample_gap(times);
  std::vector<SeriesStep> steps;
  for (std::size_t i = 1; i < times.size(); ++i) {
    const Period period{times[i - 1].time, times[i].time};
    const auto known = best_gpu_energy(counted_in(period, spans), power.mean_over(period),
                                       period.length(), rating);
    if (known && known->fault) left_out.push_back({.fault = *known->fault, .time = period.end});
    if (known || period.length() <= longest_gap)
      steps.push_back({.period = period, .job_id = times[i - 1].job_id, .known = known});
  }
  return steps;
}

/// The mean power of the steps that touch those from `first` up to, but not including, `last`.
std::optional<Power> power_around(std::span<const SeriesStep> steps, std::size_t first,
                                  std::size_t last) {
  Power sum;
  int count = 0;
  const auto add = [&](const SeriesStep& step) {
    sum += step.known->energy / step.period.length();
    ++count;
  };
  if (first > 0 && steps[first - 1].period.end == steps[first].period.begin) add(steps[first - 1]);
  if (last < steps.size() && steps[last].period.begin == steps[last - 1].period.end)
    add(steps[last]);
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

void estimate_unknown_steps(std::span<SeriesStep> steps) {
  for (std::size_t first = 0; first < steps.size();) {
    if (steps[first].known) {
      ++first;
      continue;
    }
    std::size_t last = first + 1;
    while (last < steps.size() && !steps[last].known &&
           steps[last].period.begin == steps[last - 1].period.end) {
      ++last;
    }
    const Duration length = steps[last - 1].period.end - steps[first].period.begin;
    const std::optional<Power> power = power_around(steps, first, last);
    for (; first < last; ++first) {
      if (!power || length > longest_estimate) continue;
      steps[first].known =
          KnownEnergy{.energy = *power * steps[first].period.length(), .method = Method::estimated};
    }
  }
}

void classify_steps(std::span<SeriesStep> steps, const GpuSeries& series,
                    const ActivityRules& rules) {
  const Duration longest_gap = longest_sample_gap(all_sample_times(series));
  std::vector<Spell> spells;
  for (const SeriesStep& step : steps) {
    GpuCounters counters = series.activity.within(step.period);
    // The counters are of the step's end, and so is the power where it was sampled then.
    const auto power =
        std::ranges::lower_bound(series.power, step.period.end, {}, &GpuSeries::Point::time);
    if (power != series.power.end() && power->time == step.period.end &&
        !is_blank_sample(power->value)) {
      counters.power = power->value * units::W;
    } else if (step.known) {
      counters.power = step.known->energy / step.period.length();
    }
    // The counter bridges a gap for the energy, but nothing says what the GPU did in it.
    const bool is_gap = step.period.length() > longest_gap;
    extend_spells(spells,
                  {.begin = step.period.begin.since_epoch,
                   .end = step.period.end.since_epoch,
                   .activity = is_gap ? Activity::unknown : classify(counters, rules.envelope)},
                  rules.thresholds);
  }
  auto spell = spells.begin();
  for (SeriesStep& step : steps) {
    while (spell->end < step.period.end.since_epoch) ++spell;
    step.activity = spell->counts_as();
  }
}

/// Adds steps up to one reading for each bucket, job and method.
class ReadingBuckets {
 public:
  ReadingBuckets(const GpuSeries& series, Duration bucket) : series_(series), bucket_(bucket) {}

  void add(const SeriesStep& step, Period kept) {
    for (Instant begin = floor_to(kept.begin, bucket_); begin < kept.end; begin = begin + bucket_) {
      const Period part = kept.clipped_to({begin, begin + bucket_});
      if (to_ms(part.end) <= to_ms(part.begin)) continue;
      Reading& reading = reading_for(step, to_ms(begin), to_ms(part.begin));
      // What rounding leaves over is carried on, so that the sum stays exact.
      owed_mj_ += step.known->energy / units::J * 1000 * (part.length() / step.period.length());
      const GpuAmount added{.gpu_ms = to_ms(part.end) - to_ms(part.begin),
                            .gpu_mj = std::llround(owed_mj_)};
      reading.end_ms = to_ms(part.end);
      reading.gpu_mj += added.gpu_mj;
      if (step.activity != Activity::unknown) reading.activity[step.activity] += added;
      owed_mj_ -= std::round(owed_mj_);
    }
  }

  std::vector<Reading> take() { return std::move(readings_); }

 private:
  Reading& reading_for(const SeriesStep& step, std::int64_t bucket_ms, std::int64_t start_ms) {
    const bool continues = !readings_.empty() && readings_.back().bucket_ms == bucket_ms &&
                           readings_.back().end_ms == start_ms &&
                           readings_.back().job_id == step.job_id &&
                           readings_.back().method == step.known->method;
    if (!continues) {
      readings_.push_back({.node = series_.node,
                           .bucket_ms = bucket_ms,
                           .gpu = series_.gpu,
                           .start_ms = start_ms,
                           .method = step.known->method,
                           .job_id = step.job_id,
                           .gpu_model = series_.model});
    }
    return readings_.back();
  }

  const GpuSeries& series_;
  Duration bucket_;
  std::vector<Reading> readings_;
  double owed_mj_ = 0;
};

}  // namespace

SeriesReadings readings_of(GpuSeries series, const GpuRating& rating, Duration bucket,
                           Period period, const ActivityRules& rules) {
  series.power = one_for_each_time(std::move(series.power));
  series.counter = one_for_each_time(std::move(series.counter));
  SeriesReadings result;
  std::vector<SeriesStep> steps = measured_steps(series, rating, result.left_out);
  estimate_unknown_steps(steps);
  series.activity.sort();
  if (!series.activity.empty()) classify_steps(steps, series, rules);
  std::erase_if(result.left_out, [&](const BadSample& sample) {
    return sample.time < period.begin || sample.time >= period.end;
  });
  std::ranges::stable_sort(result.left_out, {}, &BadSample::time);

  ReadingBuckets buckets(series, bucket);
  for (const SeriesStep& step : steps) {
    const Period kept = step.period.clipped_to(period);
    if (kept.empty()) continue;
    if (step.known) {
      buckets.add(step, kept);
    } else {
      result.unfilled += kept.length();
    }
  }
  result.readings = buckets.take();
  return result;
}

}  // namespace joulepod
