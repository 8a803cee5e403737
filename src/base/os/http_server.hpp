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
  /// `target` is as the client sent it, with its query. `path` is decoded, and has no query.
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
  /// Replaces `body` for a response that is sent while it is being produced.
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
  /// May be called from any thread, during `handle` or after it. Only the first call has an effect.
  using Respond = std::function<void(HttpResponse)>;

  struct Options {
    ListenAddress listen;
    /// In PEM. Both are empty for plain HTTP.
    std::string certificate;
    std::string key;
    unsigned most_connections = 64;
    /// The most bytes of body that a request with these headers may have.
    std::function<std::size_t(const HttpRequest&)> body_limit;
    /// Runs on the server's only thread, so it must not block.
    std::function<void(HttpRequest, Respond)> handle;
  };

  static Result<std::unique_ptr<HttpServer>> start(Options options);
  /// Requests that are still open are answered with 503.
  virtual ~HttpServer() = default;

  /// Includes the port that was actually bound.
  [[nodiscard]] virtual std::string url() const = 0;
};

}  // namespace joulepod
