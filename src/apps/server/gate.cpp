#include "apps/server/gate.hpp"

#include "base/core/limits.hpp"
#include "base/os/own_address.hpp"
#include "base/os/users.hpp"

namespace joulepod {
namespace {

constexpr Duration session_idle_time = 12 * units::h;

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
  // On another host, the server's uid may be somebody else's.
  const bool is_own_user = message.uid == ::geteuid() && is_own_address(request.address);
  if (message.uid == 0 || is_own_user || is_listed(config_.administrators, message.uid, name))
    return Principal{name, Role::administrator};
  return Principal{name, is_listed(config_.viewers, message.uid, name) ? Role::viewer : Role::user};
}

Result<Principal> Gate::by_token(const std::string& token) {
  const TokenKeys keys(token);
  const Token known = TRY(store_.token(keys.id));
  if (!same_secret(known.stored_key, digest(keys.client_key))) return unknown_token();
  TRY(check_not_expired(known));
  return Principal{.name = known.name, .role = known.role, .token_id = known.id};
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
  TRY(store_.check_session_token(principal.token_id));
  return principal;
}

std::string Gate::add_grant(Grants& grants, const Principal& principal, Duration lifetime) {
  const std::lock_guard lock(mutex_);
  std::erase_if(grants, [](const auto& each) { return each.second.expires < uptime(); });
  std::vector<Grants::iterator> own;
  for (auto each = grants.begin(); each != grants.end(); ++each) {
    if (each->second.principal.name == principal.name) own.push_back(each);
  }
  if (own.size() >= limits::grants_for_each_user)
    grants.erase(
        *std::ranges::min_element(own, {}, [](auto each) { return each->second.expires; }));
  std::string secret = random_secret();
  grants[digest(secret)] = {principal, uptime() + lifetime};
  return secret;
}

std::string Gate::issue_login(const Principal& principal, Duration lifetime) {
  return add_grant(logins_,
                   {.name = principal.name, .role = principal.role, .token_id = principal.token_id},
                   lifetime);
}

std::optional<Principal> Gate::redeem_login(const std::string& code) {
  std::unique_lock lock(mutex_);
  const auto login = logins_.extract(digest(code));
  lock.unlock();
  if (!login || login.mapped().expires < uptime()) return std::nullopt;
  Principal principal = login.mapped().principal;
  if (!store_.check_session_token(principal.token_id)) return std::nullopt;
  principal.csrf_token = random_secret();
  principal.session = add_grant(sessions_, principal, session_idle_time);
  return principal;
}

void Gate::end_session(const Principal& principal) {
  const std::lock_guard lock(mutex_);
  sessions_.erase(digest(principal.session));
}

}  // namespace joulepod
