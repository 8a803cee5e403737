#include "operation/node/server_link.hpp"

#include <random>

#include "base/core/limits.hpp"
#include "base/core/utf8.hpp"
#include "base/os/users.hpp"

namespace joulepod {
namespace {

constexpr int rows_in_a_delivery = 500;
constexpr Duration longest_back_off = 10 * units::s;

std::string text_in_answer(const HttpAnswer& answer, const char* key) {
  const JsonInput body = parse_json({"", answer.body}).value_or(JsonInput{});
  return printable(cut_text(json_text(member(body, key)), 2000));
}

}  // namespace

Result<uid_t> server_uid(const ServerConfig& config) {
  if (const auto number = integer_in(0, INT32_MAX)(config.user)) return *number;
  if (const auto user = user_named(config.user)) return user->uid;
  return bad_input(
      "there is no user {}; set [server] user to the name or uid that the server runs as",
      quote(config.user));
}

Result<std::string> token_in(const std::string& path) {
  return printable(trim(TRY(read_text_file(path, limits::settings_file_bytes)).text));
}

Result<std::optional<std::string>> configured_token(const ServerConfig& config) {
  if (config.token) return config.token;
  if (const auto token = environment("JOULEPOD_TOKEN"); token && !token->empty())
    return printable(trim(*token));
  if (!config.token_file) return std::nullopt;
  return TRY(token_in(*config.token_file));
}

std::string refusal_in(const HttpAnswer& answer) {
  const std::string message = text_in_answer(answer, "error");
  return message.empty() ? fmt::format("the server answered {}", answer.status) : message;
}

Result<HttpAnswer> AgentSession::call(const char* path, std::optional<std::string> body,
                                      std::vector<std::string> headers) {
  headers.emplace_back("Content-Type: application/json");
  HttpAnswer answer = TRY(http_.call({config_.url.value() + path,
                                      std::move(headers),
                                      std::move(body),
                                      {},
                                      config_.ca_file,
                                      90 * units::s,
                                      &cancelled_}));
  if (answer.status != 200) return failure("{}", refusal_in(answer));
  return answer;
}

Result<void> AgentSession::open() {
  AgentHello hello{node_, text_in_answer(TRY(call(nonce_path, {})), "nonce")};
  if (const auto token = TRY(configured_token(config_))) {
    const TokenKeys keys(*token);
    hello.token = keys.id;
    hello.own_nonce = random_secret();
    hello.proof = masked(keys.client_key, sign(digest(keys.client_key), hello.transcript()));
    key_ = token_session_key(keys.client_key, hello);
  } else {
    AgentHello sealed = hello;
    sealed.key = key_ = random_secret();
    hello.credential = TRY(munge_credential(compact(to_record(sealed)), TRY(server_uid(config_)),
                                            config_.munge_socket));
  }
  id_ = text_in_answer(TRY(call(agent_session_path, compact(to_record(hello)))), "session");
  count_ = 0;
  return {};
}

Result<SyncReply> AgentSession::sync(const SyncRequest& request) {
  if (id_.empty()) TRY(open());
  // Any failure ends the session, since the server may have restarted.
  const std::string id = std::exchange(id_, "");
  std::string body = compact(to_record(request));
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
  return parse_record<SyncReply>("the server's reply", std::move(answer.body));
}

Result<std::optional<UsageDelivery>> next_delivery(const std::string& node,
                                                   const UsageCursor& cursor,
                                                   const UsageReader& read_page) {
  // Jobs with long notes can make a page that the server would refuse each time.
  for (int rows = rows_in_a_delivery;; rows /= 4) {
    UsagePage page = TRY(read_page(cursor, rows));
    if (page.batches.empty()) return std::nullopt;
    UsageDelivery delivery{.after = page.after,
                           .last_row = page.last.row,
                           .last_digest = page.last.digest.value_or(0),
                           .batch = {.node = node}};
    for (UsageBatch& batch : page.batches) {
      std::ranges::move(batch.stays, std::back_inserter(delivery.batch.stays));
      std::ranges::move(batch.rows, std::back_inserter(delivery.batch.rows));
    }
    if (rows < 4 || compact(to_record(delivery)).size() <= limits::agent_report_bytes / 2)
      return delivery;
  }
}

ServerLink::ServerLink(const ServerConfig& config, const std::string& node, Callbacks callbacks)
    : node_(node),
      session_(config, node),
      callbacks_(std::move(callbacks)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void ServerLink::stop() {
  thread_.request_stop();
  session_.cancel();
}

void ServerLink::show(NodeReport report) {
  const std::lock_guard lock(mutex_);
  if (state_.show(std::move(report))) session_.cancel();
  shown_.notify_all();
}

std::optional<NodePolicy> ServerLink::new_policy() {
  const std::lock_guard lock(mutex_);
  return state_.new_policy();
}

Result<void> ServerLink::sync_once(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  // A node that cannot take its policy still reports, and says why.
  shown_.wait_for(lock, stop, std::chrono::seconds(5),
                  [&] { return state_.has_report() && !state_.needs_pass(); });
  if (!state_.has_report()) return {};
  SyncRequest request = state_.next_request();
  request.wait = cursor_.has_value();
  session_.resume();
  lock.unlock();
  if (stop.stop_requested()) return {};

  if (cursor_) {
    auto delivery = next_delivery(node_, *cursor_, callbacks_.usage_after);
    if (delivery) request.usage = std::move(*delivery);
    if (!delivery) request.report.failures.push_back(delivery.error().message);
  }
  const Duration asked_at = callbacks_.now().uptime;
  auto outcome = session_.sync(request);
  if (!outcome && session_.cancelled()) return {};
  const SyncReply reply = TRY(std::move(outcome));
  const bool usage_refused = request.usage && reply.usage == cursor_;
  cursor_ = reply.usage;
  lock.lock();
  state_.take_reply(reply, asked_at, callbacks_.now(), callbacks_.keep_contact);
  const bool has_news = state_.needs_pass();
  lock.unlock();
  if (has_news) {
    woken_ = true;
    callbacks_.wake();
  }
  if (usage_refused && !has_news) rest_for(stop, units::s);
  return {};
}

void ServerLink::run(const std::stop_token& stop) {
  std::minstd_rand random(std::random_device{}());
  std::string problem;
  Duration back_off;
  // Spread out, so that a cluster does not come back at a restarted server all at once.
  while (rest_for(stop, back_off * std::uniform_real_distribution(0.5, 1.0)(random))) {
    const Result<void> outcome = sync_once(stop);
    const std::string now = outcome ? "" : outcome.error().message;
    if (std::exchange(problem, now) != now && !stop.stop_requested()) {
      callbacks_.say(outcome ? "the server is back"
                             : "no contact with the server, so the node keeps its profiles and its "
                               "shares of the limits: " +
                                   now);
    }
    connected_ = outcome.has_value();
    if (!outcome) cursor_.reset();
    back_off = outcome ? Duration{} : std::clamp(2 * back_off, 0.2 * units::s, longest_back_off);
  }
}

}  // namespace joulepod
