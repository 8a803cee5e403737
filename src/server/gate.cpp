#include "server/gate.hpp"

#include "os/users.hpp"

namespace joulepod {
namespace {

constexpr Duration session_idle_time = 12 * units::h;
constexpr int grants_for_each_user = 32;
constexpr Duration nonce_lifetime = units::min;

Result<Token> token_with(Store& store, const std::string& id) {
  const std::vector<Token> found = TRY(store.tokens(id));
  if (found.empty()) return failure("the token is unknown or revoked");
  return found.front();
}

}  // namespace

std::string request_binding(std::string_view method, std::string_view target,
                            std::string_view body) {
  return "joulepod request " + digest(fmt::format("{} {}\n{}", method, target, body));
}

Result<Principal> Gate::identify(const HttpRequest& request) {
  const std::string header = request.header("authorization");
  const std::string scheme = lower(header.substr(0, header.find(' ')));
  const std::string value(trim(header.substr(scheme.size())));
  if (scheme == "munge") return by_munge(value, request);
  if (scheme == "bearer") return by_token(value);
  if (request.cookies.contains(session_cookie))
    return by_session(request.cookies.at(session_cookie));
  return failure("this needs a login; run joulepod login, or send a token");
}

Result<Principal> Gate::by_munge(const std::string& credential, const HttpRequest& request) const {
  if (!config_.munge) return failure("this server takes tokens only");
  const MungeMessage message = TRY(read_munge_credential(credential, config_.munge_socket));
  if (message.payload != request_binding(request.method, request.target, request.body))
    return failure("the credential is for another request");
  const std::string name = user_with(message.uid).name;
  if (message.uid == 0 || message.uid == ::geteuid() ||
      is_listed(config_.administrators, message.uid, name))
    return Principal{name, Role::administrator};
  return Principal{name, is_listed(config_.viewers, message.uid, name) ? Role::viewer : Role::user};
}

Result<Principal> Gate::by_token(const std::string& token) {
  const TokenKeys keys(token);
  const Token known = TRY(token_with(store_, keys.id));
  if (!same_secret(known.stored_key, digest(keys.client_key)))
    return failure("the token is unknown or revoked");
  return Principal{known.name, known.role, known.id};
}

Result<Principal> Gate::by_session(const std::string& secret) {
  std::unique_lock lock(mutex_);
  const auto found = sessions_.find(digest(secret));
  if (found == sessions_.end() || found->second.expires < uptime())
    return failure("the session has ended; run joulepod login");
  found->second.expires = uptime() + session_idle_time;
  Principal principal = found->second.principal;
  lock.unlock();
  principal.session = secret;
  if (!principal.token_id.empty()) TRY(token_with(store_, principal.token_id));
  return principal;
}

std::string Gate::add_grant(Grants& grants, const Principal& principal, Duration lifetime) {
  const std::lock_guard lock(mutex_);
  std::erase_if(grants, [](const auto& each) { return each.second.expires < uptime(); });
  std::vector<Grants::iterator> own;
  for (auto each = grants.begin(); each != grants.end(); ++each) {
    if (each->second.principal.name == principal.name) own.push_back(each);
  }
  if (own.size() >= grants_for_each_user)
    grants.erase(
        *std::ranges::min_element(own, {}, [](auto each) { return each->second.expires; }));
  std::string secret = random_secret();
  grants[digest(secret)] = {principal, uptime() + lifetime};
  return secret;
}

std::string Gate::issue_login(const Principal& principal, Duration lifetime) {
  return add_grant(logins_, {principal.name, principal.role, principal.token_id}, lifetime);
}

std::optional<Principal> Gate::redeem_login(const std::string& code) {
  std::unique_lock lock(mutex_);
  const auto login = logins_.extract(digest(code));
  lock.unlock();
  if (!login || login.mapped().expires < uptime()) return std::nullopt;
  Principal principal = login.mapped().principal;
  principal.csrf_token = random_secret();
  principal.session = add_grant(sessions_, principal, session_idle_time);
  return principal;
}

void Gate::end_session(const Principal& principal) {
  const std::lock_guard lock(mutex_);
  sessions_.erase(digest(principal.session));
}

// A nonce carries its own time and proof, so handing one out costs no memory.
std::string AgentGate::nonce() const {
  const std::string text = fmt::format("{:015}-{}", to_ms(uptime()), random_secret(16));
  return text + '-' + sign(nonce_key_, text);
}

Result<AgentGate::Speaker> AgentGate::authenticate(const AgentHello& hello) {
  if (!hello.token.empty()) {
    const Token token = TRY(token_with(store_, hello.token));
    const std::string client_key = masked(hello.proof, sign(token.stored_key, hello.transcript()));
    if (!same_secret(digest(client_key), token.stored_key))
      return failure("the token is unknown or revoked");
    if (token.role != Role::agent || token.name != hello.node)
      return failure("the token is not that of {}'s agent", hello.node);
    return Speaker{hello.node, token_session_key(client_key, hello), 0, token.id};
  }
  if (!config_.munge) return failure("this server takes tokens only");
  const MungeMessage message = TRY(read_munge_credential(hello.credential, config_.munge_socket));
  const AgentHello sealed = TRY(parse_record<AgentHello>("the credential", message.payload));
  if (message.uid != 0) return failure("an agent's credential must be root's");
  if (sealed.node != hello.node || sealed.nonce != hello.nonce || sealed.key.size() < 32)
    return failure("the credential is for another node or nonce");
  return Speaker{hello.node, sealed.key};
}

Result<std::string> AgentGate::open_session(const AgentHello& hello) {
  TRY(parse_plain_name(hello.node));
  const std::size_t dash = hello.nonce.rfind('-');
  if (!same_secret(hello.nonce.substr(dash + 1), sign(nonce_key_, hello.nonce.substr(0, dash))))
    return failure("the nonce is not this server's");
  const Duration issued = from_ms(std::stoll(hello.nonce));
  Speaker speaker = TRY(authenticate(hello));

  const std::lock_guard lock(mutex_);
  const Duration oldest = uptime() - nonce_lifetime;
  while (!used_nonces_.empty() && used_nonces_.begin()->second < oldest)
    used_nonces_.erase(used_nonces_.begin());
  if (issued < oldest || !used_nonces_.emplace(hello.nonce, issued).second)
    return failure("the nonce is old, or was used");
  std::string& id = session_of_node_[hello.node];
  sessions_.erase(id);
  id = random_secret(16);
  sessions_[id] = std::move(speaker);
  return id;
}

bool AgentGate::knows_session(const HttpRequest& request) {
  const std::string header = request.header("authorization");
  const auto words = split(header, ' ');
  const std::lock_guard lock(mutex_);
  return words.size() == 4 && sessions_.contains(std::string(words[1]));
}

Result<AgentGate::Speaker> AgentGate::verify(const HttpRequest& request) {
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
  Speaker speaker = found->second;
  lock.unlock();
  if (!speaker.token_id.empty()) TRY(token_with(store_, speaker.token_id));
  return speaker;
}

bool RateLimit::admits(const std::string& key) {
  const Duration now = uptime();
  const std::lock_guard lock(mutex_);
  if (now - swept_at_ > 10 * units::s) {
    std::erase_if(full_at_, [&](const auto& each) { return each.second < now; });
    swept_at_ = now;
  }
  Duration& full_at = full_at_[key];
  const Duration next = std::max(full_at, now) + units::s / per_second_;
  if (next > now + burst_ / per_second_ * units::s) return false;
  full_at = next;
  return true;
}

}  // namespace joulepod
