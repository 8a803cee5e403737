#pragma once

#include "operation/node/node_config.hpp"
#include "operation/node/state.hpp"

// What a user asks the agent for on a node whose jobs are private, in place of reading its files.

namespace joulepod {

inline constexpr const char* agent_socket_name = "agent.sock";

enum class QuerySubject { journal, jobs, report, waste, savings };

inline constexpr std::array<Named<QuerySubject>, 5> query_subject_names{
    {{"journal", QuerySubject::journal},
     {"jobs", QuerySubject::jobs},
     {"report", QuerySubject::report},
     {"waste", QuerySubject::waste},
     {"savings", QuerySubject::savings}}};
constexpr const auto& names_of(QuerySubject /*value*/) { return query_subject_names; }

/// The agent gives up on a query after this long.
inline constexpr Duration user_query_timeout = 2 * units::min;

struct UserQuery {
  /// Distinguishes it from a `JobRequest`. An agent that knows no queries refuses it by this.
  std::string action = "query";
  QuerySubject subject = QuerySubject::journal;
  /// The command's flags, by their keys.
  std::map<std::string, std::string> settings;
  /// Each gets an answer.
  std::vector<std::string> formats;
};

void fields(auto& field, Like<UserQuery> auto& query) {
  field("action", query.action);
  field("subject", query.subject);
  field("settings", query.settings);
  field("formats", query.formats);
}

struct QueryReply {
  std::vector<std::string> answers;
  Warnings warnings;
  std::string error;
  bool bad_input = false;
};

void fields(auto& field, Like<QueryReply> auto& reply) {
  field("answers", reply.answers);
  field("warnings", reply.warnings);
  field("error", reply.error);
  field("bad_input", reply.bad_input);
}

bool is_user_query(const std::string& line);

/// There is at least one answer. While the agent is busy, it tries again until `timeout`.
Result<std::vector<std::string>> ask_agent(const NodeConfig& config, const UserQuery& query,
                                           Duration timeout, Warnings& warnings);

/// The journal, with other users' jobs hidden.
Result<NodeState> journal_from_agent(const NodeConfig& config);

}  // namespace joulepod
