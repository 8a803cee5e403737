#include "operation/schedulers/kubernetes/api.hpp"

#include "base/core/limits.hpp"
#include "base/core/utf8.hpp"
#include "base/formats/timestamp.hpp"

namespace joulepod {
namespace {

constexpr Duration api_call_timeout = 5 * units::s;
constexpr Duration page_timeout = 30 * units::s;
/// Small pages keep the agent small, since a parsed pod takes about 50 kB.
constexpr int objects_in_a_page = 50;
/// The API server ends each watch after this, so that one which stays silent is known to be broken.
constexpr Duration watch_length = 50 * units::s;

std::string accept_header(const Collection& collection, std::string_view metadata_kind) {
  if (!collection.only_metadata) return "Accept: application/json";
  return fmt::format("Accept: application/json;as={};g=meta.k8s.io;v=v1,application/json",
                     metadata_kind);
}

}  // namespace

std::string field_selector(std::string_view field, const std::string& value) {
  return "fieldSelector=" + url_escape(fmt::format("{}={}", field, value));
}

Collection pods_on_node(const std::string& node) {
  return {.path = "/api/v1/pods", .selector = field_selector("spec.nodeName", node)};
}

Result<HttpAnswer> KubernetesApi::send(const std::string& path, HttpCall call) {
  // The kubelet replaces the token before it expires, so it is read each time.
  const TextFile token = TRY(read_utf8_file(config_.token_file, limits::settings_file_bytes));
  call.url = config_.url + path;
  call.headers.push_back("Authorization: Bearer " + printable(trim(token.text)));
  call.ca_file = config_.ca_file;
  call.cancelled = &cancelled_;
  const std::lock_guard lock(mutex_);
  HttpAnswer answer = TRY(located("the API server", http_.call(call)));
  if (answer.status / 100 == 2) return answer;
  const JsonInput status = parse_json({"", answer.body}).value_or(JsonInput{});
  const std::string reason = printable(cut_text(text_at(status, {"message"}), 400));
  if (answer.status == 404) return not_found("the API server answers 404: {}", reason);
  return failure("the API server answers {}: {}", answer.status, reason);
}

Result<JsonInput> KubernetesApi::send_for_json(const std::string& path, HttpCall call) {
  HttpAnswer answer = TRY(send(path, std::move(call)));
  return parse_json({"the API server's answer", std::move(answer.body)});
}

Result<JsonInput> KubernetesApi::get(const std::string& path) {
  return send_for_json(path, {.timeout = api_call_timeout});
}

Result<JsonInput> KubernetesApi::create(const std::string& path, const Json& object) {
  return send_for_json(path, {.headers = {"Content-Type: application/json"},
                              .body = to_text(object),
                              .timeout = api_call_timeout});
}

Result<void> KubernetesApi::patch(const std::string& path, const Json& changes) {
  TRY(send(path, {.headers = {"Content-Type: application/merge-patch+json"},
                  .body = to_text(changes),
                  .timeout = api_call_timeout,
                  .method = "PATCH"}));
  return {};
}

Result<std::string> KubernetesApi::list(const Collection& collection, const Visitor& visit) {
  for (std::string rest;;) {
    const JsonInput page =
        TRY(send_for_json(fmt::format("{}?limit={}&continue={}&{}", collection.path,
                                      objects_in_a_page, url_escape(rest), collection.selector),
                          {.headers = {accept_header(collection, "PartialObjectMetadataList")},
                           .timeout = page_timeout}));
    for (const JsonInput& object : member(page, "items")) visit(object);
    rest = text_at(page, {"metadata", "continue"});
    if (rest.empty()) return text_at(page, {"metadata", "resourceVersion"});
  }
}

Result<void> KubernetesApi::watch(const Collection& collection, const std::string& version,
                                  const TextSink& sink) {
  TRY(send(fmt::format(
               "{}?watch=1&allowWatchBookmarks=true&timeoutSeconds={:.0f}&resourceVersion={}&{}",
               collection.path, watch_length / units::s, url_escape(version), collection.selector),
           {.headers = {accept_header(collection, "PartialObjectMetadata")},
            .timeout = watch_length + 2 * api_call_timeout,
            .sink = sink}));
  return {};
}

const JsonInput& value_at(const JsonInput& object, std::initializer_list<std::string_view> keys) {
  const JsonInput* value = &object;
  for (const std::string_view key : keys) value = &member(*value, key);
  return *value;
}

std::string text_at(const JsonInput& object, std::initializer_list<std::string_view> keys) {
  return json_text(value_at(object, keys));
}

std::optional<Instant> time_at(const JsonInput& object,
                               std::initializer_list<std::string_view> keys) {
  const std::optional<Timestamp> stamp = to_timestamp(text_at(object, keys));
  if (!stamp || !stamp->day_first) return std::nullopt;
  return *stamp->day_first - stamp->offset.value_or(Duration{});
}

}  // namespace joulepod
