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

double Attempt::metered_gpus() const {
  // A stay's end comes from the uptime, and may pass its successor's start by this much.
  constexpr std::int64_t overlap_ms = 50;
  // At one time an end sorts before a start.
  std::vector<std::pair<std::int64_t, double>> changes;
  for (const AttemptStay& each : stays) {
    const JobStay& stay = each.stay;
    changes.emplace_back(to_ms(stay.start), stay.gpus);
    if (is_elastic() && stay.finished)
      changes.emplace_back(std::max(to_ms(stay.end) - overlap_ms, to_ms(stay.start) + 1),
                           -stay.gpus);
  }
  std::ranges::sort(changes);
  double held = 0;
  double most = 0;
  for (const auto& [time, change] : changes) {
    held += change;
    most = std::max(most, held);
  }
  return most;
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
