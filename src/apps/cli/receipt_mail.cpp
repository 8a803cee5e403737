#include "apps/cli/receipt_mail.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <syslog.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "apps/cli/ledger_queries.hpp"
#include "base/formats/record.hpp"
#include "base/os/clock.hpp"
#include "base/os/process.hpp"
#include "base/os/signals.hpp"
#include "operation/schedulers/slurm/job_mail.hpp"

namespace joulepod {
namespace {

constexpr Duration usual_mail_wait = 2 * units::min;
constexpr Duration mail_query_timeout = 15 * units::s;
/// Slurm does not say how many of an array's tasks ran, so their number must have stood this long.
constexpr Duration parts_settle_in = 5 * units::s;
constexpr int most_waiting_mails = 256;

struct MailArguments {
  NodeSettings node;
  ClientSettings client;
  OptionalSetting wait;
};

/// What one question to the ledger gave.
struct MailDraft {
  std::string body;
  std::size_t receipts = 0;
  bool is_final = false;
};

void fields(auto& field, Like<MailDraft> auto& draft) {
  field("body", draft.body);
  field("receipts", draft.receipts);
  field("is_final", draft.is_final);
}

MailDraft draft_without_receipt(const MailedJob& job, const Error& why) {
  const std::string text = "There is no energy receipt for this job yet: " + printable(why.message);
  return {.body = mail_body(job.ids.front(), text, 0)};
}

Result<MailDraft> draft_for_id(const MailedJob& job, const std::string& id,
                               const MailArguments& arguments, const Config& config) {
  // With the user named, an old job with the same id never reaches somebody else.
  LedgerArguments own{.query = {.ids = Setting{id}}, .client = arguments.client};
  own.query.user = Setting{job.user};
  Context context{.now = floor_to(wall_clock(), units::s)};
  const auto answer_as = [&](Format format) -> Result<std::string> {
    std::string text;
    const ReportOutlet outlet{.format = format, .sink = sink_into(text)};
    TRY(ask_ledger(config, QuerySubject::jobs, own, {&outlet, 1}, context));
    return text;
  };
  std::string json = TRY(answer_as(Format::json));
  const JsonInput answer = TRY(parse_json({"the receipt", std::move(json)}));
  const JsonInput& receipts = member(answer, "jobs");
  if (!are_receipts_of(job, receipts)) return not_found("the ledger has no job {}", quote(id));
  const std::string text = TRY(answer_as(Format::text));
  return MailDraft{.body = mail_body(id, text, receipts.size()),
                   .receipts = receipts.size(),
                   .is_final = are_final_receipts(job, receipts)};
}

/// In a process of its own, so that a server that hangs cannot keep the mail back.
MailDraft ask_for_draft(const MailedJob& job, const MailArguments& arguments,
                        const Config& config) {
  const auto ask = [&] {
    Result<MailDraft> draft = draft_for_id(job, job.ids.front(), arguments, config);
    if (!draft && job.ids.size() > 1) draft = draft_for_id(job, job.ids.back(), arguments, config);
    return compact(to_record(draft ? *draft : draft_without_receipt(job, draft.error())));
  };
  const auto draft = run_isolated(ask, mail_query_timeout).and_then([](const std::string& text) {
    return parse_record<MailDraft>("the receipt", text);
  });
  return draft ? *draft : draft_without_receipt(job, draft.error());
}

/// A name among the abstract sockets is free again when its process ends, however that ends. Empty
/// if all are taken.
Descriptor take_waiting_place() {
  Descriptor place(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  for (int number = 0; number < most_waiting_mails; ++number) {
    sockaddr_un address{.sun_family = AF_UNIX};
    const std::string name = fmt::format("joulepod-mail-{}", number);
    std::ranges::copy(name, &address.sun_path[1]);
    if (::bind(place.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
      return place;
  }
  return Descriptor();
}

/// It gives what there is when the time is up, or when slurmctld's service is stopped.
std::string await_mail_body(const MailedJob& job, const MailArguments& arguments,
                            const Config& config, Duration wait) {
  const Signals stop{SIGTERM, SIGHUP};
  const Duration deadline = uptime() + wait;
  Duration pause = 0.25 * units::s;
  Duration count_changed_at = uptime();
  MailDraft best;
  while (true) {
    MailDraft draft = ask_for_draft(job, arguments, config);
    if (draft.receipts != best.receipts) count_changed_at = uptime();
    // A question that fails does not undo an earlier answer.
    if (draft.receipts > 0 || best.receipts == 0) best = std::move(draft);
    const bool has_all = !job.has_parts || uptime() - count_changed_at >= parts_settle_in;
    if ((best.is_final && has_all) || uptime() >= deadline) break;
    pollfd signal{stop.fd(), POLLIN, 0};
    if (::poll(&signal, 1, poll_milliseconds(std::min(pause, deadline - uptime()))) > 0) break;
    pause = std::min(1.5 * pause, 10 * units::s);
  }
  return best.body;
}

/// Slurm waits until MailProg's output closes, and then kills its process group. So the work goes
/// on in a session of its own. True in that process, and false in the caller's.
Result<bool> detach_from_slurm() {
  const pid_t child = ::fork();
  if (child < 0) return system_failure("fork");
  if (child > 0) {
    int status = 0;
    if (::waitpid(child, &status, 0) == child && status == 0) return false;
    return failure("cannot start the process that waits for the receipt");
  }
  ::setsid();
  if (const pid_t worker = ::fork(); worker != 0) ::_exit(worker < 0 ? 1 : 0);
  const Descriptor nowhere(::open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    ::dup2(nowhere.get(), stream);
  return true;
}

/// Returns only if the program cannot be run.
Failure become_mail_program(const std::vector<std::string>& command) {
  ::execvp(command.front().c_str(), c_strings(command).data());
  return system_failure("run " + printable(command.front()));
}

Result<void> send_with_body(const std::vector<std::string>& command, const std::string& body) {
  const Descriptor input(::memfd_create("receipt", MFD_CLOEXEC));
  TRY(write_all(input.get(), body));
  ::lseek(input.get(), 0, SEEK_SET);
  const pid_t child = ::fork();
  if (child < 0) return system_failure("fork");
  if (child == 0) {
    sigset_t none;
    sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    ::dup2(input.get(), STDIN_FILENO);
    ::setenv("JOULEPOD_RECEIPT", body.c_str(), 1);
    static_cast<void>(become_mail_program(command));
    ::_exit(127);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  if (status == 0) return {};
  return failure("{} ended with status {}", printable(command.front()), exit_status_of(status));
}

/// After an error no mail has gone, and the script sends it as it is.
Result<Output> run_mail(const MailArguments& arguments, Context& context) {
  if (context.command.empty()) {
    return bad_input(
        "name the mail command after --, as in: joulepod slurm mail -- mail -s SUBJECT ADDRESS");
  }
  const std::optional<MailedJob> job = mailed_job(context.command);
  if (!job) return become_mail_program(context.command);
  Duration wait = usual_mail_wait;
  TRY(update(arguments.wait, duration_in({}, units::h), wait));
  const Config config = TRY(load_config(arguments.node, ledger_sections));
  // In a flood of mail, each goes at once with what there is, and Slurm's own limit applies.
  const Descriptor place = take_waiting_place();
  if (!place) {
    TRY(send_with_body(context.command, ask_for_draft(*job, arguments, config).body));
    return Output{};
  }
  const bool is_worker = TRY(detach_from_slurm());
  if (!is_worker) return Output{};
  const Result<void> sent =
      send_with_body(context.command, await_mail_body(*job, arguments, config, wait));
  if (!sent) {
    ::syslog(LOG_MAIL | LOG_ERR, "the mail of job %s was not sent: %s", job->ids.front().c_str(),
             sent.error().message.c_str());
  }
  ::_exit(sent ? 0 : 1);
}

}  // namespace

void add_slurm_mail(const Command& slurm) {
  const auto arguments = std::make_shared<MailArguments>();
  const Command command =
      slurm.subcommand("mail", "Send Slurm's mail, with the receipt if the job has ended");
  command.takes_command("MAIL-PROGRAM [ARGUMENTS...]");
  command.option("--wait", "SPAN", "How long the last node's usage may take; 2min by default",
                 arguments->wait);
  command.options(client_keys, arguments->client);
  command.options(node_keys, arguments->node);
  command.action([arguments](Context& context) { return run_mail(*arguments, context); });
}

}  // namespace joulepod
