#include "inputs/site/live_data.hpp"

#include <sys/file.h>
#include <algorithm>
#include <map>
#include <set>

#include "base/core/limits.hpp"
#include "base/core/named.hpp"
#include "base/core/paths.hpp"
#include "base/formats/record.hpp"
#include "base/os/clock.hpp"
#include "base/os/folder.hpp"
#include "base/os/process.hpp"
#include "inputs/site/grid_file.hpp"
#include "inputs/site/grid_outages.hpp"
#include "inputs/site/provider_json.hpp"
#include "inputs/site/weather_file.hpp"

namespace joulepod {
namespace {

constexpr int cache_version = 1;
/// Providers go on correcting their figures for this long.
constexpr Duration settling_time = 7 * units::day;

/// Each is a time in seconds, then the intensity, or the temperature and the humidity.
using Points = std::vector<std::vector<double>>;

enum class CallKind { history, recent, forecast };
/// As the cache stores them.
constexpr std::array<Named<CallKind>, 3> call_kind_names{{{"history", CallKind::history},
                                                          {"recent", CallKind::recent},
                                                          {"forecast", CallKind::forecast}}};

struct BackOff {
  Instant until;
  int failures = 0;
  std::string message;
};

void fields(auto& field, Like<BackOff> auto& wait) {
  field("until", wait.until);
  field("failures", wait.failures);
  field("message", wait.message);
}

struct ProviderCache {
  int version = cache_version;
  Points history;
  Points forecast;
  std::optional<Length> elevation;
  /// When each call last succeeded: "forecast", "recent", or a window of history by its start.
  std::map<std::string, Instant> fetched;
  /// By kind of call, and under "all".
  std::map<std::string, BackOff> waits;
};

void fields(auto& field, Like<ProviderCache> auto& cache) {
  field("version", cache.version);
  field("history", cache.history);
  field("forecast", cache.forecast);
  field("elevation_m", cache.elevation);
  field("fetched", cache.fetched);
  field("waits", cache.waits);
}

Points points_of(const std::vector<Signal>& signals) {
  Points points;
  const Recording& first = signals.front().recording.value();
  for (std::size_t i = 0; i < first.series.values().size(); ++i) {
    const Instant t = first.series.edges()[i];
    std::vector<double>& point = points.emplace_back(1, t.since_epoch / units::s);
    for (const Signal& signal : signals)
      point.push_back(signal.recording ? signal.recording->series.at(t) : signal.typical.at(t));
  }
  return points;
}

/// Where both have a time, the point of `preferred` is kept.
Points merged(Points preferred, const Points& other) {
  preferred.insert(preferred.end(), other.begin(), other.end());
  std::erase_if(preferred, [](const auto& point) { return point.size() < 2; });
  std::ranges::stable_sort(preferred, {}, [](const auto& point) { return point[0]; });
  preferred.erase(std::unique(preferred.begin(), preferred.end(),
                              [](const auto& a, const auto& b) { return a[0] == b[0]; }),
                  preferred.end());
  return preferred;
}

/// Brings one provider's cache up to date for a period.
class Refresh {
 public:
  Refresh(const Provider& provider, const LiveWindow& window)
      : provider_(provider), window_(window), client_(provider) {}

  void run() {
    const std::string shared = provider_.cache_dir.value_or(paths::cache);
    load(shared);
    if (calls_due().empty()) return;
    // Someone who may not write the site's cache keeps one of their own.
    const std::string own =
        environment("XDG_CACHE_HOME").value_or(environment("HOME").value_or("") + "/.cache") +
        "/joulepod";
    const auto folder =
        Folder::open(can_write_folder(shared) ? shared : own, Folder::Missing::create);
    if (folder) {
      const Duration end = uptime() + units::min;
      while (::flock(folder->fd(), LOCK_EX | LOCK_NB) != 0 && uptime() < end)
        pause_for(0.02 * units::s);
      load(folder->path());
    }
    fetch_what_is_due();
    if (window_.fell_short != nullptr && !problems_.empty()) *window_.fell_short = true;
    if (!folder || calls_ == 0) return;
    const auto saved = folder->replace(file_name_, compact(to_record(cache_)), {});
    if (!saved) problems_.insert(saved.error().message);
  }

