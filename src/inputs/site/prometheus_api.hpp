#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/formats/json.hpp"
#include "base/os/http_client.hpp"

namespace joulepod {

struct PrometheusAccess {
  /// A bearer token. JOULEPOD_PROMETHEUS_TOKEN by default.
  std::optional<std::string> token;
  std::optional<std::string> ca_file;
  const std::atomic<bool>* cancelled = nullptr;
};

/// Calls the HTTP API of one Prometheus server.
class PrometheusClient {
 public:
  using Parameters = std::vector<std::pair<std::string_view, std::string>>;

  explicit PrometheusClient(std::string_view url, PrometheusAccess access = {});

  /// The answer of a route below /api/v1.
  Result<TextFile> get(std::string_view route, const Parameters& parameters);

 private:
  std::string url_;
  PrometheusAccess access_;
  HttpClient http_;
};

/// The "data" of an answer, or the error that it reports.
Result<JsonInput> prometheus_data(const TextFile& answer);

}  // namespace joulepod
