#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/formats/json.hpp"

// What Slurm's MailProg is told of a job, and what joulepod adds to the mail.

namespace joulepod {

/// The job that an end-of-job mail is about.
struct MailedJob {
  /// What to ask a ledger for, the best first.
  std::vector<std::string> ids;
  std::string user;
  /// It is a whole array or a heterogeneous job, so more receipts may turn up.
  bool has_parts = false;
  /// For one task of an array: its raw id, which may also be the array's own.
  std::optional<std::string> task_id;
  int restarts = 0;
};

/// From MailProg's environment. Empty for any other mail, and for a job that never ran.
std::optional<MailedJob> mailed_job(const std::vector<std::string>& mail_command);

/// Whether the receipts of `jobs --json` are all the job's own.
bool are_receipts_of(const MailedJob& job, const JsonInput& receipts);
/// Whether they have the last usage of every node and of every attempt.
bool are_final_receipts(const MailedJob& job, const JsonInput& receipts);

/// Of a large array only the sum is kept. No line can be an escape of the mail program's.
std::string mail_body(const std::string& id, std::string_view receipts_text, std::size_t receipts);

}  // namespace joulepod
