#include "apps/server/routes.hpp"

namespace joulepod {
namespace {

constexpr Duration login_lifetime = 10 * units::min;

std::pair<std::string, std::string> cookie_header(const Call& call, const std::string& value) {
  return {"Set-Cookie", fmt::format("{}={}; Path=/; HttpOnly; SameSite=Strict{}{}", session_cookie,
                                    value, call.service.config.server.tls_key ? "; Secure" : "",
                                    value.empty() ? "; Max-Age=0" : "")};
}

}  // namespace

Answer post_login(const Call& call) {
  // A session may not make login links, or a stolen one could renew itself for ever.
  if (!call.caller.session.empty())
    return error_response(403, "a link comes from the command line; run joulepod login");
  TRY(call.service.store->audit({.who = call.caller.who(),
                                 .action = AuditAction::make_login_link,
                                 .target = call.request.address,
                                 .after = {{"role", to_record(call.caller.role)}}}));
  const std::string path =
      "/login?code=" + call.service.gate.issue_login(call.caller, login_lifetime);
  return json_response({{"path", path},
                        {"user", call.caller.name},
                        {"role", to_record(call.caller.role)},
                        {"expires_s", login_lifetime / units::s}});
}

Answer get_login(const Call& call) {
  const auto principal =
      call.service.gate.redeem_login(call.parameter("code").value_or(Setting{}).text);
  if (!principal) return HttpResponse{303, "", "text/plain", {{"Location", "/#expired"}}};
  TRY(call.service.store->audit({.who = principal->who(),
                                 .action = AuditAction::log_in,
                                 .target = call.request.address,
                                 .after = {{"role", to_record(principal->role)}}}));
  return HttpResponse{
      303, "", "text/plain", {{"Location", "/"}, cookie_header(call, principal->session)}};
}

Answer get_session(const Call& call) {
  return json_response({{"user", call.caller.name},
                        {"role", to_record(call.caller.role)},
                        {"csrf_token", call.caller.csrf_token},
                        {"simulated", call.service.simulated},
                        {"cluster", call.service.config.server.name},
                        {"version", JOULEPOD_VERSION}});
}

Answer delete_session(const Call& call) {
  call.service.gate.end_session(call.caller);
  TRY(call.service.store->audit({.who = call.caller.who(),
                                 .action = AuditAction::log_out,
                                 .target = call.request.address,
                                 .before = {{"role", to_record(call.caller.role)}}}));
  return HttpResponse{200, "{}", "application/json", {cookie_header(call, "")}};
}

Answer get_nonce(const Call& call) {
  return json_response({{"nonce", call.service.agent_gate.nonce()}});
}

Answer post_agent_session(const Call& call) {
  const auto hello = TRY(parse_record<AgentHello>("the body", call.request.body));
  const auto session = call.service.agent_gate.open_session(hello);
  return session ? json_response({{"session", *session}, {"wire_version", wire_version}})
                 : error_response(401, session.error().message);
}

}  // namespace joulepod
