#include "apps/server/audit_sentence.hpp"

#include <vector>

#include "base/core/text.hpp"
#include "base/formats/human.hpp"

namespace joulepod {
namespace {

/// Empty where there is no such key.
std::string audit_word(const Json& value, const char* key) {
  if (!value.contains(key) || value[key].is_null()) return "";
  return value[key].is_string() ? value[key].get<std::string>() : value[key].dump();
}

/// `before`, the key's value and `after`, or nothing where there is no such key.
std::string audit_phrase(const char* before, const Json& value, const char* key,
                         const char* after = "") {
  const std::string word = audit_word(value, key);
  return word.empty() ? "" : before + word + after;
}

/// " from 2027-07-07 14:00 UTC"
std::string audit_time(const char* before, const Json& value, const char* key) {
  const std::string time = audit_word(value, key).substr(0, 16);
  return time.empty() ? "" : before + replace_all(time, "T", " ") + " UTC";
}

std::string audit_period(const Json& value) {
  return audit_time(" from ", value, "from") + audit_time(" to ", value, "to");
}

std::string audit_power(const Json& value, const char* key) {
  return value.contains(key) ? format(value[key].get<double>() * units::W) : "unknown";
}

std::string audit_flag(const Json& value, const char* key, const char* words) {
  return audit_word(value, key) == "true" ? words : "";
}

std::string audit_assignment(const Json& assignment) {
  if (assignment.is_null()) return "no profile";
  return audit_word(assignment, "profile") + audit_flag(assignment, "locked", " (locked)");
}

/// They are by host list, which needs no mention where there is only one.
std::string audit_profiles(const Json& assignments) {
  std::vector<std::string> parts;
  for (const auto& each : assignments.items())
    parts.push_back(audit_assignment(each.value()) +
                    (assignments.size() > 1 ? " on " + each.key() : ""));
  return join(parts, " and ");
}

std::string audit_limit(const Json& limit) {
  std::string text = fmt::format("{} of {} power on ", audit_power(limit, "limit_w"),
                                 audit_word(limit, "on") == "facility" ? "facility" : "IT");
  const std::string group = audit_phrase("group ", limit, "group");
  text += group.empty() ? "the cluster" : group;
  if (!audit_word(limit, "average_s").empty())
    text += " as a mean over " + format(limit["average_s"].get<double>() * units::s);
  return text + audit_time(" from ", limit, "from") + audit_time(" until ", limit, "until") +
         audit_flag(limit, "shadow", " (shadow)") + audit_flag(limit, "force", " (forced)");
}

std::string audit_group(const Json& group) {
  const std::string kind = audit_word(group, "kind");
  return fmt::format("a {} of {}", kind == "hosts" ? "list" : kind, audit_word(group, "nodes"));
}

std::string audit_limit_removal(const AuditEntry& entry) {
  if (audit_word(entry.before, "on") == "it" || audit_word(entry.before, "on") == "facility")
    return fmt::format("removed the limit {}, which was {}", entry.target,
                       audit_limit(entry.before));
  std::vector<std::string> names;
  for (const auto& each : entry.before.items()) names.push_back(each.key());
  return "removed the limits that had ended: " + join(names, ", ");
}

std::string audit_waste_action(const char* did, const char* would, const AuditEntry& entry) {
  const Json& what = entry.after;
  const bool failed = !audit_word(what, "error").empty();
  const bool is_trial = audit_word(what, "dry_run") == "true";
  std::string verb = did;
  if (is_trial) verb = fmt::format("did not, in a dry run, {}", would);
  if (failed) verb = fmt::format("failed to {}", would);
  return verb + " " + entry.target + audit_phrase(" of ", what, "user") +
         audit_phrase(" (", what, "error", ")") + audit_phrase(": ", what, "message");
}

/// The sentence without its subject.
std::string audit_predicate(const AuditEntry& entry) {
  const std::string& target = entry.target;
  const Json& before = entry.before;
  const Json& after = entry.after;
  const std::string text = after.is_string() ? after.get<std::string>() : "";
  switch (entry.action) {
    case AuditAction::set_profile:
      return fmt::format(
          "set {} on {}, {}", audit_profiles(after), target,
          before == after ? "which had it already" : "in place of " + audit_profiles(before));
    case AuditAction::clear_profile:
      return fmt::format("cleared the profile of {}, which had {}", target, audit_profiles(before));
    case AuditAction::undo_profile:
      return fmt::format("undid {} on {}, and went back to {}", audit_profiles(before), target,
                         audit_profiles(after));
    case AuditAction::set_group:
      if (after.contains("groups"))
        return fmt::format("made {} groups for {}", audit_word(after, "groups"), target);
      if (before.is_null()) return fmt::format("made the group {}, {}", target, audit_group(after));
      return fmt::format("changed the group {} from {} to {}", target, audit_group(before),
                         audit_group(after));
    case AuditAction::remove_group:
      return fmt::format("removed the group {}, {}", target, audit_group(before));
    case AuditAction::follow_partition:
      return fmt::format("changed the nodes of the partition {} to {}", target, text);
    case AuditAction::set_limit:
      return fmt::format("set the limit {} to {}{}", target, audit_limit(after),
                         before.is_null() ? "" : ", in place of " + audit_limit(before));
    case AuditAction::remove_limit:
      return audit_limit_removal(entry);
    case AuditAction::alarm:
      return fmt::format("raised an alarm{}: {}", target.empty() ? "" : " for " + target, text);
    case AuditAction::suspend_job:
      return fmt::format("suspended {}, {}", target, text);
    case AuditAction::resume_job:
      return fmt::format("resumed {}, {}", target, text);
    case AuditAction::forget_nodes:
      return "had the server forget " + target;
    case AuditAction::reserve_nodes:
      return fmt::format("reserved {} a node for {}", audit_power(after, "power_w"), target);
    case AuditAction::put_to_sleep:
      return fmt::format("put {} to sleep", target);
    case AuditAction::wake_nodes:
      return "woke " + target;
    case AuditAction::failed_to_wake:
      return "failed to wake " + target;
    case AuditAction::create_token:
      return fmt::format("made the token {} for {}, with the role {}{}", audit_word(after, "id"),
                         target, audit_word(after, "role"),
                         audit_time(", until ", after, "expires"));
    case AuditAction::revoke_token:
      return fmt::format("revoked the token {} of {}", audit_word(before, "id"), target);
    case AuditAction::make_login_link:
      return "made a login link from " + target;
    case AuditAction::log_in:
      return "logged in from " + target + audit_phrase(", as ", after, "role");
    case AuditAction::log_out:
      return "logged out from " + target;
    case AuditAction::close_period:
      return "closed the period" + audit_period(after) + audit_flag(after, "forced", ", by force");
    case AuditAction::reopen_period:
      return "reopened the period" + audit_period(before) + audit_phrase(": ", before, "reason");
    case AuditAction::drop_usage:
      return "dropped impossible usage of " + target +
             audit_phrase(" (rows: ", before, "rows", ")");
    case AuditAction::prune_usage:
      return "pruned the usage" + audit_time(" before ", after, "before") +
             audit_phrase(" (rows: ", after, "rows", ")");
    case AuditAction::restore_ledger:
      return "restored the ledger from " + target;
    case AuditAction::notify_of_waste:
      return audit_waste_action("notified", "notify", entry);
    case AuditAction::lower_idle_clock:
      return audit_waste_action("lowered the idle clocks of", "lower the idle clocks of", entry);
    case AuditAction::warn_of_cancelling:
      return audit_waste_action("warned", "warn", entry);
    case AuditAction::cancel_job:
      break;
  }
  return audit_waste_action("cancelled", "cancel", entry);
}

}  // namespace

std::string sentence_of(const AuditEntry& entry) {
  std::string sentence = entry.who + " " + audit_predicate(entry);
  // A user's name keeps its case, and the server's own parts are "the budget" and the like.
  if (sentence.starts_with("the ")) sentence.front() = 'T';
  return sentence.ends_with('.') ? sentence : sentence + ".";
}

}  // namespace joulepod
