// A meter that Prometheus scrapes: a saved answer, or a range query that is asked in chunks.

#include <algorithm>
#include <map>
#include <set>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "inputs/site/meter/channel.hpp"
#include "inputs/site/meter/names.hpp"
#include "inputs/site/prometheus_api.hpp"

namespace joulepod {
namespace {

/// Prometheus allows 11 000 for each series, but an answer for hundreds of PDUs must also fit.
constexpr double steps_in_a_chunk = 1440;

/// The query without its strings and labels, in which any sign may stand.
std::string without_labels(std::string_view query) {
  std::string rest;
  bool in_labels = false;
  char open_quote = 0;
  for (const char c : query) {
    if (open_quote != 0) {
      if (c == open_quote) open_quote = 0;
    } else if (c == '"' || c == '\'' || c == '`') {
      open_quote = c;
    } else if (c == '{' || c == '}') {
      in_labels = c == '{';
    } else if (!in_labels) {
      rest += c;
    }
  }
  return rest;
}

/// A sum has no name, but it has the unit of the metrics in its query, unless that rescales them.
/// Empty where their units differ.
std::string metric_in_query(std::string_view query) {
  std::string text = without_labels(query);
  if (text.find_first_of("*/^%") != std::string::npos) return "";
  std::ranges::replace_if(
      text, [](char c) { return !is_letter(c) && !is_digit(c) && c != '_' && c != ':'; }, ' ');
  const std::set<std::string_view> rescaling{"rate",  "irate",         "increase",
                                             "delta", "idelta",        "deriv",
                                             "count", "sum_over_time", "count_over_time"};
  std::string metric;
  for (const std::string_view word : split(text, ' ')) {
    if (rescaling.contains(word)) return "";
    if (!contains(word, "_") || !meter_unit_in(word)) continue;
    if (!metric.empty() && meter_unit_in(metric) != meter_unit_in(word)) return "";
    metric = word;
  }
  return metric;
}

/// The series of one or more answers, by their labels.
class PrometheusSeries {
 public:
  Result<void> add(const TextFile& answer) {
    const JsonInput data = TRY(prometheus_data(answer));
    if (member(data, "resultType") != "matrix" || !member(data, "result").is_array()) {
      return bad_input("{}: this answer holds no series over time; save one of /api/v1/query_range",
                       answer.name);
    }
    for (const JsonInput& result : member(data, "result")) {
      std::vector<MeterSample>& samples = series_[member(result, "metric")];
      for (const JsonInput& pair : member(result, "values")) {
        const auto seconds =
            pair.is_array() && pair.size() == 2 ? json_number(pair[0]) : std::nullopt;
        if (!(seconds > 0 && seconds < 7e9))
          return bad_input("{}: a sample is not a time and a value; save it again", answer.name);
        samples.push_back({Instant{*seconds * units::s}, json_number(pair[1]).value_or(NAN)});
        ++count_;
      }
    }
    if (count_ <= limits::json_values) return {};
    return bad_input(
        "{}: more than the limit of {} samples; ask for their sum() or a shorter period",
        answer.name, limits::json_values);
  }

