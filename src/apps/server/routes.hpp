#pragma once

#include <span>

#include "apps/server/cluster_service.hpp"

namespace joulepod {

/// One request, once its caller is known.
struct Call {
  ClusterService& service;
  const HttpRequest& request;
  /// Nameless on a route that needs no login.
  const Principal& caller;
  /// What stood for {…} in the route's path.
  std::string name;
  /// For a route that sends its answer itself. What the route returns is then ignored.
  HttpServer::Respond respond;

  /// Empty if it is absent or blank.
  [[nodiscard]] OptionalSetting parameter(const std::string& key) const {
    const auto found = request.query.find(key);
    return found == request.query.end() || found->second.empty()
               ? std::nullopt
               : OptionalSetting({found->second, key});
  }
  /// Parses the body of a request that changes something. Unknown keys are refused, so that a
  /// misspelt "dry_run" cannot make a real change.
  template <class T>
  [[nodiscard]] Result<T> strict_body() const {
    const JsonInput given = TRY(parse_json({"the body", request.body}));
    const Json known = to_record(T{});
    for (auto each = given.begin(); given.is_object() && each != given.end(); ++each) {
      if (!known.contains(each.key()))
        return bad_input("the body has the unknown key {}; see /api/v1/openapi.json",
                         quote(each.key()));
    }
    return located("the body", from_record<T>(given));
  }
};

using Answer = Result<HttpResponse>;

inline HttpResponse json_response(const Json& value, unsigned status = 200) {
  return {status, compact(value)};
}
inline HttpResponse error_response(unsigned status, const std::string& message) {
  return json_response({{"error", message}}, status);
}

/// Each has threads of its own, so that no kind of work keeps another waiting.
enum class Lane { receipts, slow, downloads };

struct Route {
  std::string_view method;
  std::string_view path;
  /// The least role that may call it. Empty for a route that needs no login.
  std::optional<Role> role;
  /// Null for an agent's sync, whose answer comes later.
  Answer (*answer)(const Call&);
  /// Null for a route that is always quick.
  Lane (*lane)(const Call&) = nullptr;
};

/// For a route that needs a login. The role budget has all under /api/v1/budget, and no other.
Result<void> check_role(const Route& route, const Principal& caller);

/// src/apps/server/openapi.json describes each.
std::span<const Route> all_routes();

// pages.cpp
Answer get_asset(const Call& call);
Answer get_health(const Call& call);
Answer get_metrics(const Call& call);
// session_routes.cpp
Answer post_login(const Call& call);
Answer get_login(const Call& call);
Answer get_session(const Call& call);
Answer delete_session(const Call& call);
Answer get_nonce(const Call& call);
Answer post_agent_session(const Call& call);
// audit_routes.cpp
Answer get_audit(const Call& call);
// overview_routes.cpp
Answer get_overview(const Call& call);

// node_routes.cpp
Answer get_nodes(const Call& call);
Answer get_node(const Call& call);
Answer post_forget(const Call& call);
Answer post_reserve(const Call& call);

// group_routes.cpp
Answer get_groups(const Call& call);
Answer put_group(const Call& call);
Answer delete_group(const Call& call);
// change_routes.cpp
Answer get_profiles(const Call& call);
Answer post_change(const Call& call);
Answer get_change(const Call& call);
Answer post_undo(const Call& call);
// budget_routes.cpp
Answer get_budget(const Call& call);
Answer get_compliance_list(const Call& call);
Answer get_compliance_report(const Call& call);
Answer put_limit(const Call& call);
Answer delete_limit(const Call& call);
// sleep_routes.cpp
Answer get_sleep(const Call& call);
Answer get_uncleared_nodes(const Call& call);
// allowance_routes.cpp
Answer get_allowances(const Call& call);
// fabric_routes.cpp
Answer get_fabric(const Call& call);
// ledger_routes.cpp
Answer get_jobs(const Call& call);
Answer get_report(const Call& call);
Answer get_waste(const Call& call);
Answer get_savings(const Call& call);
Answer post_closure(const Call& call);
Answer delete_closure(const Call& call);
Lane lane_for_jobs(const Call& call);
Lane lane_for_report(const Call& call);
// planner_routes.cpp
Answer get_planner(const Call& call);
Answer post_plan(const Call& call);

}  // namespace joulepod
