#include "apps/cli/command.hpp"
#include "apps/config/config.hpp"
#include "apps/server/client.hpp"
#include "base/formats/timestamp.hpp"
#include "base/os/clock.hpp"
#include "operation/budget/views/budget_views.hpp"
#include "operation/budget/views/compliance_views.hpp"

namespace joulepod {
namespace {

struct BudgetArguments {
  NodeSettings node;
  ClientSettings client;
  OptionalSetting power, name, group, from, until, span, average, wait;
  bool facility = false;
  bool shadow = false;
  bool force = false;
  bool dry_run = false;
};

constexpr const char* budget_route = "/api/v1/budget";
std::string limit_route(const std::string& name) {
  return std::string(budget_route) + "/limits/" + url_escape(name);
}

Result<PowerLimit> limit_in(const BudgetArguments& arguments, Context& context) {
  PowerLimit limit{TRY(arguments.power->read(parse_power)),
                   arguments.facility ? Metered::facility : Metered::it};
  limit.shadow = arguments.shadow;
  limit.force = arguments.force;
  TRY(update(arguments.average, duration_in(shortest_average, longest_average), limit.average));
  const Parser<Instant> time = [&](std::string_view text) -> Result<Instant> {
    TRY(check_zone_is_clear(text));
    return parse_time(text, context.now, context.warnings);
  };
  TRY(update(arguments.group, parse_text, limit.group));
  TRY(update(arguments.from, time, limit.from));
  TRY(update(arguments.until, time, limit.until));
  if (arguments.span && arguments.until) return bad_input("give --until or --for, not both");
  if (arguments.span)
    limit.until = limit.from.value_or(context.now) + TRY(arguments.span->read(parse_duration));
  return limit;
}

/// A window or a shadow limit gets a name of its own, so that it does not replace the constant,
/// enforced limit.
std::string default_limit_name(const PowerLimit& limit, Instant now) {
  std::string name = limit.group.value_or("cluster");
  if (limit.from || limit.until)
    name += '-' + replace_all(format_rfc3339(limit.from.value_or(now)).substr(0, 16), ":", "");
  return limit.shadow ? name + "-shadow" : name;
}

Result<ServerClient> budget_client(const BudgetArguments& arguments) {
  return ServerClient::connect(TRY(load_server_config(arguments.node)), arguments.client);
}

Result<BudgetStatus> status_from(Result<Json> answer) {
  return parse_record<BudgetStatus>("the server's answer", compact(TRY(std::move(answer))));
}

Output budget_output(const BudgetStatus& status, const Context& context,
                     const std::string& headline = "", bool failed = false) {
  return {context.json ? to_text(to_record(status)) : headline + budget_text(status),
          failed ? 1 : 0};
}

Result<Output> show_budget(const BudgetArguments& arguments, Context& context) {
  return budget_output(TRY(status_from(TRY(budget_client(arguments)).ask("GET", budget_route))),
                       context);
}

Result<Output> set_limit(const BudgetArguments& arguments, Context& context) {
  const PowerLimit limit = TRY(limit_in(arguments, context));
  const std::string name =
      arguments.name ? arguments.name->text : default_limit_name(limit, context.now);
  const Duration timeout = TRY(timeout_in(arguments.wait));
  ServerClient client = TRY(budget_client(arguments));
  const auto put = [&](bool dry_run) {
    Json body = to_record(limit);
    // An older server refuses a key that it does not know.
    if (!limit.average) body.erase("average_s");
    body["dry_run"] = dry_run;
    return status_from(client.ask("PUT", limit_route(name), body));
  };
  BudgetStatus status = TRY(put(/*dry_run=*/true));
  const LimitPreview preview = status.preview.value_or(LimitPreview{});
  if (arguments.dry_run) {
    return Output{context.json ? to_text(to_record(status))
                               : preview_text(limit, preview) + "Nothing is changed.\n",
                  preview.reachable ? 0 : 1};
  }
  if (!context.json) fmt::print(stderr, "{}", preview_text(limit, preview));
  status = TRY(put(/*dry_run=*/false));
  const auto is = [&](LimitState state) {
    return std::ranges::any_of(status.limits, [&](const LimitStatus& each) {
      return each.name == name && each.state == state;
    });
  };
  const Duration deadline = uptime() + timeout;
  while (is(LimitState::lowering) && uptime() < deadline) {
    pause_for(0.1 * units::s);
    status = TRY(status_from(client.ask("GET", budget_route)));
  }
  status.preview = preview;
  return budget_output(
      status, context, limit_headline(status, name),
      is(LimitState::exceeded) || (is(LimitState::lowering) && timeout > Duration{}));
}

Result<Output> remove_limit(const BudgetArguments& arguments, Context& context) {
  const std::string& name = arguments.name->text;
  const BudgetStatus status =
      TRY(status_from(TRY(budget_client(arguments)).ask("DELETE", limit_route(name))));
  return budget_output(status, context, limit_headline(status, name));
}

Result<Output> show_report(const BudgetArguments& arguments, Context& context) {
  std::string route = std::string(budget_route) + "/reports";
  if (arguments.name) route += '/' + url_escape(arguments.name->text);
  const Json answer = TRY(TRY(budget_client(arguments)).ask("GET", route));
  if (context.json) return Output{to_text(answer)};
  const std::string source = "the server's answer";
  if (arguments.name)
    return Output{compliance_text(TRY(parse_record<ComplianceReport>(source, compact(answer))))};
  return Output{compliance_list_text(TRY(parse_record<ComplianceList>(source, compact(answer))))};
}

}  // namespace

void add_budget(const Command& root) {
  const auto arguments = std::make_shared<BudgetArguments>();
  const auto with = [&](const Command& command, auto run) {
    command.options(client_keys, arguments->client);
    command.options(node_keys, arguments->node);
    command.action([arguments, run](Context& context) { return run(*arguments, context); });
    return command;
  };
  const Command budget =
      with(root.subcommand("budget", "Show and set the server's power limits"), show_budget);
  with(budget.subcommand("status", "The limits, the capped and deferred jobs, and the alarms"),
       show_budget);
  const Command set = budget.subcommand("set", "Set a limit, or replace the one of its name");
  set.argument("POWER", "Such as 1.2MW", arguments->power);
  set.option("--group", "NAME", "A group or a rack; the whole cluster by default",
             arguments->group);
  set.flag("--facility", "With cooling and losses; IT power by default", arguments->facility);
  set.option("--from", "TIME", "When it begins: 2027-07-07T14:00Z, or 3h from now",
             arguments->from);
  set.option("--until", "TIME", "When it ends", arguments->until);
  set.option("--for", "SPAN", "How long it lasts", arguments->span);
  set.option("--average", "SPAN", "Hold the measured mean over this span, and not the worst case",
             arguments->average);
  set.flag("--shadow", "Only show what it would do", arguments->shadow);
  set.flag("--dry-run", "Show the present draw and the expected slowdown, and change nothing",
           arguments->dry_run);
  set.flag(
      "--force",
      "Also if caps cannot reach it, so that GPUs drop to their lowest and jobs may be suspended",
      arguments->force);
  set.option("--name", "NAME", "By default its group's, with its start if it has a window",
             arguments->name);
  set.option("--wait", "SPAN", "How long to wait until it is met; 5s by default", arguments->wait);
  with(set, set_limit);
  const Command remove = budget.subcommand("remove", "Remove a limit");
  remove.argument("NAME", "As budget status lists it", arguments->name);
  with(remove, remove_limit);
  const Command report =
      budget.subcommand("report", "How a limit was kept, what it shed and whom it slowed");
  report.argument("NAME", "A limit's name, or a report's id; with neither, it lists the reports",
                  arguments->name, /*required=*/false);
  with(report, show_report);
}

}  // namespace joulepod
