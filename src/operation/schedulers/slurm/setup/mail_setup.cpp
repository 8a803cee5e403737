#include "operation/schedulers/slurm/setup/mail_setup.hpp"

#include <unistd.h>

#include "base/core/text.hpp"
#include "base/formats/text_file.hpp"
#include "base/os/process.hpp"

namespace joulepod {
namespace {

constexpr const char* mail_script_name = "joulepod-mail";
constexpr std::string_view mail_program_comment = "# The site's mail program: ";

std::string mail_script(const SetupOptions& options, const std::string& mail_program) {
  std::string command = shell_word(options.program) + " slurm mail";
  for (const std::string& flag : options.hook_flags) command += ' ' + shell_word(flag);
  for (const std::string& flag : options.mail.value().flags) command += ' ' + shell_word(flag);
  return fmt::format(R"(#!/bin/sh
# Written by `joulepod slurm setup --mail`. It adds the receipt to the mail at a job's end.
{0}{1}
case $SLURM_JOB_MAIL_TYPE in
  Ended | Failed) {2} -- {3} "$@" && exit ;;
esac
exec {3} "$@"
)",
                     mail_program_comment, mail_program, command, shell_word(mail_program));
}

/// Once joulepod's script is Slurm's MailProg, that script names the site's.
std::string present_mail_program(const std::vector<ConfLine>& conf) {
  std::string program = conf_value(conf, "mailprog").value_or("");
  if (!program.empty() && file_name(program) != mail_script_name) return program;
  const std::string script = text_or_nothing(program);
  for (const std::string_view line : split(script, '\n')) {
    if (line.starts_with(mail_program_comment))
      return std::string(line.substr(mail_program_comment.size()));
  }
  // Slurm's own default.
  return file_exists("/bin/mail") ? "/bin/mail" : "/usr/bin/mail";
}

}  // namespace

Result<void> plan_mail(const SetupOptions& options, const std::vector<ConfLine>& conf,
                       SetupPlan& plan) {
  const MailSettings& settings = options.mail.value();
  const std::string program = settings.program.value_or(present_mail_program(conf));
  if (contains(program, "\n") || file_name(program) == mail_script_name)
    return bad_input("{} cannot send the mail; give another with --mail-program", quote(program));
  const std::string name = file_name(program);
  if (::access(program.c_str(), X_OK) != 0) {
    const std::string problem =
        printable(program) + " is not an executable file; install mailx, or give --mail-program";
    if (settings.installs) return bad_input("{}", problem);
    plan.warnings.push_back(problem);
  } else if (name != "mail" && name != "mailx" && name != "s-nail") {
    plan.warnings.push_back(fmt::format(
        "{} gets the receipt on stdin and in $JOULEPOD_RECEIPT; see that it puts one of them in "
        "the mail, which Slurm's smail does not",
        printable(program)));
  }
  const std::string ours = path_beside(options.slurm_conf, mail_script_name);
  if (const std::string script = mail_script(options, program); text_or_nothing(ours) != script)
    plan.steps.push_back({.kind = SetupStep::Kind::script, .path = ours, .text = script});
  if (conf_value(conf, "mailprog") == ours) return {};
  plan.activating_steps.push_back(
      TRY(setting_step(options.slurm_conf, line_with(conf, "mailprog"), "MailProg", ours)));
  return {};
}

}  // namespace joulepod
