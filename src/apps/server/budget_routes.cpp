#include "apps/server/limit_owners.hpp"
#include "apps/server/precondition.hpp"
#include "apps/server/routes.hpp"
#include "base/core/limits.hpp"
#include "base/formats/human.hpp"

namespace joulepod {
namespace {

constexpr int listed_reports = 100;

struct LimitRequest {
  PowerLimit limit;
  bool dry_run = false;
};

void fields(auto& field, Like<LimitRequest> auto& request) {
  fields(field, request.limit);
  field("dry_run", request.dry_run);
}

Result<void> check_limit(const PowerLimit& limit, const ClusterSettings& settings) {
  if (!(limit.power >= units::W && limit.power <= limits::site_power))
    return bad_input("limit_w: it must be from 1 W to {}", format(limits::site_power));
  if (limit.until && *limit.until <= std::max(wall_clock(), limit.from.value_or(Instant{})))
    return bad_input("until: the limit would end {} UTC, which is past or before its start",
                     format_time(*limit.until));
  if (limit.average && !(*limit.average >= shortest_average && *limit.average <= longest_average))
    return bad_input("average_s: it must be from {} to {}, or null for a limit on the worst case",
                     format(shortest_average), format(longest_average));
  if (limit.group) TRY(located("group", group_named(settings, *limit.group)));
  return {};
}

/// A budget token is a facility's system, and does not learn whose jobs the cluster runs.
void hide_owners_from(const Principal& caller, auto& jobs) {
  if (caller.role != Role::budget) return;
  for (auto& job : jobs) {
    job.user.clear();
    job.account.clear();
  }
}

BudgetStatus budget_status_for(const Call& call) {
  BudgetStatus status = call.service.budget_status();
  hide_owners_from(call.caller, status.suspended);
  return status;
}

Precondition::Version limit_version(const ClusterSettings& settings, const std::string& name) {
  if (!settings.limits.contains(name)) return std::nullopt;
  return version_of(settings.limits.at(name));
}

Answer set_limit(const Call& call, Precondition& precondition) {
  const std::string name = TRY(located("name", parse_plain_name(call.name)));
  const auto request = TRY(call.strict_body<LimitRequest>());
  const PowerLimit& limit = request.limit;
  const auto edit = [&](ClusterSettings& settings) -> Result<AuditEntry> {
    TRY(claim_limit(settings, name, call.caller));
    TRY(precondition.check("the limit " + name, limit_version(settings, name), version_of(limit)));
    TRY(check_limit(limit, settings));
    const auto old = settings.limits.extract(name);
    if (settings.limits.size() >= limits::power_limits)
      return bad_input("there are {} limits, and no more can be set", limits::power_limits);
    settings.limits[name] = limit;
    return AuditEntry{.who = call.caller.who(),
                      .action = AuditAction::set_limit,
                      .target = name,
                      .before = old ? to_record(old.mapped()) : Json(),
                      .after = to_record(limit)};
  };
  ClusterSettings next = call.service.settings();
  TRY(edit(next));
  const LimitPreview preview = call.service.preview_limit(next, name);
  if (!request.dry_run) {
    TRY(call.service.change_within_limits(limit.force, edit));
    call.service.enforce_limits();
  }
  BudgetStatus status = budget_status_for(call);
  status.preview = preview;
  return json_response(to_record(status));
}

Answer remove_limit(const Call& call, Precondition& precondition) {
  TRY(call.service.change([&](ClusterSettings& settings) -> Result<AuditEntry> {
    TRY(claim_limit(settings, call.name, call.caller));
    TRY(precondition.check("the limit " + call.name, limit_version(settings, call.name), {}));
    const auto old = settings.limits.extract(call.name);
    if (!old) return not_found("there is no limit {}; see joulepod budget", quote(call.name));
    return AuditEntry{.who = call.caller.who(),
                      .action = AuditAction::remove_limit,
                      .target = call.name,
                      .before = to_record(old.mapped())};
  }));
  call.service.enforce_limits();
  return get_budget(call);
}

}  // namespace

Answer get_budget(const Call& call) { return json_response(to_record(budget_status_for(call))); }

Answer get_compliance_list(const Call& call) {
  std::optional<std::string> name;
  TRY(update(call.parameter("name"), parse_text, name));
  const BudgetStatus status = call.service.budget_status();
  ComplianceList list;
  for (const auto& record : TRY(call.service.store->latest_compliance(name, listed_reports))) {
    // The store is some seconds behind a limit that holds now.
    const auto live = std::ranges::find_if(status.limits, [&](const LimitStatus& each) {
      return each.compliance && each.compliance->id == record.id();
    });
    list.reports.push_back(live == status.limits.end() ? record.summary()
                                                       : live->compliance.value());
  }
  return json_response(to_record(list));
}

Answer get_compliance_report(const Call& call) {
  ComplianceReport report = TRY(call.service.compliance_record(call.name)).report();
  hide_owners_from(call.caller, report.jobs);
  return json_response(to_record(report));
}

Answer put_limit(const Call& call) { return Precondition::guard(call, set_limit); }

Answer delete_limit(const Call& call) { return Precondition::guard(call, remove_limit); }

}  // namespace joulepod
