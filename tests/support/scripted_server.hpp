#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace joulepod::test {

/// An HTTP server on a free loopback port, whose answers a test decides.
class ScriptedServer {
 public:
  struct Request {
    /// The path and the query, unescaped.
    std::string target;
    /// As they were sent.
    std::string headers;

    /// Empty if there is none.
    [[nodiscard]] std::string parameter(const std::string& name) const;
  };
  struct Answer {
    std::string body;
    int status = 200;
    /// Whole lines, each ending in CRLF.
    std::string headers;
  };
  using Script = std::function<Answer(const Request&)>;

  explicit ScriptedServer(Script script);
  ScriptedServer(const ScriptedServer&) = delete;
  ScriptedServer& operator=(const ScriptedServer&) = delete;
  ~ScriptedServer();

  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }
  void play(Script script);
  [[nodiscard]] std::vector<Request> requests() const;

 private:
  void answer(int connection);

  mutable std::mutex mutex_;
  Script script_;
  std::vector<Request> requests_;
  int listener_;
  int port_ = 0;
  std::thread thread_;
};

}  // namespace joulepod::test
