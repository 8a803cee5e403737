#include "apps/server/receipt_sender.hpp"

#include "apps/config/accounting.hpp"
#include "base/core/limits.hpp"
#include "operation/ledger/views/receipt_line.hpp"

namespace joulepod {
namespace {

constexpr Duration receipt_retry_pause = 30 * units::s;
constexpr int most_receipt_tries = 20;
/// So that the thread gets back to following jobs.
constexpr std::size_t receipts_in_a_round = 50;
constexpr std::size_t most_pending_receipts = 10'000;

}  // namespace

void ReceiptSender::enqueue(const Attempt& attempt) {
  if (attempt.stays.empty() || !attempt.period || pending_.size() >= most_pending_receipts) return;
  // A scheduler's record is of the latest attempt.
  std::erase_if(pending_, [&](const Pending& each) { return each.job.job_id == attempt.job_id; });
  if (attempt.state.value == JobState::requeued) return;
  for (const auto& [kind, scheduler] : schedulers_) {
    if (kind == SchedulerKind::slurm && !config_.server.admin_comment) continue;
    if (!scheduler->could_have_job(attempt.job_id) || !scheduler->can_be_asked()) continue;
    pending_.push_back({.job = {.job_id = attempt.job_id,
                                .handle = {.scheduler = kind},
                                .attempt = attempt.stays.front().stay.attempt},
                        .start = attempt.period->begin});
  }
}

/// Takes those that are done out of `due`. It stops at a failure, since the next is likely to wait
/// as long for the same one.
Result<void> ReceiptSender::send_lines(std::vector<Pending>& due) const {
  JobQuery query{.limit = limits::jobs_in_a_short_list};
  for (const Pending& each : due) query.ids.push_back(each.job.job_id);
  const Ledger ledger =
      TRY(open_ledger_file(ledger_file_in(config_.server.state_dir), LedgerStore::Access::read));
  Warnings shown_elsewhere;
  const std::vector<Receipt> receipts =
      TRY(find_jobs(*ledger, query, factor_source(config_, {}, wall_clock(), shown_elsewhere)));
  for (; !due.empty(); due.pop_back()) {
    const Pending& each = due.back();
    const auto found = std::ranges::find_if(receipts, [&](const Receipt& receipt) {
      return receipt.job_id == each.job.job_id && receipt.period &&
             receipt.period->begin <= each.start;
    });
    if (found == receipts.end() || found->running) continue;
    const Scheduler& scheduler = *schedulers_.at(each.job.handle.scheduler);
    const ShortReceipt receipt{.sentences = receipt_line(*found),
                               .figures = receipt_figures(*found)};
    TRY(located("job " + each.job.job_id, scheduler.leave_receipt(each.job, receipt)));
  }
  return {};
}

void ReceiptSender::send(const std::vector<Attempt>& newly_finished) {
  for (const Attempt& attempt : newly_finished) enqueue(attempt);
  std::vector<Pending> due;
  for (Pending& each : std::exchange(pending_, {})) {
    const bool is_due = due.size() < receipts_in_a_round && each.next_try <= uptime();
    (is_due ? due : pending_).push_back(std::move(each));
  }
  if (due.empty()) return;

  const Result<void> sent = send_lines(due);
  const std::string problem = sent ? "" : sent.error().message;
  if (!sent && problem_.empty())
    fmt::print(stderr, "warning: a receipt does not reach its scheduler: {}\n", problem);
  problem_ = problem;
  if (sent) return;
  // Only the one that failed waits, so that it keeps no other back.
  Pending& failed = due.back();
  ++failed.tries;
  failed.next_try = uptime() + receipt_retry_pause;
  if (failed.tries == most_receipt_tries) due.pop_back();
  std::ranges::move(due, std::back_inserter(pending_));
}

}  // namespace joulepod
