#include "apps/server/server.hpp"

#include "base/core/limits.hpp"
#include "base/os/http_client.hpp"

namespace joulepod {
namespace {

/// The part of `path` that matches the pattern's {…}, or "" if the pattern has none. Empty if the
/// path does not match.
std::optional<std::string> match_path(const Route& route, const HttpRequest& request) {
  const std::string_view pattern = route.path;
  const std::string_view path = request.path;
  const std::size_t open = pattern.find('{');
  if (open == std::string::npos)
    return pattern == path ? std::optional<std::string>("") : std::nullopt;
  const std::string_view tail = pattern.substr(pattern.find('}') + 1);
  if (path.size() <= open + tail.size() || !path.starts_with(pattern.substr(0, open)) ||
      !path.ends_with(tail))
    return std::nullopt;
  const std::string_view name = path.substr(open, path.size() - open - tail.size());
  // A PUT gives something its name, and its route says what is wrong with one that has a slash.
  const bool is_naming = route.method == "PUT" && request.method == "PUT";
  return contains(name, "/") && !is_naming ? std::nullopt : std::optional<std::string>(name);
}

HttpResponse with_security_headers(HttpResponse response) {
  response.headers.insert(response.headers.end(),
                          {{"Content-Security-Policy",
                            "default-src 'none'; script-src 'self'; style-src 'self'; connect-src "
                            "'self'; img-src 'self' data:; "
                            "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
                           {"X-Content-Type-Options", "nosniff"},
                           {"Referrer-Policy", "no-referrer"},
                           {"Cache-Control", "no-store"}});
  if (response.status == 429 || response.status == 503)
    response.headers.emplace_back("Retry-After", "1");
  return response;
}

unsigned status_for(Error::Kind kind) {
  if (kind == Error::Kind::bad_input) return 400;
  if (kind == Error::Kind::forbidden) return 403;
  if (kind == Error::Kind::needs_force) return 409;
  return kind == Error::Kind::not_found ? 404 : 500;
}

HttpResponse answer_or_error(const Route& route, const Call& call) {
  try {
    Answer answer = route.answer(call);
    if (answer) return std::move(*answer);
    return error_response(status_for(answer.error().kind), answer.error().message);
  } catch (const std::exception& error) {
    return error_response(500, error.what());
  }
}

HttpResponse too_fast() {
  return error_response(429, "this is past the limit on requests a second; slow down");
}
HttpResponse too_busy() { return error_response(503, "the server is busy; try again"); }

}  // namespace

Server::Server(std::unique_ptr<ClusterService> service)
    : service_(std::move(service)),
      by_address_(limits::requests_a_second_by_address, limits::request_burst_by_address),
      by_caller_(limits::requests_a_second_by_caller, limits::request_burst_by_caller),
      slow_workers_(limits::slow_requests_at_once, limits::slow_requests_waiting),
      receipt_workers_(limits::receipt_requests_at_once, limits::slow_requests_waiting),
      download_workers_(limits::downloads_at_once, limits::slow_requests_waiting),
      workers_(4, limits::connections) {}

Result<std::unique_ptr<Server>> Server::start(std::unique_ptr<ClusterService> service) {
  const ServerConfig& config = service->config.server;
  HttpServer::Options options{config.listen};
  if (config.tls_certificate && config.tls_key) {
    options.certificate =
        TRY(read_utf8_file(*config.tls_certificate, limits::settings_file_bytes)).text;
    options.key = TRY(read_utf8_file(*config.tls_key, limits::settings_file_bytes)).text;
  }
  if (options.key.empty() && !is_loopback_host(config.listen.host)) {
    return bad_input(
        "{} is not loopback, so it needs TLS; set tls_certificate and tls_key in the config's "
        "[server]",
        quote(config.listen.host));
  }
  auto server = std::make_unique<Server>(std::move(service));
  Server* self = server.get();
  options.most_connections = limits::connections;
  options.body_limit = [self](const HttpRequest& request) {
    return self->service_->agent_gate.knows_session(request) ? limits::agent_report_bytes
                                                             : limits::request_body_bytes;
  };
  options.handle = [self](HttpRequest request, HttpServer::Respond respond) {
    self->receive(std::move(request), [respond = std::move(respond)](HttpResponse response) {
      respond(with_security_headers(std::move(response)));
    });
  };
  server->http_ = TRY(HttpServer::start(std::move(options)));
  server->ticker_ = every(0.05 * units::s, [self] { self->service_->fleet.tick(); });
  server->budget_keeper_ = every(0.1 * units::s, [self] { self->service_->enforce_limits(); });
  server->steerer_ = every(0.2 * units::s, [self] { self->service_->steer_schedulers(); });
  server->sleep_keeper_ = every(0.1 * units::s, [self] { self->service_->keep_sleep(); });
  server->suspender_ = every(0.5 * units::s, [self] { self->service_->suspend_jobs(); });
  server->extender_ = every(units::s, [self] { self->service_->extend_time_limits(); });
  server->housekeeper_ = every(30 * units::s, [self] { self->service_->do_housekeeping(); });
  server->allowance_keeper_ = std::jthread([self](const std::stop_token& stop) {
    for (Duration pause; rest_for(stop, pause); pause = units::min)
      self->service_->allowances.refresh();
  });
  server->job_follower_ = every(units::s, [self] { self->service_->follow_jobs(); });
  server->report_follower_ = every(units::s, [self] { self->service_->follow_reports(); });
  server->meter_poller_ = std::jthread([self](const std::stop_token& stop) {
    while (rest_for(stop, units::s)) self->service_->meters.poll(wall_clock(), stop);
  });
  server->pruner_ = std::jthread([self](const std::stop_token& stop) {
    Duration pause;
    while (rest_for(stop, pause)) {
      self->service_->prune_ledger(stop);
      pause = units::h;
    }
  });
  return server;
}

void Server::receive(HttpRequest request, const HttpServer::Respond& respond) {
  if (request.method == "POST" && request.path == sync_path) return sync(request, respond);
  if (!by_address_.admits(request.address)) return respond(too_fast());
  bool other_method = false;
  for (const Route& route : all_routes()) {
    const auto name = match_path(route, request);
    other_method = other_method || name;
    // A link checker's HEAD must not use up a login.
    const bool head =
        request.method == "HEAD" && route.method == "GET" && route.answer != get_login;
    if (!name || (route.method != request.method && !head)) continue;
    const auto task = [this, &route, name = *name, request = std::move(request), respond]() {
      admit(route, name, request, respond);
    };
    if (!workers_.submit(task)) respond(too_busy());
    return;
  }
  respond(other_method ? error_response(405, "this route takes another method")
                       : error_response(404, "there is no such route; see /api/v1/openapi.json"));
}

void Server::admit(const Route& route, const std::string& name, const HttpRequest& request,
                   const HttpServer::Respond& respond) {
  Principal caller;
  if (route.role) {
    auto identified = service_->gate.identify(request);
    if (!identified) return respond(error_response(401, identified.error().message));
    caller = std::move(*identified);
    if (!by_caller_.admits(caller.name)) return respond(too_fast());
    if (const auto allowed = check_role(route, caller); !allowed)
      return respond(error_response(403, allowed.error().message));
    if (route.method != "GET" && !caller.session.empty() &&
        !same_secret(request.header("x-csrf-token"), caller.csrf_token)) {
      return respond(error_response(403, "a browser's write needs the session's X-CSRF-Token"));
    }
  }
  const auto task = [this, &route, name, request, respond, caller] {
    if (route.lane != nullptr && route.method == "GET" && request.abandoned())
      return respond(error_response(400, "the client has hung up"));
    respond(answer_or_error(route, {*service_, request, caller, name, respond}));
  };
  if (route.lane == nullptr) return task();
  const Lane lane = route.lane({*service_, request, caller, name});
  if (!workers_for(lane).submit(task, caller.name)) respond(too_busy());
}

Workers& Server::workers_for(Lane lane) {
  if (lane == Lane::receipts) return receipt_workers_;
  if (lane == Lane::downloads) return download_workers_;
  return slow_workers_;
}

void Server::sync(const HttpRequest& request, const HttpServer::Respond& respond) {
  const auto agent = service_->agent_gate.verify(request);
  if (!agent)
    return respond(by_address_.admits(request.address) ? error_response(401, agent.error().message)
                                                       : too_fast());
  if (!by_caller_.admits("agent " + agent->node)) return respond(too_fast());
  auto message = decode_request(request.body);
  if (!message) return respond(error_response(400, message.error().message));
  if (message->report.node != agent->node ||
      (message->usage && message->usage->batch.node != agent->node)) {
    return respond(error_response(403, "an agent speaks only for its own node"));
  }
  ClusterService& service = *service_;
  const auto reply = [&service, agent = *agent, version = message->version,
                      respond](SyncReply answer) {
    answer.usage = service.intake.cursor_of(agent.node);
    HttpResponse response{200, encode_reply(answer, version)};
    response.headers.emplace_back(
        signature_header, message_signature(agent.key, "server", agent.count, response.body));
    respond(std::move(response));
  };
  std::optional<UsageDelivery> usage = std::move(message->usage);
  message->usage.reset();
  if (!usage) return service.fleet.take_report(std::move(*message), reply);
  message->wait = false;
  service.fleet.take_report(std::move(*message), [](const SyncReply&) {});
  service.intake.deliver(std::move(*usage), [&service, node = agent->node, reply] {
    reply(service.fleet.reply_to(node));
  });
}

}  // namespace joulepod