  /// Empty if the provider has given nothing.
  [[nodiscard]] std::optional<Signal> signal(std::size_t column, const Signal* fallback,
                                             Warnings& warnings) const {
    const std::string title = provider_title(provider_);
    Points points = merged(cache_.history, cache_.forecast);
    if (provider_.service != Service::open_meteo) drop_outages(points, warnings);
    // The second column comes from the same calls, whose problems the first has reported.
    if (column == 1) {
      std::string_view outcome = "nothing stands in for it";
      if (fallback != nullptr) outcome = "the typical profile is used";
      if (!points.empty()) outcome = "its cached data is used";
      for (const std::string& problem : problems_)
        warnings.push_back(fmt::format("{}: {}; {}", title, problem, outcome));
    }
    if (points.empty()) return std::nullopt;
    std::vector<Instant> edges;
    std::vector<double> values;
    std::vector<Period> gaps;
    const Duration step = value_step(provider_.service);
    for (const std::vector<double>& point : points) {
      const Instant t{point[0] * units::s};
      if (!edges.empty() && t - edges.back() > 3 * step) gaps.push_back({edges.back() + step, t});
      edges.push_back(t);
      values.push_back(point[std::min(column, point.size() - 1)]);
    }
    edges.push_back(edges.back() + step);
    Instant latest;
    for (const auto& [key, time] : cache_.fetched) latest = std::max(latest, time);
    Signal live = Signal::recorded({{std::move(edges), std::move(values)}, std::move(gaps)},
                                   fmt::format("{}, {}fetched {} UTC", title,
                                               stale_ ? "stale: last " : "", format_time(latest)));
    live.typical_source = "the means of its own data by month and hour";
    if (fallback != nullptr) {
      live.typical = fallback->typical;
      live.typical_source = fallback->recording ? fallback->typical_source : fallback->source;
    }
    return live;
  }

  [[nodiscard]] std::optional<Length> elevation() const { return cache_.elevation; }

 private:
  struct Call {
    CallKind kind = CallKind::history;
    /// In `ProviderCache::fetched`.
    std::string key;
    Period period;
    /// An answer from after this time is final.
    std::optional<Instant> settled;
  };

  void drop_outages(Points& points, Warnings& warnings) const {
    std::vector<GridSample> samples;
    samples.reserve(points.size());
    for (std::size_t row = 0; row < points.size(); ++row)
      samples.push_back(
          {.time = {points[row][0] * units::s}, .g_per_kwh = points[row][1], .row = row});
    std::vector<GridSample> zeros = outage_zeros(std::move(samples), provider_.basis);
    for (const GridSample& zero : zeros) points[zero.row].clear();
    std::erase_if(points, [](const auto& point) { return point.empty(); });
    std::erase_if(zeros, [&](const GridSample& zero) {
      return zero.time + value_step(provider_.service) <= window_.period.begin ||
             zero.time >= window_.period.end;
    });
    if (!zeros.empty())
      warnings.push_back(provider_title(provider_) + ": " + outage_warning(zeros));
  }

  /// A cache that cannot be read counts as empty, so its data is fetched again.
  void load(const std::string& folder) {
    const auto file = read_utf8_file(folder + '/' + file_name_, limits::data_file_bytes);
    if (!file) return;
    auto cache = parse_record<ProviderCache>(file->name, file->text);
    if (cache && cache->version == cache_version) cache_ = std::move(*cache);
  }

  [[nodiscard]] std::vector<Call> calls_due() const {
    const Instant now = window_.now;
    const bool weather = provider_.service == Service::open_meteo;
    std::vector<Call> calls;
    if (window_.period.empty()) return calls;
    if (window_.period.end > now - (weather ? settling_time : Duration{}))
      calls.push_back({.kind = CallKind::forecast, .key = "forecast"});
    const Instant known_to =
        weather ? floor_to(now - settling_time, units::day) : floor_to(now, units::min);
    const Duration length = history_window(provider_.service);
    for (Instant t = floor_to(std::min(window_.period.end, known_to) - units::s, length);
         t + length > window_.period.begin && window_.period.begin < known_to; t = t - length) {
      // A window that has just begun may have no value yet, and an empty answer is a failure.
      Instant end = std::min(t + length, known_to);
      // The UK's service cuts a range short at New Year.
      const Instant new_year = *from_civil({.year = to_civil(end - units::s).year});
      if (provider_.service == Service::uk_carbon_intensity && t < new_year) {
        calls.push_back({.key = format_rfc3339(new_year),
                         .period = {new_year, end},
                         .settled = t + length + settling_time});
        end = new_year;
      }
      calls.push_back({.key = format_rfc3339(t),
                       .period = {std::min(t, end - units::day), end},
                       .settled = t + length + settling_time});
    }
    std::erase_if(calls, [&](const Call& call) {
      const auto found = cache_.fetched.find(call.key);
      if (found == cache_.fetched.end()) return false;
      return now - found->second < provider_.refresh ||
             (call.settled && found->second > *call.settled);
    });
    return calls;
  }

