#pragma once

#include <optional>
#include <string>

#include "base/formats/toml.hpp"
#include "base/os/http_client.hpp"
#include "model/site/site.hpp"

namespace joulepod {

enum class Service { uk_carbon_intensity, electricity_maps, watttime, open_meteo };

/// A live source of grid or weather data, as a site file asks for it.
struct Provider {
  Service service = Service::uk_carbon_intensity;
  /// In place of the service's own address.
  std::optional<std::string> url;
  /// Electricity Maps' zone, WattTime's region, or the UK's region number or outward postcode.
  std::string zone;
  double latitude = 0;
  double longitude = 0;
  std::string username;
  /// Where the token, password or key is.
  std::optional<std::string> secret_file;
  std::optional<std::string> secret_variable;
  std::optional<std::string> cache_dir;
  Duration refresh = 30 * units::min;
  Basis basis = Basis::direct;
};

/// Empty for a table that is absent. Mistakes are reported by the file's `finish`.
std::optional<Provider> read_provider(const TomlTable& site, std::string_view key);
/// The service's name and zone, with the licence that its data comes under.
std::string provider_title(const Provider& provider);

/// The longest stretch of history that one call asks for, within the service's limit.
Duration history_window(Service service);
/// The spacing of its values.
Duration value_step(Service service);

/// Calls one service's HTTP API.
class ProviderClient {
 public:
  struct Refusal {
    /// Holds no secret.
    std::string message;
    /// Only this kind of call is refused, as by the account's plan.
    bool this_call_only = false;
    Duration retry_after;
  };
  using Answer = tl::expected<std::string, Refusal>;

  explicit ProviderClient(const Provider& provider) : provider_(provider) {}

  Answer history(Period period);
  /// The last day, for an Electricity Maps plan that has no more.
  Answer recent();
  Answer forecast(Instant now);
  /// For a message that quotes an answer, which may repeat what was sent.
  [[nodiscard]] std::string without_secrets(std::string text) const;

 private:
  Answer get(const std::string& path, bool archive = false);
  Answer send(const HttpCall& call);
  Answer secret();
  [[nodiscard]] std::string uk_path(Instant from, const std::string& to) const;
  [[nodiscard]] std::string place_query() const;

  const Provider& provider_;
  HttpClient http_;
  std::string secret_;
  std::string session_token_;
};

}  // namespace joulepod