  /// `unnamed` stands in for the metric of a series that has none.
  Result<std::vector<MeterChannel>> take_channels(const std::string& place,
                                                  const std::string& unnamed,
                                                  const MeterOptions& options, Warnings& warnings) {
    std::vector<MeterChannel> channels;
    std::vector<std::string> names;
    std::set<std::string> metrics;
    for (auto& [labels, samples] : series_) {
      const std::vector<std::string> own = label_values(labels);
      names.insert(names.end(), own.begin(), own.end());
      if (samples.empty() || !is_asked(own, options)) continue;
      std::string metric = json_text(member(labels, "__name__"));
      if (metric.empty()) metric = unnamed;
      metrics.insert(metric);
      const ChannelName name{own.empty() ? "the query" : join(own, " "), meter_unit_in(metric)};
      const MeterUnit unit = TRY(settle_meter_unit(name, options, warnings, place));
      std::ranges::stable_sort(samples, {}, &MeterSample::time);
      const auto same_time = [](const MeterSample& a, const MeterSample& b) {
        return a.time == b.time;
      };
      samples.erase(std::unique(samples.begin(), samples.end(), same_time), samples.end());
      // A query's value looks back from its time.
      const MeterStamp usual = unit.is_power ? MeterStamp::instant : MeterStamp::end;
      MeterChannel& channel = channels.emplace_back(MeterChannel{
          .name = name.name, .place = place, .unit = unit, .samples = std::move(samples)});
      channel.stamp = options.stamp.value_or(usual);
      if (metric.ends_with("_total")) channel.named_kind = MeterKind::rising_register;
    }
    if (!series_.empty()) TRY(located(place, check_columns_exist(options.columns, names)));
    if (metrics.size() > 1 && options.columns.empty()) {
      const std::vector<std::string> several(metrics.begin(), metrics.end());
      return bad_input("{}: it holds several metrics, {}; name those to add up with --columns",
                       place, some_names(several));
    }
    return channels;
  }

 private:
  static std::vector<std::string> label_values(const JsonInput& labels) {
    std::vector<std::string> values;
    for (const JsonInput& value : labels) values.push_back(json_text(value));
    return values;
  }

  static bool is_asked(const std::vector<std::string>& labels, const MeterOptions& options) {
    return options.columns.empty() ||
           std::ranges::find_first_of(options.columns, labels, matches_column) !=
               options.columns.end();
  }

  std::map<JsonInput, std::vector<MeterSample>> series_;
  std::size_t count_ = 0;
};

}  // namespace

Result<std::vector<MeterChannel>> channels_of_answer(const TextFile& file,
                                                     const MeterOptions& options,
                                                     Warnings& warnings) {
  PrometheusSeries series;
  TRY(series.add(file));
  std::vector<MeterChannel> channels = TRY(series.take_channels(file.name, "", options, warnings));
  if (channels.empty())
    return bad_input("{}: the answer holds no series; check the query and its period", file.name);
  return channels;
}

Result<MeterReadings> fetch_meter(const MeterQuery& query, Period period,
                                  const MeterOptions& options, Warnings& warnings) {
  if (query.step < units::s || query.step != ceil_to(query.step, units::s))
    return bad_input("a meter's step must be whole seconds, such as 1min");
  const Period range{floor_to(period.begin, query.step), floor_to(period.end, query.step)};
  if (range.length() / query.step > static_cast<double>(limits::table_rows)) {
    return bad_input(
        "that is more than the limit of {} steps; ask for a shorter period or a longer step",
        limits::table_rows);
  }
  PrometheusClient prometheus(query.url, {query.token, query.ca_file, query.cancelled});
  PrometheusSeries series;
  // Both ends of a chunk are evaluated, so each shares its first sample with the one before.
  for (Instant begin = range.begin; begin < range.end;) {
    const Instant end = std::min(range.end, begin + steps_in_a_chunk * query.step);
    TRY(series.add(TRY(
        prometheus.get("query_range", {{"query", query.query},
                                       {"start", format_rfc3339(begin)},
                                       {"end", format_rfc3339(end)},
                                       {"step", fmt::format("{:.0f}", query.step / units::s)}}))));
    begin = end;
  }
  std::vector<MeterChannel> channels =
      TRY(series.take_channels("Prometheus", metric_in_query(query.query), options, warnings));
  for (MeterChannel& channel : channels) channel.step = query.step;
  MeterReadings readings;
  if (!channels.empty()) readings = TRY(read_channels(channels, options, warnings));
  std::erase_if(readings.intervals, [&](const EnergyInterval& each) {
    return each.period.clipped_to(range) != each.period;
  });
  if (readings.intervals.empty()) {
    warnings.push_back(fmt::format("Prometheus has no readings for {} from {} to {}",
                                   quote(query.query), format_rfc3339(range.begin),
                                   format_rfc3339(range.end)));
  }
  warn_about_meter_gaps(readings, "Prometheus", warnings);
  return readings;
}

}  // namespace joulepod
