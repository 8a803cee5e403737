#include "model/site/signal.hpp"

#include <algorithm>
#include <array>

namespace joulepod {
namespace {

class Mean {
 public:
  void add(double value, Duration weight) {
    sum_ += value * (weight / units::h);
    hours_ += weight / units::h;
  }
  [[nodiscard]] double hours() const { return hours_; }
  [[nodiscard]] double value() const { return sum_ / hours_; }

 private:
  double sum_ = 0;
  double hours_ = 0;
};

/// The parts of `period` in which the recording has values.
std::vector<Period> covered_parts(const Recording& recording, Period period) {
  std::vector<Period> parts;
  Instant from = recording.series.period().begin;
  const auto close = [&](Instant to) {
    if (const Period part = Period{from, to}.clipped_to(period); !part.empty())
      parts.push_back(part);
  };
  for (const Period& gap : recording.gaps) {
    close(gap.begin);
    from = gap.end;
  }
  close(recording.series.period().end);
  return parts;
}

/// The parts of `period` in which the signal's recording or its forecast has values, in order.
std::vector<Period> dated_parts(const Signal& signal, Period period) {
  if (!signal.recording) return {};
  std::vector<Period> parts = covered_parts(*signal.recording, period);
  if (const auto forecast = signal.forecast_part(period)) parts.push_back(*forecast);
  return parts;
}

}  // namespace

Pattern Pattern::means_of(const std::vector<Recording>& recordings) {
  std::array<std::array<Mean, 12>, 24> by_month;
  std::array<Mean, 24> by_hour;
  Mean overall;
  for (const Recording& recording : recordings) {
    for (const Period& part : covered_parts(recording, recording.series.period())) {
      for (Instant t = floor_to(part.begin, units::h); t < part.end; t = t + units::h) {
        const Period hour = Period{t, t + units::h}.clipped_to(part);
        const double value = recording.series.integral(hour) / (hour.length() / units::s);
        const CivilTime civil = to_civil(t);
        for (Mean* mean :
             {&by_month.at(civil.hour).at(civil.month - 1), &by_hour.at(civil.hour), &overall}) {
          mean->add(value, hour.length());
        }
      }
    }
  }
  const auto mean_for = [&](int month, int hour) {
    for (const int away : {0, -1, 1, -2, 2, -3, 3, -4, 4, -5, 5, 6}) {
      const Mean& mean = by_month.at(hour).at((month + away + 12) % 12);
      if (mean.hours() >= 7) return mean.value();
    }
    return by_hour.at(hour).hours() > 0 ? by_hour.at(hour).value() : overall.value();
  };
  std::vector<double> values;
  for (int month = 0; month < 12; ++month) {
    for (int hour = 0; hour < 24; ++hour) values.push_back(mean_for(month, hour));
  }
  return Pattern(std::move(values));
}

double Pattern::at(Instant t) const {
  if (constant()) return values_.front();
  const CivilTime civil = to_civil(floor_to(t + utc_offset_, units::h));
  if (values_.size() == month_hours) return values_[(civil.month - 1) * 24 + civil.hour];
  constexpr std::array days_before{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
  const int day = civil.month == 2 ? std::min(civil.day, 28) : civil.day;
  return values_[(days_before.at(civil.month - 1) + day - 1) * 24 + civil.hour];
}

Instant Pattern::next_hour(Instant t) const {
  return floor_to(t + utc_offset_, units::h) + units::h - utc_offset_;
}

Signal Signal::recorded(Recording recording, const std::string& file) {
  Pattern typical = Pattern::means_of({recording});
  return {std::move(recording), std::move(typical), file, "the file's own means by month and hour"};
}

StepSeries Signal::over(Period period) const {
  std::vector<Instant> edges;
  std::vector<double> values;
  // A sweep asks for a day or two, millions of times.
  constexpr std::size_t usual_steps = 48;
  edges.reserve(usual_steps + 1);
  values.reserve(usual_steps);
  const auto add = [&](Instant from, double value) {
    if (!values.empty() && values.back() == value) return;
    edges.push_back(from);
    values.push_back(value);
  };
  const auto add_typical = [&](Instant from, Instant to) {
    if (timetable) {
      for (Instant t = from; t < to; t = floor_to(t, Timetable::step) + Timetable::step)
        add(t, timetable->at(t));
    } else {
      for (Instant t = from; t < to; t = typical.next_hour(t)) add(t, typical.at(t));
    }
  };
  Instant reached = period.begin;
  for (const Period& part : dated_parts(*this, period)) {
    add_typical(reached, part.begin);
    const StepSeries& series = forecast_part(part) ? *forecast : recording->series;
    for (std::size_t i = series.index_at(part.begin); series.edges()[i] < part.end; ++i) {
      add(std::max(series.edges()[i], part.begin), series.values()[i]);
    }
    reached = part.end;
  }
  add_typical(reached, period.end);
  edges.push_back(period.end);
  return {std::move(edges), std::move(values)};
}

std::vector<Period> Signal::typical_parts(Period period) const {
  if (!recording) return typical.constant() ? std::vector<Period>{} : std::vector{period};
  std::vector<Period> parts;
  Instant reached = period.begin;
  for (const Period& covered : dated_parts(*this, period)) {
    if (reached < covered.begin) parts.push_back({reached, covered.begin});
    reached = covered.end;
  }
  if (reached < period.end) parts.push_back({reached, period.end});
  return parts;
}

std::optional<Period> Signal::forecast_part(Period period) const {
  if (!forecast) return std::nullopt;
  const Period part = forecast->period().clipped_to(period);
  return part.empty() ? std::nullopt : std::optional(part);
}

}  // namespace joulepod
