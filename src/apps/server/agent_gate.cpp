#include "apps/server/agent_gate.hpp"

#include "operation/schedulers/kubernetes/token_review.hpp"

namespace joulepod {
namespace {

constexpr Duration nonce_lifetime = units::min;
constexpr std::size_t least_key_bytes = 32;

}  // namespace

// A nonce holds its time of issue and a signature, so the server need not store it.
std::string AgentGate::nonce() const {
  const std::string text = fmt::format("{:015}-{}", to_ms(uptime()), random_secret(16));
  return text + '-' + sign(nonce_key_, text);
}

Result<AgentGate::AgentIdentity> AgentGate::authenticate(const AgentHello& hello) {
  if (!hello.token.empty()) {
    const Token token = TRY(store_.token(hello.token));
    const std::string client_key = xor_hex(hello.proof, sign(token.stored_key, hello.transcript()));
    if (!same_secret(digest(client_key), token.stored_key)) return unknown_token();
    TRY(check_not_expired(token));
    if (token.role != Role::agent || token.name != hello.node)
      return failure("the token is not that of {}'s agent", hello.node);
    return AgentIdentity{
        .node = hello.node, .key = token_session_key(client_key, hello), .token_id = token.id};
  }
  if (!hello.service_account_token.empty()) {
    const std::string node =
        TRY(node_of_agent_token(kubernetes_, api_server_, hello.service_account_token));
    if (node != hello.node) return failure("the token is not that of {}'s agent", hello.node);
    if (hello.key.size() < least_key_bytes) return failure("the session's key is too short");
    return AgentIdentity{.node = hello.node, .key = hello.key};
  }
  if (!config_.munge) return failure("this server takes tokens only");
  const MungeMessage message = TRY(read_munge_credential(hello.credential, config_.munge_socket));
  const AgentHello sealed = TRY(parse_record<AgentHello>("the credential", message.payload));
  if (message.uid != 0) return failure("an agent's credential must be root's");
  if (sealed.node != hello.node || sealed.nonce != hello.nonce ||
      sealed.key.size() < least_key_bytes)
    return failure("the credential is for another node or nonce");
  return AgentIdentity{.node = hello.node, .key = sealed.key};
}

Result<std::string> AgentGate::open_session(const AgentHello& hello) {
  TRY(parse_plain_name(hello.node));
  const std::size_t dash = hello.nonce.rfind('-');
  if (!same_secret(hello.nonce.substr(dash + 1), sign(nonce_key_, hello.nonce.substr(0, dash))))
    return failure("the nonce is not this server's");
  const Duration issued = from_ms(std::stoll(hello.nonce));
  AgentIdentity agent = TRY(authenticate(hello));

  const std::lock_guard lock(mutex_);
  const Duration oldest = uptime() - nonce_lifetime;
  while (!used_nonces_.empty() && used_nonces_.begin()->second < oldest)
    used_nonces_.erase(used_nonces_.begin());
  if (issued < oldest || !used_nonces_.emplace(hello.nonce, issued).second)
    return failure("the nonce is old, or was used");
  std::string& id = session_of_node_[hello.node];
  sessions_.erase(id);
  id = random_secret(16);
  sessions_[id] = std::move(agent);
  return id;
}

bool AgentGate::knows_session(const HttpRequest& request) {
  const std::string header = request.header("authorization");
  const auto words = split(header, ' ');
  const std::lock_guard lock(mutex_);
  return words.size() == 4 && sessions_.contains(std::string(words[1]));
}

Result<AgentGate::AgentIdentity> AgentGate::verify(const HttpRequest& request) {
  const std::string header = request.header("authorization");
  const auto words = split(header, ' ');
  std::unique_lock lock(mutex_);
  const auto found = words.size() == 4 ? sessions_.find(std::string(words[1])) : sessions_.end();
  if (found == sessions_.end()) return failure("there is no such agent session");
  const std::int64_t count = integer_in(1, INT32_MAX)(words[2]).value_or(0);
  if (count <= found->second.count ||
      !same_secret(words[3], message_signature(found->second.key, "agent", count, request.body))) {
    return failure("the message is not signed by the agent, or was sent before");
  }
  found->second.count = count;
  AgentIdentity agent = found->second;
  lock.unlock();
  TRY(store_.check_session_token(agent.token_id));
  return agent;
}

}  // namespace joulepod
