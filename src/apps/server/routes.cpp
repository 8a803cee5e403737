#include "apps/server/routes.hpp"

namespace joulepod {

Result<void> check_role(const Route& route, const Principal& caller) {
  if (caller.role == Role::budget) {
    if (route.path == "/api/v1/budget" || route.path.starts_with("/api/v1/budget/")) return {};
    return forbidden(
        "{} has the role budget, which is for joulepod budget and /api/v1/budget alone; this "
        "needs the role {}",
        caller.name, name_in(role_names, *route.role));
  }
  if (includes_role(caller.role, *route.role)) return {};
  return forbidden("this needs the role {}, and {} has {}", name_in(role_names, *route.role),
                   caller.name, name_in(role_names, caller.role));
}

std::span<const Route> all_routes() {
  constexpr std::optional<Role> anyone;
  constexpr auto slow = [](const Call& /*call*/) { return Lane::slow; };
  static const std::vector<Route> routes{
      {"GET", "/", anyone, get_asset},
      {"GET", "/console.js", anyone, get_asset},
      {"GET", "/console.css", anyone, get_asset},
      {"GET", "/icon.svg", anyone, get_asset},
      {"GET", "/api/v1/openapi.json", anyone, get_asset},
      {"GET", "/healthz", anyone, get_health},
      {"GET", "/metrics", anyone, get_metrics},
      {"GET", "/login", anyone, get_login},
      {"GET", nonce_path, anyone, get_nonce},
      {"POST", agent_session_path, anyone, post_agent_session},
      {"POST", sync_path, Role::agent, nullptr},
      {"POST", "/api/v1/logins", Role::user, post_login},
      {"GET", "/api/v1/session", Role::user, get_session},
      {"DELETE", "/api/v1/session", Role::user, delete_session},
      {"GET", "/api/v1/profiles", Role::user, get_profiles},
      {"GET", "/api/v1/jobs", Role::user, get_jobs, lane_for_jobs},
      {"GET", "/api/v1/jobs/{id}", Role::user, get_jobs, lane_for_jobs},
      {"GET", "/api/v1/report", Role::user, get_report, lane_for_report},
      {"GET", "/api/v1/waste", Role::user, get_waste, slow},
      {"GET", "/api/v1/savings", Role::user, get_savings, slow},
      {"GET", "/api/v1/planner", Role::user, get_planner},
      {"POST", "/api/v1/plan", Role::user, post_plan, slow},
      {"GET", "/api/v1/sleep/uncleared", Role::user, get_uncleared_nodes},
      {"GET", "/api/v1/sleep", Role::viewer, get_sleep},
      {"GET", "/api/v1/allowances", Role::viewer, get_allowances, slow},
      {"GET", "/api/v1/overview", Role::viewer, get_overview},
      {"GET", "/api/v1/nodes", Role::viewer, get_nodes},
      {"GET", "/api/v1/nodes/{name}", Role::viewer, get_node},
      {"GET", "/api/v1/groups", Role::viewer, get_groups},
      {"GET", "/api/v1/changes/{id}", Role::viewer, get_change},
      {"GET", "/api/v1/audit", Role::viewer, get_audit},
      {"GET", "/api/v1/fabric", Role::viewer, get_fabric, slow},
      {"GET", "/api/v1/budget", Role::viewer, get_budget},
      {"GET", "/api/v1/budget/reports", Role::viewer, get_compliance_list, slow},
      {"GET", "/api/v1/budget/reports/{name}", Role::viewer, get_compliance_report, slow},
      {"PUT", "/api/v1/budget/limits/{name}", Role::administrator, put_limit},
      {"DELETE", "/api/v1/budget/limits/{name}", Role::administrator, delete_limit},
      {"POST", "/api/v1/nodes/forget", Role::administrator, post_forget},
      {"POST", "/api/v1/nodes/reserve", Role::administrator, post_reserve},
      {"PUT", "/api/v1/groups/{name}", Role::administrator, put_group},
      {"DELETE", "/api/v1/groups/{name}", Role::administrator, delete_group},
      {"POST", "/api/v1/changes", Role::administrator, post_change},
      {"POST", "/api/v1/changes/{id}/undo", Role::administrator, post_undo},
      {"POST", "/api/v1/closures", Role::administrator, post_closure, slow},
      {"DELETE", "/api/v1/closures", Role::administrator, delete_closure, slow},
  };
  return routes;
}

}  // namespace joulepod
