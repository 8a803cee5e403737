#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/core/result.hpp"
#include "base/os/http_stream.hpp"

namespace joulepod {

struct HttpRequest {
  std::string method;
  /// As it was sent, with its query; and decoded, without.
  std::string target;
  std::string path;
  std::map<std::string, std::string> query;
  /// Names are in lower case.
  std::map<std::string, std::string> headers;
  std::map<std::string, std::string> cookies;
  std::string body;
  std::string address;
  /// Whether the client has hung up. Any thread may ask.
  std::function<bool()> abandoned = [] { return false; };

  [[nodiscard]] std::string header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
  }
};

struct HttpResponse {
  unsigned status = 200;
  std::string body;
  std::string content_type = "application/json";
  std::vector<std::pair<std::string, std::string>> headers;
  /// In place of `body`, for one that is still being made.
  std::shared_ptr<HttpStream> stream;
};

struct ListenAddress {
  std::string host;
  int port = 0;

  bool operator==(const ListenAddress&) const = default;
};

/// "127.0.0.1:9584", "[::1]:9584", "localhost:9584", or a port alone for loopback.
Result<ListenAddress> parse_listen_address(std::string_view text);

/// One thread that holds thousands of connections. libmicrohttpd is loaded when the first server
/// starts, to keep hooks quick.
class HttpServer {
 public:
  /// From any thread, now or later. Only the first call counts.
  using Respond = std::function<void(HttpResponse)>;

  struct Options {
    ListenAddress listen;
    /// In PEM. Both are empty for plain HTTP.
    std::string certificate;
    std::string key;
    unsigned most_connections = 64;
    /// The most bytes of body that a request with these headers may have.
    std::function<std::size_t(const HttpRequest&)> body_limit;
    /// It must not wait for anything.
    std::function<void(HttpRequest, Respond)> handle;
  };

  static Result<std::unique_ptr<HttpServer>> start(Options options);
  /// Requests that are still open are answered with 503.
  virtual ~HttpServer() = default;

  /// With the port that it got.
  [[nodiscard]] virtual std::string url() const = 0;
};

}  // namespace joulepod
