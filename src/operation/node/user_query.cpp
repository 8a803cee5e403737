#include "operation/node/user_query.hpp"

#include "base/core/limits.hpp"
#include "base/os/local_socket.hpp"

namespace joulepod {
namespace {

constexpr Duration busy_pause = 0.1 * units::s;

/// Retries on an empty reply, which means that the agent was too busy and closed the connection.
Result<std::string> reply_of_agent(const NodeConfig& config, const std::string& line,
                                   Duration timeout) {
  const Folder state = TRY(Folder::open(config.state_dir, Folder::Missing::fail));
  const Duration end = uptime() + std::min(timeout, config.timeout);
  while (true) {
    std::string reply =
        TRY(ask_local_server(state, agent_socket_name, line, timeout, limits::history_file_bytes));
    if (!reply.empty()) return reply;
    if (uptime() >= end) return failure("it is too busy, or the query takes too long");
    pause_for(busy_pause);
  }
}

}  // namespace

bool is_user_query(const std::string& line) {
  const auto json = parse_json({"the request", line});
  return json && json_text(member(*json, "action")) == UserQuery{}.action;
}

Result<std::vector<std::string>> ask_agent(const NodeConfig& config, const UserQuery& query,
                                           Duration timeout, Warnings& warnings) {
  const std::string line = compact(to_record(query));
  if (line.size() >= limits::agent_request_bytes) {
    return bad_input("the request is longer than the agent's limit of {} bytes; name fewer jobs",
                     limits::agent_request_bytes);
  }
  auto text = reply_of_agent(config, line, timeout);
  if (!text) {
    return failure(
        "Slurm has PrivateData=jobs, so without root this needs the agent (systemctl start "
        "joulepod-agent): {}",
        text.error().message);
  }
  QueryReply reply = TRY(parse_record<QueryReply>("the agent's reply", std::move(*text)));
  for (std::string& warning : reply.warnings) {
    if (std::ranges::count(warnings, warning) == 0) warnings.push_back(std::move(warning));
  }
  if (!reply.answers.empty()) return std::move(reply.answers);
  return reply.bad_input ? bad_input("{}", reply.error) : failure("{}", reply.error);
}

Result<NodeState> journal_from_agent(const NodeConfig& config) {
  Warnings none;
  // Time out before the caller's watchdog does, whose message would blame the driver.
  const auto answers =
      TRY(ask_agent(config, {.subject = QuerySubject::journal}, config.timeout / 2, none));
  return parse_record<NodeState>("the agent's journal", answers.front());
}

}  // namespace joulepod
