#include "operation/schedulers/slurm/job_mail.hpp"

#include <algorithm>

#include "base/core/text.hpp"
#include "base/formats/values.hpp"
#include "base/os/process.hpp"

namespace joulepod {
namespace {

constexpr std::size_t most_receipts_in_a_mail = 5;

/// Empty where Slurm gives none, or its NO_VAL.
std::string mail_variable_id(const char* name) {
  const std::string text = environment(name).value_or("");
  const bool is_id = std::ranges::all_of(text, is_digit) && number_in(0, 4294967293)(text);
  return is_id ? text : "";
}

}  // namespace

std::optional<MailedJob> mailed_job(const std::vector<std::string>& mail_command) {
  const std::string type = environment("SLURM_JOB_MAIL_TYPE").value_or("");
  const std::string id = mail_variable_id("SLURM_JOB_ID");
  MailedJob job{.ids = {id}, .user = environment("SLURM_JOB_USER").value_or("")};
  if ((type != "Ended" && type != "Failed") || id.empty() || job.user.empty()) return std::nullopt;

  const std::string array = mail_variable_id("SLURM_ARRAY_JOB_ID");
  const std::string task = mail_variable_id("SLURM_ARRAY_TASK_ID");
  // Only the subject tells an array's mail from a task's. The job's name comes later in it.
  const bool is_summary = std::ranges::any_of(mail_command, [](const std::string& word) {
    return word.starts_with("Slurm Array Summary ");
  });
  if (is_summary) {
    if (!array.empty()) job.ids = {array};
    job.has_parts = true;
    return job;
  }
  const std::string nodes = environment("SLURM_JOB_NODELIST").value_or("");
  if (nodes.empty() || nodes == "(null)") return std::nullopt;
  job.restarts =
      integer_in(0, INT32_MAX)(environment("SLURM_JOB_RESTART_COUNT").value_or("")).value_or(0);
  job.has_parts = mail_variable_id("SLURM_HET_JOB_ID") == id;
  if (array == id && !task.empty()) {
    job.ids = {array + '_' + task, id};
    job.task_id = id;
  }
  return job;
}

bool are_receipts_of(const MailedJob& job, const JsonInput& receipts) {
  const auto is_the_task = [&](const JsonInput& receipt) {
    return !job.task_id || json_text(member(receipt, "job_id")) == *job.task_id;
  };
  return receipts.is_array() && !receipts.empty() &&
         std::all_of(receipts.begin(), receipts.end(), is_the_task);
}

bool are_final_receipts(const MailedJob& job, const JsonInput& receipts) {
  const auto is_complete = [](const JsonInput& receipt) {
    return member(receipt, "complete") == true;
  };
  return std::ssize(receipts) > job.restarts &&
         std::all_of(receipts.begin(), receipts.end(), is_complete);
}

std::string mail_body(const std::string& id, std::string_view receipts_text, std::size_t receipts) {
  const bool keeps_only_sum = receipts > most_receipts_in_a_mail;
  if (const std::size_t gap = receipts_text.rfind("\n\n");
      keeps_only_sum && gap != std::string_view::npos)
    receipts_text.remove_prefix(gap + 2);
  std::string body;
  for (const std::string_view line : split(trim(receipts_text), '\n')) {
    // A job's name can wrap to the start of a line, where mail(1) obeys "~" and may stop at ".".
    if (line.starts_with('~') || line.starts_with('.')) body += ' ';
    body += printable(line) + '\n';
  }
  return body + fmt::format("\n{}: joulepod jobs {}\n",
                            keeps_only_sum ? "For each receipt" : "For the latest figures", id);
}

}  // namespace joulepod
