#include "operation/schedulers/slurm/job_facts.hpp"

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "base/core/limits.hpp"
#include "base/core/named.hpp"
#include "base/core/text.hpp"
#include "base/core/utf8.hpp"
#include "base/formats/values.hpp"
#include "base/os/process.hpp"
#include "operation/schedulers/slurm/controller.hpp"

namespace joulepod {
namespace {

/// Linux takes 128 KiB in one argument, and an id has up to ten digits.
constexpr std::size_t ids_in_one_sacct_call = 5000;
constexpr Duration squeue_timeout = 20 * units::s;
constexpr Duration sacct_timeout = units::min;

/// While a job has one of these flags, squeue shows it in place of the state that sacct would.
constexpr auto states_behind_flags = std::to_array<Named<JobState>>({
    {"COMPLETING", JobState::running},
    {"CONFIGURING", JobState::running},
    {"EXPEDITING", JobState::pending},
    {"REQUEUED", JobState::pending},
    {"REQUEUE_FED", JobState::pending},
    {"REQUEUE_HOLD", JobState::pending},
    {"RESIZING", JobState::running},
    {"RESV_DEL_HOLD", JobState::pending},
    {"SIGNALING", JobState::running},
    {"SPECIAL_EXIT", JobState::pending},
    {"STAGE_OUT", JobState::running},
    {"STOPPED", JobState::running},
});

using JobIds = std::set<std::string>;
/// One job's cells, by the names of their fields.
using FactRow = std::map<std::string, std::string>;

/// It is random, so that a job's name cannot contain it.
std::string random_separator() {
  std::random_device source;
  return fmt::format("|#{:x}{:x}|", source(), source());
}

/// Each cell ends in the separator, and each row then in a line end.
std::vector<FactRow> fact_rows(std::string_view text, const std::string& separator,
                               const std::vector<std::string>& fields) {
  std::vector<FactRow> rows;
  FactRow row;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    const std::string& field = fields[row.size()];
    const std::string_view cell = text.substr(0, end);
    // What comes before a row's own line is the last row's line end, or a notice.
    row[field] = field == fields.front() ? split(cell, '\n').back() : cell;
    text.remove_prefix(end + separator.size());
    if (row.size() == fields.size()) rows.push_back(std::exchange(row, {}));
  }
  return rows;
}

bool is_slurm_number(std::string_view text) {
  return std::ranges::all_of(text, is_digit) && number_in(0, UINT32_MAX)(text).has_value();
}

void set_times(JobFacts& job, std::string_view start, std::string_view end) {
  // Until they have happened, the start is the scheduler's forecast and the end is the time limit.
  const auto start_seconds = number_in(1, 1e10)(start);
  if (start_seconds && job.state.value != JobState::pending)
    job.start = Instant{*start_seconds * units::s};
  const auto end_seconds = number_in(1, 1e10)(end);
  if (end_seconds && !is_unfinished(job.state.value)) job.end = Instant{*end_seconds * units::s};
}

ReportedState parse_squeue_state(std::string_view text) {
  for (const auto& [flag, state] : states_behind_flags) {
    if (flag == text) return reported_as(state);
  }
  return parse_job_state(text);
}

JobFacts facts_in_squeue_row(const FactRow& row) {
  JobFacts job{.cluster = row.at("Cluster"),
               .job_id = row.at("JobID"),
               .name = std::string(cut_text(row.at("Name"), limits::name_bytes))};
  if (is_slurm_number(row.at("ArrayTaskID")))
    job.alias = row.at("ArrayJobID") + '_' + row.at("ArrayTaskID");
  if (is_slurm_number(row.at("HetJobOffset")))
    job.alias = row.at("HetJobID") + '+' + row.at("HetJobOffset");
  job.state = parse_squeue_state(row.at("State"));
  set_times(job, row.at("StartTime"), row.at("EndTime"));
  // job_submit.lua has noted its earliest start, and the server has moved its begin time.
  // Requeueing moves that too.
  const std::optional<StartTerms> terms = start_terms_in(row.at("admin_comment"));
  const auto eligible = number_in(1, 1e10)(row.at("EligibleTime"));
  if (terms && eligible && row.at("RestartCnt") == "0")
    job.deferred = Instant{*eligible * units::s} - terms->earliest;
  return job;
}

JobFacts facts_in_sacct_row(const FactRow& row) {
  JobFacts job{.cluster = row.at("Cluster"),
               .job_id = row.at("JobIDRaw"),
               .name = std::string(cut_text(row.at("JobName"), limits::name_bytes))};
  // "7_[2-5]" is the tasks that have not started.
  if (row.at("JobID") != job.job_id && !contains(row.at("JobID"), "[")) job.alias = row.at("JobID");
  // "CANCELLED by 1000"
  job.state = parse_job_state(split(row.at("State"), ' ').front());
  set_times(job, row.at("Start"), row.at("End"));
  return job;
}

Result<Captured> capture_slurm_output(std::vector<std::string> words, Duration timeout) {
  return capture({.words = std::move(words),
                  .environment = without_squeue_defaults({"TZ=UTC", "SLURM_TIME_FORMAT=%s"}),
                  .timeout = timeout});
}

Failure failure_of(std::string_view program, const Captured& answer) {
  return failure("{} failed: {}", program, printable(cut_text(trim(answer.err), 300)));
}

struct ControllerFacts {
  std::map<std::string, JobFacts> latest_attempts;
  /// Jobs with earlier attempts, which only sacct has.
  JobIds requeued;
};

Result<ControllerFacts> facts_from_squeue(const JobIds& ids) {
  const std::vector<std::string> fields{"JobID",    "Cluster",      "ArrayJobID",   "ArrayTaskID",
                                        "HetJobID", "HetJobOffset", "State",        "StartTime",
                                        "EndTime",  "RestartCnt",   "EligibleTime", "admin_comment",
                                        "Name"};
  const std::string separator = random_separator();
  const std::string whole_cell = ":0" + separator;
  std::vector<std::string> words{"squeue", "--all", "--noheader", "--states=all",
                                 "--Format=" + join(fields, whole_cell + ',') + whole_cell};
  // For more than one id, squeue fetches every job anyway.
  if (ids.size() == 1) words.push_back("--jobs=" + *ids.begin());
  const Captured answer = TRY(capture_slurm_output(std::move(words), squeue_timeout));
  if (answer.status != 0 && !contains(answer.err, "Invalid job id"))
    return failure_of("squeue", answer);

  ControllerFacts facts;
  for (const FactRow& row : fact_rows(answer.out, separator, fields)) {
    const std::string& id = row.at("JobID");
    if (!ids.contains(id)) continue;
    facts.latest_attempts[id] = facts_in_squeue_row(row);
    if (row.at("RestartCnt") != "0") facts.requeued.insert(id);
  }
  return facts;
}

Result<std::vector<JobFacts>> facts_from_sacct(std::span<const std::string> sorted_ids) {
  std::vector<JobFacts> attempts;
  if (!find_program("sacct")) return attempts;
  const std::vector<std::string> fields{"JobIDRaw", "JobID", "Cluster", "State",
                                        "Start",    "End",   "JobName"};
  const std::string separator = random_separator();
  const Captured answer =
      TRY(capture_slurm_output({"sacct", "--allusers", "--allocations", "--duplicates",
                                "--noheader", "--parsable", "--delimiter=" + separator,
                                "--format=" + join(fields, ","), "--jobs=" + join(sorted_ids, ",")},
                               sacct_timeout));
  if (answer.status != 0 && !contains(answer.err, "accounting storage is disabled"))
    return failure_of("sacct", answer);
  for (const FactRow& row : fact_rows(answer.out, separator, fields)) {
    // An array's id also lists its other tasks.
    if (std::ranges::binary_search(sorted_ids, row.at("JobIDRaw")))
      attempts.push_back(facts_in_sacct_row(row));
  }
  return attempts;
}

/// slurmdbd lags behind the controller, so the controller's record of the latest attempt is used.
bool controller_has_attempt(const ControllerFacts& controller, const JobFacts& attempt) {
  const auto latest = controller.latest_attempts.find(attempt.job_id);
  if (latest == controller.latest_attempts.end()) return false;
  return !attempt.start || attempt.start == latest->second.start;
}

bool is_earlier_attempt(const JobFacts& a, const JobFacts& b) {
  if (a.job_id != b.job_id) return a.job_id < b.job_id;
  return a.start && (!b.start || *a.start < *b.start);
}

}  // namespace

