#include "inputs/site/provider.hpp"

#include "base/core/limits.hpp"
#include "base/formats/json.hpp"
#include "base/formats/setting.hpp"
#include "base/os/clock.hpp"
#include "base/os/process.hpp"

namespace joulepod {
namespace {

constexpr std::array<Named<Service>, 3> grid_services{
    {{"uk-carbon-intensity", Service::uk_carbon_intensity},
     {"electricity-maps", Service::electricity_maps},
     {"watttime", Service::watttime}}};
constexpr std::array<Named<Service>, 1> weather_services{{{"open-meteo", Service::open_meteo}}};

/// The UK's API takes no seconds, and a time on the half hour brings the period that ends there.
std::string uk_time(Instant t) { return format_rfc3339(t).substr(0, 16) + 'Z'; }
std::string date_of(Instant t) { return format_rfc3339(t).substr(0, 10); }

std::string usual_url(Service service, bool archive, bool has_key) {
  if (service == Service::uk_carbon_intensity) return "https://api.carbonintensity.org.uk";
  if (service == Service::electricity_maps) return "https://api.electricitymaps.com";
  if (service == Service::watttime) return "https://api.watttime.org";
  return fmt::format("https://{}{}api.open-meteo.com", has_key ? "customer-" : "",
                     archive ? "archive-" : "");
}

/// Each service has its own envelope for an error.
std::string reason_in(const std::string& body) {
  const auto json = parse_json({"", body});
  if (!json) return body;
  for (const JsonInput* holder : {&member(*json, "error"), &*json}) {
    for (const char* key : {"message", "reason", "error"}) {
      if (member(*holder, key).is_string()) return json_text(member(*holder, key));
    }
  }
  return body;
}

}  // namespace

std::optional<Provider> read_provider(const TomlTable& site, std::string_view key) {
  if (!site.has(key)) return std::nullopt;
  const TomlTable table = site.table(key);
  const bool weather = key.starts_with("weather");
  Provider provider{table.need("name", weather ? one_of(weather_services) : one_of(grid_services))};
  provider.url = table.get("url", parse_safe_url);
  provider.secret_file = table.get("secret_file", path_in(table));
  provider.secret_variable = table.get("secret_variable", parse_text);
  provider.cache_dir = table.get("cache_dir", path_in(table));
  table.update("refresh", duration_in(0.001 * units::s, units::day), provider.refresh);
  if (weather) {
    provider.latitude = table.need("latitude", number_in(-90, 90));
    provider.longitude = table.need("longitude", number_in(-180, 180));
    return provider;
  }
  table.update("zone", parse_text, provider.zone);
  table.update("username", parse_text, provider.username);
  if (provider.service != Service::uk_carbon_intensity) {
    table.require("zone");
    if (!provider.secret_variable) table.require("secret_file");
  }
  if (provider.service == Service::watttime) {
    table.require("username");
    provider.basis = Basis::marginal;
  }
  return provider;
}

std::string provider_title(const Provider& provider) {
  const std::string zone = provider.zone.empty() ? "" : " for " + printable(provider.zone);
  switch (provider.service) {
    case Service::uk_carbon_intensity:
      return "NESO's Carbon Intensity API" + zone + " (CC BY 4.0)";
    case Service::electricity_maps:
      return "Electricity Maps" + zone;
    case Service::watttime:
      return "WattTime" + zone;
    case Service::open_meteo:
      break;
  }
  return "Open-Meteo (CC BY 4.0)";
}

Duration history_window(Service service) {
  // The limits are 14 days for the UK, 10 for Electricity Maps and about 30 for WattTime.
  if (service == Service::open_meteo) return 91 * units::day;
  if (service == Service::watttime) return 28 * units::day;
  return 7 * units::day;
}

Duration value_step(Service service) {
  if (service == Service::watttime) return 5 * units::min;
  if (service == Service::uk_carbon_intensity) return 30 * units::min;
  return units::h;
}

std::string ProviderClient::uk_path(Instant from, const std::string& to) const {
  const std::string& zone = provider_.zone;
  std::string path =
      fmt::format("/intensity/{}/{}", uk_time(floor_to(from, 30 * units::min) + units::min), to);
  if (zone.empty()) return path;
  return fmt::format("/regional{}/{}/{}", path, is_digit(zone.front()) ? "regionid" : "postcode",
                     url_escape(zone));
}

std::string ProviderClient::place_query() const {
  if (provider_.service == Service::electricity_maps) {
    // For a zone that it does not know, it would otherwise answer for the caller's own place.
    return fmt::format("?zone={}&emissionFactorType={}&disableCallerLookup=true",
                       url_escape(provider_.zone), name_of(provider_.basis));
  }
  if (provider_.service == Service::watttime) {
    return fmt::format("?region={}&signal_type=co2_moer", url_escape(provider_.zone));
  }
  return fmt::format("?latitude={}&longitude={}&hourly=temperature_2m,relative_humidity_2m",
                     provider_.latitude, provider_.longitude);
}

ProviderClient::Answer ProviderClient::history(Period period) {
  const std::string range =
      fmt::format("{}&start={}&end={}", place_query(), url_escape(format_rfc3339(period.begin)),
                  url_escape(format_rfc3339(period.end)));
  switch (provider_.service) {
    case Service::uk_carbon_intensity:
      return get(uk_path(period.begin, uk_time(period.end)));
    case Service::electricity_maps:
      return get("/v3/carbon-intensity/past-range" + range);
    case Service::watttime:
      return get("/v3/historical" + range);
    case Service::open_meteo:
      break;
  }
  return get(fmt::format("/v1/archive{}&start_date={}&end_date={}", place_query(),
                         date_of(period.begin), date_of(period.end - units::s)),
             /*archive=*/true);
}

ProviderClient::Answer ProviderClient::recent() {
  return get("/v3/carbon-intensity/history" + place_query());
}

ProviderClient::Answer ProviderClient::forecast(Instant now) {
  switch (provider_.service) {
    case Service::uk_carbon_intensity:
      return get(uk_path(now, "fw48h"));
    case Service::electricity_maps: {
      // It gives 24 h unless it is asked for more, which not every plan allows.
      const std::string path = "/v3/carbon-intensity/forecast" + place_query();
      Answer longest = get(path + "&horizonHours=72");
      if (longest || !longest.error().this_call_only) return longest;
      return get(path);
    }
    case Service::watttime:
      return get("/v3/forecast" + place_query() + "&horizon_hours=72");
    case Service::open_meteo:
      break;
  }
  // The archive lags by some days, which the forecast's past fills.
  return get("/v1/forecast" + place_query() + "&past_days=10&forecast_days=16");
}

ProviderClient::Answer ProviderClient::secret() {
  if (!secret_.empty() || (!provider_.secret_variable && !provider_.secret_file)) return secret_;
  if (provider_.secret_variable)
    secret_ = environment(provider_.secret_variable->c_str()).value_or("");
  if (secret_.empty() && provider_.secret_file) {
    const auto file = read_utf8_file(*provider_.secret_file, limits::settings_file_bytes);
    if (!file) return tl::unexpected(Refusal{file.error().message});
    secret_ = trim(file->text);
  }
  if (!secret_.empty() && !contains(secret_, "\n")) return secret_;
  return tl::unexpected(Refusal{"its secret is empty, or has more than one line"});
}

std::string ProviderClient::without_secrets(std::string text) const {
  for (const std::string& hidden : {secret_, url_escape(secret_), session_token_}) {
    if (!hidden.empty()) text = replace_all(text, hidden, "…");
  }
  return text;
}

ProviderClient::Answer ProviderClient::send(const HttpCall& call) {
  auto answer = http_.call(call);
  if (!answer) return tl::unexpected(Refusal{answer.error().message});
  if (answer->status == 200) return std::move(answer->body);
  const std::string reason = without_secrets(reason_in(answer->body));
  const bool later = answer->status == 429 || answer->status >= 500;
  return tl::unexpected(
      Refusal{.message = fmt::format("it answered {}, {}", answer->status, quote(reason)),
              .this_call_only = !later,
              .retry_after = to_number(answer->header("retry-after")).value_or(0) * units::s});
}

ProviderClient::Answer ProviderClient::get(const std::string& path, bool archive) {
  Answer key = secret();
  if (!key) return key;
  const std::string base =
      provider_.url.value_or(usual_url(provider_.service, archive, !key->empty()));
  HttpCall call{base + path, {"Accept: application/json"}};
  if (provider_.service == Service::electricity_maps) call.headers.push_back("auth-token: " + *key);
  if (provider_.service == Service::open_meteo && !key->empty())
    call.url += "&apikey=" + url_escape(*key);
  if (provider_.service == Service::watttime) {
    if (session_token_.empty()) {
      Answer login = send({.url = base + "/login", .basic_login = provider_.username + ':' + *key});
      if (!login) {
        return tl::unexpected(Refusal{.message = "logging in: " + login.error().message,
                                      .retry_after = login.error().retry_after});
      }
      session_token_ =
          printable(json_text(member(parse_json({"", *login}).value_or(JsonInput{}), "token")));
    }
    call.headers.push_back("Authorization: Bearer " + session_token_);
  }
  // WattTime's own client and Open-Meteo both keep to 10 calls a second.
  if (!provider_.url) pause_for(0.1 * units::s);
  return send(call);
}

}  // namespace joulepod
