#include "support/test_server.hpp"

#include <fstream>

#include "support/testing.hpp"

namespace joulepod::test {

TestServer::TestServer(const std::string& more) {
  folder_.write(
      "config.toml",
      "[site]\ngrid = \"300g/kWh\"\npue = 1.2\n[server]\nstate_dir = \"state\"\nmunge = false\n" +
          more);
  administrator_ = token("ada", "administrator");
  start();
}

void TestServer::start(const Words& environment) {
  process_ = std::make_unique<Process>(
      Words{joulepod_path(), "server", "--config", folder_ / "config.toml", "--listen",
            url_.substr(url_.rfind('/') + 1), "--json"},
      // An empty config keeps Slurm's commands from looking further.
      Words{"SLURM_CONF=/dev/null"} + environment);
  if (!eventually([&] { return contains(process_->out(), "\n"); }))
    throw std::runtime_error("no server: " + process_->err());
  url_ = JsonInput::parse(process_->out())["url"];
}

Finished TestServer::administer(const Words& arguments) const {
  return joulepod(Words{"server"} + arguments + Words{"--config", folder_ / "config.toml"});
}

std::string TestServer::token(const std::string& name, const std::string& role) const {
  return administer({"token", "create", name, "--role", role, "--json"}).json()["token"];
}

Finished TestServer::run(const Words& arguments, const std::string& as_token) const {
  return joulepod(arguments + Words{"--server", url_, "--config", folder_ / "config.toml",
                                    "--nvml-library", in_build("fake-nvml/libnvidia-ml.so.1")},
                  {"JOULEPOD_TOKEN=" + (as_token.empty() ? administrator_ : as_token)});
}

void TestServer::enrol(const FakeNode& node, const std::string& name,
                       const std::string& more) const {
  std::ofstream(node.path("token")) << token(name, "agent") << '\n';
  node.configure(fmt::format("[server]\nurl = \"{}\"\ntoken_file = \"token\"\n{}", url_, more));
}

HttpAnswer TestServer::call(const std::string& method, const std::string& target,
                            const Words& headers, const std::optional<std::string>& body) const {
  return must(HttpClient().call(
      {.url = url_ + target, .headers = headers, .body = body, .method = method}));
}

JsonInput TestServer::ask(const std::string& method, const std::string& target,
                          const std::optional<std::string>& body) const {
  const HttpAnswer answer = call(method, target, bearer(administrator_), body);
  if (answer.status != 200) throw std::runtime_error(target + ": " + answer.body);
  return JsonInput::parse(answer.body);
}

}  // namespace joulepod::test
