#include "operation/waste/waste.hpp"

#include <algorithm>

namespace joulepod {

void WasteRow::add(const WasteRow& other) {
  for (const auto& [word, activity] : activity_names) {
    gpu_time[activity] += other.gpu_time[activity];
    current.gpus[activity] += other.current.gpus[activity];
  }
  current.longest_waste = std::max(current.longest_waste, other.current.longest_waste);
  wasted.add(other.wasted);
  wasted_power += other.wasted_power;
}

double WasteRow::wasted_share() const {
  if (current.all_gpus() > 0)
    return static_cast<double>(current.wasted_gpus()) / current.all_gpus();
  Duration held;
  for (const Duration time : gpu_time.values) held += time;
  return held > Duration{} ? wasted[Tally::gpu_s] * units::s / held : 0;
}

Activity WasteRow::cause() const {
  return std::ranges::max(wasteful_activities, {},
                          [&](Activity activity) { return gpu_time[activity]; });
}

bool WasteReport::knows_activity() const {
  if (is_now)
    return total.current.all_gpus() == 0 ||
           total.current.all_gpus() > total.current.gpus[Activity::unknown];
  return total.gpu_time[Activity::working] > Duration{} || total.wasted[Tally::gpu_s] > 0;
}

void OwnerSums::add(const JobOwner& owner, const WasteRow& row) {
  users_[owner.user].add(row);
  accounts_[owner.account].add(row);
}

void OwnerSums::rank_into(WasteReport& report, const WasteQuery& query) const {
  for (const auto& [sums, rows] :
       {std::pair{&users_, &report.users}, {&accounts_, &report.accounts}}) {
    for (const auto& [name, sum] : *sums) {
      rows->push_back(sum);
      rows->back().name = name.empty() ? "(none)" : name;
    }
    rank_rows(*rows, query);
  }
}

}  // namespace joulepod
