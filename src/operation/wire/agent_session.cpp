#include "operation/wire/agent_session.hpp"

#include "base/formats/record.hpp"
#include "base/formats/values.hpp"
#include "operation/wire/handshake.hpp"

namespace joulepod {

Result<HttpAnswer> AgentSession::call(const char* path, std::optional<std::string> body,
                                      std::vector<std::string> headers) {
  headers.emplace_back("Content-Type: application/json");
  HttpAnswer answer = TRY(http_.call({.url = config_.url.value() + path,
                                      .headers = std::move(headers),
                                      .body = std::move(body),
                                      .ca_file = config_.ca_file,
                                      .timeout = 90 * units::s,
                                      .cancelled = &cancelled_}));
  if (answer.status != 200) return failure("{}", refusal_in(answer));
  return answer;
}

Result<void> AgentSession::open() {
  const HttpAnswer challenge = TRY(call(nonce_path, {}));
  AgentHello hello{node_, text_in_answer(challenge, "nonce")};
  if (const auto token = TRY(configured_token(config_))) {
    const TokenKeys keys(*token);
    hello.token = keys.id;
    hello.own_nonce = random_secret();
    hello.proof = xor_hex(keys.client_key, sign(digest(keys.client_key), hello.transcript()));
    key_ = token_session_key(keys.client_key, hello);
  } else if (config_.service_account_token_file) {
    hello.service_account_token = TRY(token_in(*config_.service_account_token_file));
    key_ = random_secret();
    hello.key = key_;
  } else {
    AgentHello sealed = hello;
    key_ = random_secret();
    sealed.key = key_;
    hello.credential = TRY(munge_credential(compact(to_record(sealed)), TRY(server_uid(config_)),
                                            config_.munge_socket));
  }
  const HttpAnswer opened = TRY(call(agent_session_path, compact(to_record(hello))));
  id_ = text_in_answer(opened, "session");
  const int servers_version =
      integer_in(1, INT32_MAX)(text_in_answer(opened, "wire_version")).value_or(1);
  version_ = std::min(servers_version, wire_version);
  count_ = 0;
  return {};
}

Result<SyncReply> AgentSession::sync(SyncRequest request) {
  if (id_.empty()) TRY(open());
  // Any failure ends the session, since the server may have restarted.
  const std::string id = std::exchange(id_, "");
  request.version = version_;
  std::string body = encode_request(request);
  ++count_;
  const std::string header = fmt::format("Authorization: Agent {} {} {}", id, count_,
                                         message_signature(key_, "agent", count_, body));
  auto outcome = call(sync_path, std::move(body), {header});
  if (cancelled_) id_ = id;
  HttpAnswer answer = TRY(std::move(outcome));
  if (!same_secret(answer.header(signature_header),
                   message_signature(key_, "server", count_, answer.body))) {
    return failure("the reply is not signed by the true server, and is ignored");
  }
  id_ = id;
  return decode_reply(std::move(answer.body), version_);
}

}  // namespace joulepod
