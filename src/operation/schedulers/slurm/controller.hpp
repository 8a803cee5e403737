#pragma once

#include <cstdint>
#include <span>

#include "base/core/result.hpp"
#include "base/core/time.hpp"

// What the server asks of slurmctld, through squeue and scontrol. Changes need a Slurm operator.

namespace joulepod {

/// What job_submit.lua records in the AdminComment of a job that opted in.
struct StartTerms {
  Instant earliest;
  Instant finish_by;
};

struct QueuedJob {
  /// For an array, the id of its tasks that still wait.
  std::string id;
  std::string partition;
  /// Over all tasks that may run at once; 1 for each node where Slurm does not say.
  int gpus = 0;
  /// Its begin time. Empty for a job that is held, or waits for another.
  std::optional<Instant> eligible;
  std::optional<Instant> started;
  /// For an array that runs in rounds, of them all.
  std::optional<Duration> time_limit;
  std::optional<StartTerms> terms;
};

/// Adds to a command's environment what hides the caller's own filters, such as SQUEUE_USERS.
std::vector<std::string> without_squeue_defaults(std::vector<std::string> variables);

/// Lines that make no sense are passed over.
std::vector<QueuedJob> parse_queue(std::string_view text);
/// Every job that waits or runs.
Result<std::vector<QueuedJob>> read_queue();
Result<void> move_start(const std::string& job_id, Instant start);

/// Adds to a running job's time limit, if it has one.
Result<void> extend_time_limit(const std::string& job_id, int minutes);
/// Writes a line to a running job's output. It needs root.
Result<void> notify_job(const std::string& job_id, const std::string& text,
                        const std::string& slurm_conf);

/// Reservations whose names start with this are joulepod's.
inline constexpr const char* reservation_prefix = "joulepod-";

struct LicenseReservation {
  std::string name;
  Period period;
  std::int64_t count = 0;
};

Result<std::int64_t> license_total(const std::string& license);
/// Makes, changes and removes joulepod's reservations until they are these.
Result<void> keep_reservations(const std::string& license,
                               std::span<const LicenseReservation> wanted, Instant now);

}  // namespace joulepod
