#include "inputs/site/prometheus_api.hpp"

#include "base/core/text.hpp"
#include "base/os/process.hpp"

namespace joulepod {

PrometheusClient::PrometheusClient(std::string_view url, PrometheusAccess access)
    : url_(url.substr(0, url.find_last_not_of('/') + 1)), access_(std::move(access)) {
  if (!access_.token) access_.token = environment("JOULEPOD_PROMETHEUS_TOKEN");
}

Result<TextFile> PrometheusClient::get(std::string_view route, const Parameters& parameters) {
  std::vector<std::string> query;
  for (const auto& [name, value] : parameters)
    query.push_back(fmt::format("{}={}", name, url_escape(value)));
  HttpCall call{.url = fmt::format("{}/api/v1/{}?{}", url_, route, join(query, "&")),
                .ca_file = access_.ca_file,
                .timeout = 2 * units::min,
                .cancelled = access_.cancelled};
  if (access_.token) {
    TRY(parse_safe_url(call.url));
    call.headers.push_back("Authorization: Bearer " + printable(*access_.token));
  }
  HttpAnswer answer = TRY(http_.call(call));
  if (!trim(answer.body).starts_with('{')) {
    return failure("Prometheus answered {}: {}; check the URL", answer.status, quote(answer.body));
  }
  return TextFile{"Prometheus", std::move(answer.body)};
}

Result<JsonInput> prometheus_data(const TextFile& answer) {
  JsonInput whole = TRY(parse_json(answer));
  if (member(whole, "status") == "success") return std::move(whole["data"]);
  return failure("{}: not a successful answer of Prometheus: {}", answer.name,
                 quote(json_text(member(whole, "error"))));
}

}  // namespace joulepod