Result<std::vector<JobFacts>> ask_job_facts(const std::vector<std::string>& job_ids) {
  JobIds ids;
  for (const std::string& id : job_ids) {
    if (is_slurm_number(id) && id.front() != '0') ids.insert(id);
  }
  std::vector<JobFacts> attempts;
  if (ids.empty()) return attempts;

  std::optional<Error> first_error;
  const auto from_squeue = facts_from_squeue(ids);
  if (!from_squeue) first_error = from_squeue.error();
  const ControllerFacts controller = from_squeue.value_or(ControllerFacts{});
  std::vector<std::string> ids_for_sacct;
  for (const std::string& id : ids) {
    const auto latest = controller.latest_attempts.find(id);
    const bool is_forgotten = latest == controller.latest_attempts.end();
    if (!is_forgotten) attempts.push_back(latest->second);
    if (is_forgotten || controller.requeued.contains(id)) ids_for_sacct.push_back(id);
  }

  for (std::span<const std::string> rest = ids_for_sacct; !rest.empty();) {
    const auto batch = rest.first(std::min(rest.size(), ids_in_one_sacct_call));
    rest = rest.subspan(batch.size());
    auto from_sacct = facts_from_sacct(batch);
    if (!from_sacct) {
      if (!first_error) first_error = from_sacct.error();
      break;
    }
    for (JobFacts& attempt : *from_sacct) {
      if (!controller_has_attempt(controller, attempt)) attempts.push_back(std::move(attempt));
    }
  }
  if (attempts.empty() && first_error) return Failure(*first_error);
  std::ranges::sort(attempts, is_earlier_attempt);
  return attempts;
}

}  // namespace joulepod
