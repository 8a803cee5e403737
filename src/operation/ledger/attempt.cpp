#include "operation/ledger/attempt.hpp"

namespace joulepod {

bool Attempt::has_id(const std::string& wanted) const {
  const auto matches = [&](const std::string& own) {
    return own == wanted || own.starts_with(wanted + '_') || own.starts_with(wanted + '+');
  };
  return matches(job_id) || (alias && matches(*alias));
}

bool Attempt::is_running() const {
  if (end_confirmed || settled) return false;
  const auto is_lost = [](const AttemptStay& each) { return each.lost; };
  return std::ranges::any_of(stays, &AttemptStay::is_running) ||
         (state.value == JobState::running && std::ranges::all_of(stays, is_lost));
}

ReportedState Attempt::shown_state() const {
  if (end_confirmed && state.value != JobState::unstated) return state;
  return reported_as(is_running() ? JobState::running : JobState::ended);
}

Duration Attempt::clock_error_of(const JobStay& stay) const {
  return period && are_far_apart(*period, {stay.start, stay.end}) ? stay.start - period->begin
                                                                  : Duration{};
}

bool Attempt::was_seen_to_end() const {
  std::optional<Instant> ended;
  Instant seen_running;
  for (const AttemptStay& each : stays) {
    if (each.stay.finished) {
      ended = std::max(ended.value_or(Instant{}), end_of(each.stay));
    } else {
      seen_running = std::max(seen_running, end_of(each.stay));
    }
  }
  return ended && seen_running <= *ended + attempt_slack;
}

}  // namespace joulepod