  void fetch_what_is_due() {
    for (const Call& call : calls_due()) {
      if (calls_ >= limits::provider_calls) {
        problems_.insert("more history is needed than is asked for at once, so run this again");
        break;
      }
      if (fetch(call)) continue;
      const bool current =
          call.kind == CallKind::history && window_.now - call.period.end < units::day;
      const bool has_recent = cache_.fetched.contains("recent") &&
                              window_.now - cache_.fetched["recent"] < provider_.refresh;
      const bool made_up_for = current && provider_.service == Service::electricity_maps &&
                               (has_recent || fetch({.kind = CallKind::recent, .key = "recent"}));
      stale_ = stale_ || (!made_up_for && cache_.fetched.contains(call.key));
    }
  }

  ProviderClient::Answer send(const Call& call) {
    if (call.kind == CallKind::history) return client_.history(call.period);
    if (call.kind == CallKind::recent) return client_.recent();
    return client_.forecast(window_.now);
  }

  bool fetch(const Call& call) {
    const std::string kind(name_in(call_kind_names, call.kind));
    for (const std::string& scope : {std::string("all"), kind}) {
      const auto wait = cache_.waits.find(scope);
      if (wait == cache_.waits.end() || wait->second.until <= window_.now) continue;
      problems_.insert(wait->second.message);
      return false;
    }
    ++calls_;
    const ProviderClient::Answer answer = send(call);
    if (!answer) {
      back_off(answer.error().this_call_only ? kind : "all", answer.error());
      return false;
    }
    const Result<Points> points = read_points(*answer);
    if (!points) {
      back_off(kind, {.message = client_.without_secrets(points.error().message)});
      return false;
    }
    if (call.kind == CallKind::forecast) {
      cache_.forecast = *points;
    } else {
      cache_.history = merged(*points, cache_.history);
    }
    cache_.fetched[call.key] = window_.now;
    cache_.waits.erase("all");
    cache_.waits.erase(kind);
    return true;
  }

  void back_off(const std::string& kind, const ProviderClient::Refusal& refusal) {
    BackOff& wait = cache_.waits[kind];
    const Duration doubling = units::min * (1 << std::clamp(wait.failures, 0, 6));
    ++wait.failures;
    wait.until = window_.now + std::clamp(refusal.retry_after, doubling, units::day);
    wait.message = refusal.message;
    problems_.insert(refusal.message);
  }

  Result<Points> read_points(const std::string& body) {
    const TextFile file{"its answer", body};
    const JsonInput root = TRY(parse_json(file));
    if (const auto other = other_zone_in(root, provider_.zone))
      return bad_input("it answered for {}, which is not the zone asked for; check zone",
                       quote(*other));
    Warnings gaps;
    if (provider_.service == Service::open_meteo) {
      const Weather weather = TRY(read_weather(file, {}, gaps));
      cache_.elevation = weather.elevation;
      return points_of({weather.temperature_c, weather.humidity_percent});
    }
    // Electricity Maps' forecast does not say its basis, which is the one that was asked for.
    const bool unlabelled =
        provider_.service == Service::electricity_maps && !contains(body, "emissionFactorType");
    GridOptions options{.keep_zeros = true};
    if (!unlabelled) options.basis = provider_.basis;
    return points_of({TRY(read_grid(file, options, gaps)).g_per_kwh});
  }

  const Provider& provider_;
  const LiveWindow& window_;
  ProviderClient client_;
  std::string file_name_ = fmt::format(
      "{}-{}-{}-{}-{}.json", words_of(provider_title(provider_)).front(), fold(provider_.zone),
      provider_.latitude, provider_.longitude, name_of(provider_.basis));
  ProviderCache cache_;
  std::set<std::string> problems_;
  int calls_ = 0;
  bool stale_ = false;
};

}  // namespace

std::optional<Grid> live_grid(const Provider& provider, const LiveWindow& window,
                              std::optional<Grid> fallback, Warnings& warnings) {
  if (fallback && fallback->basis != provider.basis) fallback.reset();
  Refresh refresh(provider, window);
  refresh.run();
  auto signal = refresh.signal(1, fallback ? &fallback->g_per_kwh : nullptr, warnings);
  return signal ? Grid{std::move(*signal), provider.basis} : std::move(fallback);
}

std::optional<Weather> live_weather(const Provider& provider, const LiveWindow& window,
                                    std::optional<Weather> fallback, Warnings& warnings) {
  Refresh refresh(provider, window);
  refresh.run();
  const auto temperature =
      refresh.signal(1, fallback ? &fallback->temperature_c : nullptr, warnings);
  const auto humidity =
      refresh.signal(2, fallback ? &fallback->humidity_percent : nullptr, warnings);
  return temperature && humidity ? Weather{*temperature, *humidity, refresh.elevation()}
                                 : std::move(fallback);
}

}  // namespace joulepod
