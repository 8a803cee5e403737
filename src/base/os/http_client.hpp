#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/core/quantity.hpp"
#include "base/core/result.hpp"
#include "base/core/text_sink.hpp"

namespace joulepod {

struct HttpCall {
  std::string url;
  /// Whole lines: "Accept: application/json".
  std::vector<std::string> headers;
  /// With a body the call is a POST.
  std::optional<std::string> body;
  /// "name:password"
  std::optional<std::string> basic_login;
  /// Certificates to trust in place of the system's.
  std::optional<std::string> ca_file;
  Duration timeout = 20 * units::s;
  /// Ends the call within a second of becoming true.
  const std::atomic<bool>* cancelled = nullptr;
  /// In place of GET or POST.
  std::optional<std::string> method;
  /// Takes the body of an answer of 200 as it comes, at any size. The timeout is then for a stall.
  TextSink sink;
  /// A Unix socket to speak HTTP/2 on, as gRPC does. Trailers come as headers.
  std::optional<std::string> http2_socket;
};

struct HttpAnswer {
  int status = 0;
  std::string body;
  /// Names are in lower case.
  std::vector<std::pair<std::string, std::string>> headers;

  [[nodiscard]] std::string header(std::string_view name) const;
};

/// Keeps its connections open between calls. It follows no redirect, and its messages hold no URL,
/// so a secret goes nowhere else. libcurl is loaded at the first call, to keep hooks quick.
class HttpClient {
 public:
  Result<HttpAnswer> call(const HttpCall& request);

 private:
  std::shared_ptr<void> handle_;
};

std::string url_escape(std::string_view text);
bool is_loopback_host(std::string_view host);
/// Refuses a URL over which a secret would cross a network in the clear.
Result<std::string> parse_safe_url(std::string_view url);

}  // namespace joulepod
