#include "ledger/run.hpp"

namespace joulepod {

bool Run::answers_to(const std::string& wanted) const {
  const auto matches = [&](const std::string& own) {
    return own == wanted || own.starts_with(wanted + '_') || own.starts_with(wanted + '+');
  };
  return matches(job_id) || (alias && matches(*alias));
}

bool Run::is_running() const {
  if (end_confirmed || settled) return false;
  const auto is_lost = [](const RunStay& each) { return each.lost; };
  return std::ranges::any_of(stays, &RunStay::is_running) ||
         (state == "RUNNING" && std::ranges::all_of(stays, is_lost));
}

bool Run::was_seen_to_end() const {
  std::optional<Instant> ended;
  Instant seen_running;
  for (const RunStay& each : stays) {
    if (each.stay.finished) ended = std::max(ended.value_or(Instant{}), each.stay.end);
    if (!each.stay.finished) seen_running = std::max(seen_running, each.stay.end);
  }
  return ended && seen_running <= *ended + run_slack;
}

}  // namespace joulepod
