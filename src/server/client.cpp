#include "server/client.hpp"

#include "node/server_link.hpp"
#include "server/gate.hpp"

namespace joulepod {

Result<ServerClient> ServerClient::connect(const Config& config, const ClientSettings& flags) {
  ServerClient client;
  client.config_ = config.server;
  // The config's token is the agent's.
  client.config_.token_file.reset();
  if (flags.token_file) client.config_.token = TRY(token_in(flags.token_file->text));
  TRY(update(flags.server, parse_safe_url, client.config_.url));
  if (!client.config_.url)
    client.config_.url = fmt::format("http{}://127.0.0.1:{}", config.server.tls_key ? "s" : "",
                                     config.server.listen.port);
  return client;
}

Result<std::string> ServerClient::fetch(const std::string& method, const std::string& target,
                                        const Json& body, Warnings& warnings) {
  HttpCall call{url() + target, {"Content-Type: application/json"}, {}, {}, config_.ca_file,
                5 * units::min};
  call.method = method;
  if (!body.is_null()) call.body = compact(body);
  if (const auto token = TRY(configured_token(config_))) {
    call.headers.push_back("Authorization: Bearer " + *token);
  } else {
    const auto credential = server_uid(config_).and_then([&](uid_t reader) {
      return munge_credential(request_binding(method, target, call.body.value_or("")), reader,
                              config_.munge_socket);
    });
    if (!credential)
      return failure("{}; or give a token with --token-file", credential.error().message);
    call.headers.push_back("Authorization: Munge " + *credential);
  }
  auto answer = http_.call(call);
  if (!answer)
    return failure("cannot reach the server {} ({}); see that it runs, or name it with --server",
                   url(), answer.error().message);
  if (answer->status == 400) return bad_input("{}", refusal_in(*answer));
  if (answer->status != 200) return failure("{}", refusal_in(*answer));
  for (const auto& [name, value] : answer->headers) {
    if (name == "x-joulepod-warning") warnings.push_back(printable(value));
  }
  return std::move(answer->body);
}

Result<Json> ServerClient::ask(const std::string& method, const std::string& target,
                               const Json& body) {
  Warnings none;
  const std::string text = TRY(fetch(method, target, body, none));
  TRY(parse_json({"the server's answer", text}));
  return Json::parse(text);
}

}  // namespace joulepod
