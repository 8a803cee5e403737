#include "inputs/sacct/job_state.hpp"

#include "base/core/named.hpp"

namespace joulepod {
namespace {

constexpr auto job_state_names = std::to_array<Named<JobState>>({
    {"", JobState::unstated},
    {"PENDING", JobState::pending},
    {"RUNNING", JobState::running},
    {"SUSPENDED", JobState::suspended},
    {"COMPLETED", JobState::completed},
    {"CANCELLED", JobState::cancelled},
    {"FAILED", JobState::failed},
    {"TIMEOUT", JobState::timeout},
    {"NODE_FAIL", JobState::node_fail},
    {"PREEMPTED", JobState::preempted},
    {"BOOT_FAIL", JobState::boot_fail},
    {"DEADLINE", JobState::deadline},
    {"OUT_OF_MEMORY", JobState::out_of_memory},
    {"REQUEUED", JobState::requeued},
    {"RESIZING", JobState::resizing},
    {"REVOKED", JobState::revoked},
    {"ENDED", JobState::ended},
});

}  // namespace

ReportedState parse_job_state(std::string_view text) {
  // sacct adds " by UID" to CANCELLED, and a plus to a cell that it has cut short.
  const std::string_view name = text.substr(0, text.find_first_of(" +"));
  const auto* const known = std::ranges::find(job_state_names, name, &Named<JobState>::name);
  return {.value = known == job_state_names.end() ? JobState::other : known->value,
          .text = std::string(text)};
}

ReportedState reported_as(JobState state) {
  return {.value = state, .text = std::string(name_in(job_state_names, state))};
}

}  // namespace joulepod
