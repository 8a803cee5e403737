#include "operation/ledger/import/counter_spans.hpp"

namespace joulepod {
namespace {

constexpr Duration longest_counter_gap = units::day;
/// After a step that cannot be true, so many more such steps are searched for one that undoes it.
constexpr int most_breaks_searched = 64;

using CounterPoint = const GpuSeries::Point*;

Energy step_between(CounterPoint from, CounterPoint to) {
  return (to->value - from->value) / 1000 * units::J;
}

class CounterCheck {
 public:
  CounterCheck(const SampledPower& power, const GpuRating& rating, std::vector<BadSample>& left_out)
      : power_(power), rating_(rating), left_out_(left_out) {}

  std::vector<CounterSpan> find_spans(std::span<const GpuSeries::Point> points) {
    const std::vector<CounterPoint> kept = without_strays(without_blanks(points));
    for (std::size_t first = 0; first < kept.size();) {
      std::size_t next = first + 1;
      while (next < kept.size() && kept[next]->value == kept[first]->value) ++next;
      add_value(std::span(kept).subspan(first, next - first), std::span(kept).subspan(next));
      first = next;
    }
    return std::move(spans_);
  }

 private:
  void leave_out(CounterPoint point, ReadingFault fault) {
    left_out_.push_back({.fault = fault, .time = point->time, .line = point->line});
  }

  [[nodiscard]] bool can_follow(CounterPoint from, CounterPoint to) const {
    return is_possible_step(step_between(from, to), to->time - from->time + exporter_lag, rating_);
  }

  /// One 0 may be a counter that has just been reset. Several in a row are not readings.
  std::vector<CounterPoint> without_blanks(std::span<const GpuSeries::Point> points) {
    const auto is_zero = [&](std::size_t i) { return i < points.size() && points[i].value == 0; };
    std::vector<CounterPoint> kept;
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (is_blank_sample(points[i].value) || points[i].value < 0) {
        leave_out(&points[i], ReadingFault::blank);
      } else if (is_zero(i) && (is_zero(i + 1) || (i > 0 && is_zero(i - 1)))) {
        leave_out(&points[i], ReadingFault::counter_stuck);
      } else {
        kept.push_back(&points[i]);
      }
    }
    return kept;
  }

  /// The first of `points` that jumps back to a value that can follow `anchor`. After a true reset
  /// the counter may also pass the anchor's value, but it gets there without a jump.
  [[nodiscard]] std::optional<std::size_t> return_to_course(
      CounterPoint anchor, std::span<const CounterPoint> points) const {
    int breaks = 0;
    for (std::size_t i = 1; i < points.size() && breaks < most_breaks_searched; ++i) {
      if (points[i]->time - anchor->time > longest_counter_gap) break;
      if (i > 1 && can_follow(points[i - 1], points[i])) continue;
      if (can_follow(anchor, points[i])) return i;
      ++breaks;
    }
    return std::nullopt;
  }

  std::vector<CounterPoint> without_strays(const std::vector<CounterPoint>& points) {
    std::vector<CounterPoint> kept;
    // The first point with the value of the last that was kept.
    CounterPoint last_change = nullptr;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const bool breaks = last_change != nullptr && !can_follow(last_change, points[i]);
      if (breaks && kept.size() > 1 && points[i]->value < kept.back()->value &&
          can_follow(kept[kept.size() - 2], points[i])) {
        // A spike that was small enough to pass shows only by the fall after it.
        leave_out(kept.back(), ReadingFault::counter_jumped);
        kept.pop_back();
      } else if (breaks) {
        const std::size_t strays =
            return_to_course(kept.back(), std::span(points).subspan(i)).value_or(0);
        for (const CounterPoint stray : std::span(points).subspan(i, strays)) {
          const bool fell = stray->value < kept.back()->value;
          leave_out(stray, fell ? ReadingFault::counter_fell : ReadingFault::counter_jumped);
        }
        i += strays;
      }
      if (last_change == nullptr || points[i]->value != last_change->value) last_change = points[i];
      kept.push_back(points[i]);
    }
    return kept;
  }

  /// What the GPU drew in a period, by its power samples or by its counter just before or after.
  [[nodiscard]] std::optional<Power> likely_power(Period period,
                                                  std::span<const CounterPoint> later) const {
    if (const auto sampled = power_.mean_over(period)) return sampled;
    if (!spans_.empty()) return spans_.back().mean_power();
    if (later.size() < 2 || later[1]->value == later[0]->value || !can_follow(later[0], later[1]))
      return std::nullopt;
    return step_between(later[0], later[1]) / (later[1]->time - later[0]->time);
  }

  /// Whether the step after a standstill holds all of that time's energy, or only its own.
  [[nodiscard]] bool catches_up(std::span<const CounterPoint> same,
                                std::span<const CounterPoint> later) const {
    if (later.empty() || !can_follow(same.front(), later.front())) return false;
    const Period whole{same.front()->time, later.front()->time};
    const std::optional<Power> likely = likely_power(whole, later);
    if (!likely) return !can_follow(same.back(), later.front());
    const Duration last_step = whole.end - same.back()->time;
    const Duration halfway = last_step * std::sqrt(whole.length() / last_step);
    return step_between(same.front(), later.front()) > *likely * halfway;
  }

  /// `same` are the points in a row with one value.
  void add_value(std::span<const CounterPoint> same, std::span<const CounterPoint> later) {
    const bool was_late = same.back()->time - same.front()->time <= exporter_lag;
    const bool stuck = !was_late && !catches_up(same, later);
    if (stuck) {
      for (const CounterPoint point : same.subspan(1))
        leave_out(point, ReadingFault::counter_stuck);
    }
    add_span(stuck ? same.back() : same.front(), later.empty() ? same.back() : later.front());
  }

  void add_span(CounterPoint from, CounterPoint to) {
    const CounterSpan span{.period = {from->time, to->time}, .energy = step_between(from, to)};
    if (span.period.empty() || span.period.length() > longest_counter_gap) return;
    if (const auto fault = counter_fault(span.energy, span.period.length(), exporter_lag, rating_))
      return leave_out(to, *fault);
    const std::optional<Power> sampled = power_.mean_over(span.period);
    if (sampled && crawls(span.energy, span.period.length(), *sampled))
      return leave_out(to, ReadingFault::counter_stuck);
    spans_.push_back(span);
  }

  const SampledPower& power_;
  const GpuRating& rating_;
  std::vector<BadSample>& left_out_;
  std::vector<CounterSpan> spans_;
};

}  // namespace

std::vector<CounterSpan> counter_spans(std::span<const GpuSeries::Point> points,
                                       const SampledPower& power, const GpuRating& rating,
                                       std::vector<BadSample>& left_out) {
  return CounterCheck(power, rating, left_out).find_spans(points);
}

std::optional<Power> steady_excess(std::span<const CounterSpan> spans, const SampledPower& power) {
  // Assumed: samples of an uneven load are not a tenth low in nine of ten of this many steps.
  constexpr int fewest_steps = 20;
  int compared = 0;
  int above = 0;
  Power excess;
  for (const CounterSpan& span : spans) {
    const std::optional<Power> sampled = power.mean_over(span.period);
    if (!sampled) continue;
    ++compared;
    if (span.mean_power() > 1.1 * *sampled) ++above;
    excess += span.mean_power() - *sampled;
  }
  if (compared < fewest_steps || above < 0.9 * compared || excess <= Power{}) return std::nullopt;
  return excess / compared;
}

}  // namespace joulepod
