#pragma once

#include "accounting/books.hpp"
#include "inputs/site/live_data.hpp"
#include "support/scripted_server.hpp"

namespace joulepod::test {

using Asked = ScriptedServer::Request;
using Reply = ScriptedServer::Answer;
inline const std::string api_secret = "s3cret-t0ken";

inline Reply recorded(const std::string& name) { return {contents_of(in_data("api/" + name))}; }

/// A JSON list with one item for each step of a period.
inline std::string items_over(Period period, Duration step,
                              const std::function<std::string(std::string)>& item) {
  std::vector<std::string> items;
  for (Instant t = floor_to(period.begin, step); t < period.end; t = t + step)
    items.push_back(item(format_rfc3339(t)));
  return '[' + join(items, ",") + ']';
}

/// The UK's API at 200 g/kWh, with its limit of 14 days. It stops at New Year.
inline Reply uk_api(const Asked& asked) {
  const std::vector<std::string_view> parts = split(asked.target, '/');
  const bool regional = parts.at(1) == "regional";
  const Instant from = at(parts.at(regional ? 3 : 2));
  const std::string_view to = parts.at(regional ? 4 : 3);
  Period period{from, to == "fw48h" ? from + 47.9 * units::h : at(to)};
  if (period.empty() || period.length() > 14 * units::day)
    return {R"({"error":{"code":"400 Bad Request","message":"The date range is invalid"}})", 400};
  if (to != "fw48h")
    period.end = std::min(period.end, *from_civil({.year = to_civil(from).year + 1}));
  const std::string data =
      "{\"data\":" +
      items_over(period, 30 * units::min,
                 [](const std::string& time) {
                   return R"({"from":")" + time.substr(0, 16) +
                          R"(Z","intensity":{"forecast":200,"index":"moderate"}})";
                 }) +
      '}';
  return {regional ? "{\"data\":" + data + '}' : data};
}

class Providers : public ::testing::Test {
 protected:
  Provider provider_of(Service service, const std::string& zone = "") {
    return {.service = service,
            .url = server.url(),
            .zone = zone,
            .username = "ada",
            .secret_file = books.files.write("secret", api_secret + '\n'),
            .cache_dir = books.files / "cache",
            .basis = service == Service::watttime ? Basis::marginal : Basis::direct};
  }
  /// `more` is further lines of the provider's table.
  void configure(const std::string& kind, const std::string& name, const std::string& more = "",
                 const std::string& site = "") {
    books.configure(
        fmt::format("[site]\n{}\n[site.{}_provider]\nname = \"{}\"\nurl = \"{}\"\ncache_dir = "
                    "\"cache\"\nsecret_file = \"{}\"\n{}",
                    site, kind, name, server.url(), books.files.write("secret", api_secret), more));
  }
  [[nodiscard]] Words when(const Words& more) const {
    return Words{joulepod_path(), "when", "--power", "1kW", "--config", books.path("config.toml")} +
           more;
  }
  Signal ask(const Provider& provider, Period period, Instant now) {
    warnings.clear();
    const auto grid = live_grid(provider, {period, now}, {}, warnings);
    if (!grid) throw std::runtime_error(join(warnings, "\n"));
    return grid->g_per_kwh;
  }
  Signal ask_ahead(const Provider& provider, Instant now) {
    return ask(provider, {now, now + units::day}, now);
  }
  static double value_of(const Signal& signal, std::string_view time) {
    return signal.recording.value().series.at(at(time));
  }
  void refuse(const Reply& reply) {
    server.play([reply](const Asked&) { return reply; });
  }

  Books books;
  ScriptedServer server{uk_api};
  Warnings warnings;
};

}  // namespace joulepod::test
