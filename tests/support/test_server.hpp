#pragma once

#include "base/os/http_client.hpp"
#include "support/fake_node.hpp"

namespace joulepod::test {

/// A real server on loopback that takes tokens only, with its state in a folder of its own.
class TestServer {
 public:
  /// `more` is TOML that goes on from the config's [server] table.
  explicit TestServer(const std::string& more = "report_interval = \"200ms\"");

  /// On the same port as before.
  void start(const Words& environment = {});
  void stop(int signal) { process_->stop(signal); }
  [[nodiscard]] pid_t pid() const { return process_->pid(); }
  [[nodiscard]] const std::string& url() const { return url_; }
  [[nodiscard]] std::string state_dir() const { return folder_ / "state"; }

  /// `joulepod server ARGUMENTS` on its state.
  Finished administer(const Words& arguments) const;
  [[nodiscard]] std::string token(const std::string& name, const std::string& role) const;
  /// A client command, by default as an administrator.
  Finished run(const Words& arguments, const std::string& as_token = "") const;
  /// Points the node's agent here. `more` is further TOML.
  void enrol(const FakeNode& node, const std::string& name, const std::string& more = "") const;

  HttpAnswer call(const std::string& method, const std::string& target, const Words& headers,
                  const std::optional<std::string>& body = {}) const;
  /// As an administrator. Throws unless it succeeds.
  JsonInput ask(const std::string& method, const std::string& target,
                const std::optional<std::string>& body = {}) const;

 private:
  TempDir folder_;
  std::string url_ = "http://127.0.0.1:0";
  std::string administrator_;
  std::unique_ptr<Process> process_;
};

inline Words bearer(const std::string& token) { return {"Authorization: Bearer " + token}; }

}  // namespace joulepod::test
