#include "apps/cli/own_jobs.hpp"

#include "apps/cli/ledger_queries.hpp"
#include "base/os/users.hpp"
#include "operation/node/hidden_jobs.hpp"
#include "operation/node/journal_files.hpp"

namespace joulepod {
namespace {

/// Calls `visit(key, setting)` for each flag that a query carries.
void for_each_query_setting(Like<LedgerArguments> auto& arguments, const auto& visit) {
  for (const auto& key : filter_keys) visit(key.key, arguments.query.*key.setting);
  for (const auto& key : report_keys) visit(key.key, arguments.query.*key.setting);
  for (const auto& key : job_list_keys) visit(key.key, arguments.query.*key.setting);
  for (const auto& key : site_keys) visit(key.key, arguments.site.*key.setting);
  visit("ids", arguments.query.ids);
  visit("now", arguments.query.now);
  visit("training_type", arguments.training_type);
}

std::string flag_of(std::string_view key) { return "--" + replace_all(key, "_", "-"); }

/// A name such as germany, or a value such as 300g/kWh.
bool is_name_or_value(const std::string& text) {
  const std::string folded = lower(text);
  const std::vector<std::string_view> parts = split(folded, '/');
  const bool is_per_energy =
      parts.size() == 2 && !parts[0].empty() && (parts[1] == "kwh" || parts[1] == "mwh");
  return (parts.size() == 1 || is_per_energy) && !file_exists(text);
}

Result<LedgerArguments> arguments_for_user(const UserQuery& query, const std::string& user) {
  LedgerArguments arguments;
  for_each_query_setting(arguments, [&](std::string_view key, OptionalSetting& setting) {
    const auto given = query.settings.find(std::string(key));
    if (given != query.settings.end()) setting = Setting{given->second, flag_of(key)};
  });
  TRY(check_site_names_no_file(arguments.site));
  if (arguments.query.user && arguments.query.user->text != user)
    return failure("Slurm has PrivateData=jobs, so you may see only your own jobs");
  arguments.query.user = Setting{user, "--user"};
  return arguments;
}

Result<std::vector<std::string>> own_journal(const Config& config, uid_t uid) {
  NodeState state = TRY(JournalFiles(config).load());
  hide_other_jobs(state, uid);
  return std::vector{compact(to_record(state))};
}

Result<std::vector<std::string>> own_usage(const Config& config, const UserQuery& query, uid_t uid,
                                           Context& context) {
  // The most that a command asks for: a report, and its page.
  if (query.formats.empty() || query.formats.size() > 2)
    return bad_input("name one or two formats");
  std::vector<Format> formats;
  formats.reserve(query.formats.size());
  for (const std::string& name : query.formats)
    formats.push_back(TRY(parse_named(format_names, name, "format")));
  const LedgerArguments arguments = TRY(arguments_for_user(query, user_with(uid).name));
  if (!arguments.query.ids)
    context.warnings.emplace_back("Slurm has PrivateData=jobs, so this is only of your own jobs");

  std::vector<std::string> answers(formats.size());
  std::vector<ReportOutlet> outlets;
  outlets.reserve(formats.size());
  for (std::size_t i = 0; i < formats.size(); ++i)
    outlets.push_back({formats[i], sink_into(answers[i])});
  TRY(answer_from_file(config, query.subject, arguments, outlets, context));
  return answers;
}

Result<std::vector<std::string>> answers_for_user(const NodeSettings& node, const std::string& line,
                                                  uid_t uid, Context& context) {
  const UserQuery query = TRY(parse_record<UserQuery>("the request", line));
  if (query.subject == QuerySubject::journal)
    return own_journal(config_despite_errors(node, {.gpus = true}), uid);
  const Config config = TRY(load_config(node, {.gpus = true, .accounting = true}));
  return own_usage(config, query, uid, context);
}

}  // namespace

bool needs_agent(const Config& config, const LedgerArguments& arguments) {
  return !arguments.ledger && sees_only_own_jobs(config);
}

Result<void> check_site_names_no_file(const SiteSettings& site) {
  for (const auto& key : site_keys) {
    const OptionalSetting& setting = site.*key.setting;
    if (!setting || is_name_or_value(setting->text)) continue;
    return bad_input(
        "{}: Slurm has PrivateData=jobs, so the agent answers, and it reads no file for a user; "
        "give a built-in name or a value, or leave the flag out",
        flag_of(key.key));
  }
  return {};
}

Result<std::vector<std::string>> ask_for_own_jobs(const Config& config, QuerySubject subject,
                                                  const LedgerArguments& arguments,
                                                  std::span<const Format> formats,
                                                  Warnings& warnings) {
  TRY(check_site_names_no_file(arguments.site));
  UserQuery query{.subject = subject};
  for_each_query_setting(arguments, [&](std::string_view key, const OptionalSetting& setting) {
    if (setting) query.settings[std::string(key)] = setting->text;
  });
  for (const Format format : formats) query.formats.emplace_back(name_in(format_names, format));
  return ask_agent(config, query, user_query_timeout, warnings);
}

QueryReply answer_user_query(const NodeSettings& node, const std::string& line, uid_t uid) {
  Context context{.now = floor_to(wall_clock(), units::s)};
  auto answers = answers_for_user(node, line, uid, context);
  QueryReply reply{.warnings = std::move(context.warnings)};
  if (answers) {
    reply.answers = std::move(*answers);
  } else {
    reply.error = answers.error().message;
    reply.bad_input = answers.error().kind == Error::Kind::bad_input;
  }
  return reply;
}

}  // namespace joulepod
