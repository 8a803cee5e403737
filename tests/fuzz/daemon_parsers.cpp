// What root and the server read from users and from each other.

#include <unistd.h>

#include "accounting/clockwork_node.hpp"
#include "apps/server/routes.hpp"
#include "base/formats/host_list.hpp"
#include "fuzz/parsers.hpp"
#include "operation/budget/even_shares.hpp"
#include "operation/budget/node_reader.hpp"
#include "operation/budget/shares.hpp"
#include "operation/governor/progress.hpp"
#include "operation/schedulers/local/job_requests.hpp"
#include "operation/schedulers/slurm/comment.hpp"
#include "operation/schedulers/slurm/hook_environment.hpp"
#include "operation/schedulers/slurm/job_cpus.hpp"
#include "operation/wire/messages.hpp"

namespace joulepod::test {
namespace {

void insist(bool condition, const char* claim) {
  if (!condition) throw std::logic_error(claim);
}

void feed_comment(std::string_view text) {
  const ProfileBook book;
  const auto asked = profiles_in_comment(text, "wpps").value_or(std::nullopt);
  if (const auto name = book.canonical(asked.value_or(std::string(text))))
    insist(printable(name->text()) == name->text(), "a profile's name is plain text");
}

void feed_host_list(std::string_view text) {
  ignore(expand_numbers(text));
  const auto names = expand_hosts(text);
  if (!names) return;
  const auto again = must(expand_hosts(compress_hosts(*names)));
  insist(std::set(again.begin(), again.end()) == std::set(names->begin(), names->end()),
         "a compressed list has the same names");
}

/// Lines from a user who has one job, on a node where another has a GPU too.
void feed_agent_socket(std::string_view text) {
  // Making a node takes far longer than putting it back as it was.
  static ClockworkNode node(2);
  static const auto beginning = [] {
    node.start("1", {{ClockworkNode::uuid(0)}});
    node.start("2", {{ClockworkNode::uuid(1)}});
    node.update({}, [](NodeView& view) { view.state.live_job("1")->uid = 65534; });
    return std::pair(node.journal, node.boards);
  }();
  node.journal = beginning.first;
  std::ranges::copy(beginning.second, node.boards.begin());
  node.delivered.clear();
  Node logic(node.config, node, node);
  const std::vector<std::string_view> lines = split(text, '\n');
  for (std::size_t i = 0; i < std::min<std::size_t>(lines.size(), 4); ++i)
    answer_job_request(logic, std::string(lines[i]), {65534, ::getpid(), false, true});
  insist(node.boards[1].limit == 700 * units::W && !node.boards[1].lock,
         "another's GPU is left alone");
  insist(node.boards[0].limit <= 700 * units::W, "no user goes above the baseline");
}

void feed_agent_report(std::string_view text) {
  const auto request = decode_request(std::string(text));
  if (!request) return;
  if (request->usage) ignore(check_usage(request->usage->batch));
  const BudgetConfig config;
  NodeReader reader(the_catalog(), config);
  const ReportedCaps caps = reader.read(request->report);
  std::array nodes{BudgetNode{"node1", {}, caps.gpus, true}};
  nodes[0].account.record_report(caps);
  const std::array scopes{Scope{"a limit", 3 * units::kW, {}, {0}}};
  nodes[0].keeps_leases = request->report.keeps_leases;
  const std::array shared{SharedLimit{.scope = scopes[0], .shared = scopes[0].limit}};
  share_evenly(nodes, shared, units::min);
  for (const auto& [index, budget_caps] :
       next_budget_caps(nodes, scopes, share_out(nodes, scopes), true))
    nodes[0].account.send(budget_caps, caps.gpus, {});
}

/// A line for each variable that the job's owner can set.
void feed_hook_environment(std::string_view text) {
  std::vector<std::string_view> lines = split(text, '\n');
  const std::array names{"SPANK_JOULEPOD_ESTIMATE", "SPANK_MAX_SLOWDOWN", "SPANK_POWER_PROFILE"};
  lines.resize(names.size());
  ::setenv("SLURM_JOB_ID", "1", 1);
  for (std::size_t i = 0; i < names.size(); ++i)
    ::setenv(names[i], std::string(lines[i]).c_str(), 1);
  const auto hook = read_hook_environment();
  insist(hook.has_value(), "nothing that a user sets makes a hook fail");
  if (hook->estimate) compact(to_record(*hook->estimate));
}

ClusterService& service_with_two_nodes() {
  static const TempDir folder;
  static const std::unique_ptr<ClusterService> service = [] {
    Config config;
    config.server.state_dir = folder.path();
    config.accounting.cluster = "dgx-h100:2";
    auto opened = must(ClusterService::open(config, /*simulated=*/true));
    opened->fleet.expect("node1");
    opened->fleet.expect("node2");
    return opened;
  }();
  return *service;
}

/// "METHOD ROUTE NAME KEY=VALUE...", and on the next line the body. The caller is an administrator.
void feed_api(std::string_view text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  const std::vector<std::string_view> words = split(line, ' ');
  if (words.size() < 3) return;
  HttpRequest request{.method = std::string(words[0]),
                      .body = std::string(text.substr(line.size()))};
  for (const std::string_view word : std::span(words).subspan(3)) {
    const std::vector<std::string_view> sides = split(word, '=');
    if (sides.size() == 2) request.query[std::string(sides[0])] = sides[1];
  }
  const Principal caller{"admin", Role::administrator};
  for (const Route& route : all_routes()) {
    if (route.method == words[0] && route.path == words[1] && route.role && route.answer != nullptr)
      ignore(route.answer({service_with_two_nodes(), request, caller, std::string(words[2])}));
  }
}

}  // namespace

Parsers daemon_parsers() {
  return {{"comment", feed_comment},
          {"host-list", feed_host_list},
          {"progress", [](std::string_view text) { parse_progress(text, {}); }},
          {"cpu-list", [](std::string_view text) { cpus_in_list(text, 2); }},
          {"hook-environment", feed_hook_environment},
          {"agent-socket", feed_agent_socket},
          {"agent-report", feed_agent_report},
          {"api", feed_api}};
}

}  // namespace joulepod::test
