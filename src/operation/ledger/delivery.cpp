#include "operation/ledger/delivery.hpp"

#include <set>

#include "base/core/limits.hpp"

namespace joulepod {

Result<void> check_usage(const UsageBatch& batch) {
  constexpr std::int64_t most = std::int64_t{1} << 53;
  static const Instant end_of_time = from_civil({.year = limits::last_year + 100}).value();
  std::set<std::string> keys;
  for (const JobStay& stay : batch.stays) keys.insert(stay.key());
  for (const UsageRow& row : batch.rows) {
    const Amounts& amounts = row.amounts;
    const auto [least, greatest] =
        std::minmax({amounts.gpu_ms, amounts.gpu_mj, amounts.host_mj, amounts.host_measured_mj,
                     amounts.throttled_ms.value_or(0), row.stream, row.sequence});
    const bool in_range = least >= 0 && greatest <= most;
    const bool in_order = row.period.begin <= row.period.end && row.period.end <= end_of_time;
    const bool lacks_stay = belongs_to_job(row.kind.use) && !keys.contains(row.stay);
    if (!in_range || !in_order || lacks_stay) {
      return bad_input("row {} of {} is not one that a meter writes", row.sequence,
                       quote(batch.node));
    }
  }
  return {};
}

}  // namespace joulepod
