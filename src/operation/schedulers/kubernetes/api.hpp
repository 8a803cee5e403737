#pragma once

#include <mutex>

#include "base/core/time.hpp"
#include "base/formats/json.hpp"
#include "base/os/http_client.hpp"
#include "operation/schedulers/kubernetes/kubernetes_config.hpp"

namespace joulepod {

/// Objects of one kind.
struct Collection {
  /// "/api/v1/pods"
  std::string path;
  /// "fieldSelector=…", already escaped.
  std::string selector;
  /// The API server then leaves out each object's spec and status.
  bool only_metadata = false;
};

/// For `Collection::selector`.
std::string field_selector(std::string_view field, const std::string& value);
Collection pods_on_node(const std::string& node);

/// Calls the API server, one call at a time. An object that does not exist is `not_found`.
class KubernetesApi {
 public:
  using Visitor = std::function<void(const JsonInput&)>;

  explicit KubernetesApi(KubernetesConfig config) : config_(std::move(config)) {}

  Result<JsonInput> get(const std::string& path);
  Result<JsonInput> create(const std::string& path, const Json& object);
  /// `changes` is a JSON merge patch (RFC 7386).
  Result<void> patch(const std::string& path, const Json& changes);
  /// Returns the resource version that the list has.
  Result<std::string> list(const Collection& collection, const Visitor& visit);
  /// Passes on the lines of the events after `version`, until the API server ends the watch.
  Result<void> watch(const Collection& collection, const std::string& version,
                     const TextSink& sink);
  /// From any thread: calls fail within a second, for good.
  void cancel() { cancelled_ = true; }

 private:
  Result<HttpAnswer> send(const std::string& path, HttpCall call);
  Result<JsonInput> send_for_json(const std::string& path, HttpCall call);

  KubernetesConfig config_;
  std::atomic<bool> cancelled_ = false;
  std::mutex mutex_;
  HttpClient http_;
};

/// The value at a path of keys, or null.
const JsonInput& value_at(const JsonInput& object, std::initializer_list<std::string_view> keys);
std::string text_at(const JsonInput& object, std::initializer_list<std::string_view> keys);
std::optional<Instant> time_at(const JsonInput& object,
                               std::initializer_list<std::string_view> keys);

}  // namespace joulepod
