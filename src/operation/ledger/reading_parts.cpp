#include "operation/ledger/reading_parts.hpp"

#include <algorithm>

namespace joulepod {
namespace {

double fraction(std::int64_t part, std::int64_t all) {
  return all > 0 ? static_cast<double>(part) / static_cast<double>(all) : 1;
}

template <class Key>
GpuAmount sum_of(const std::map<Key, GpuAmount>& parts) {
  GpuAmount sum;
  for (const auto& [key, part] : parts) sum += part;
  return sum;
}

template <class Key>
std::vector<DerivedRow> split_by(Key UsageKind::*member, const DerivedRow& whole,
                                 const std::map<Key, GpuAmount>& parts) {
  if (parts.empty()) return {whole};
  GpuAmount left = sum_of(parts);
  Amounts by_time = whole.amounts;
  by_time.gpu_mj = 0;
  Amounts by_energy{.gpu_mj = whole.amounts.gpu_mj};
  std::vector<DerivedRow> rows;
  for (const auto& [key, part] : parts) {
    DerivedRow& row = rows.emplace_back(whole);
    row.label.kind.*member = key;
    row.amounts = take_share(by_time, fraction(part.gpu_ms, left.gpu_ms));
    row.amounts += take_share(by_energy, fraction(part.gpu_mj, left.gpu_mj));
    left -= part;
  }
  return rows;
}

}  // namespace

std::vector<DerivedRow> split_row(const DerivedRow& whole, const MethodParts& parts) {
  return split_by(&UsageKind::gpu_method, whole, parts);
}

std::vector<DerivedRow> split_row(const DerivedRow& whole, const ActivityParts& parts) {
  return split_by(&UsageKind::activity, whole, parts);
}

ActivityParts take_unheld(ActivityParts& parts, std::int64_t gpu_ms) {
  ActivityParts taken;
  for (const Activity activity :
       {Activity::empty, Activity::unknown, Activity::idle, Activity::hung, Activity::working}) {
    const auto found = parts.find(activity);
    if (found == parts.end() || gpu_ms <= 0) continue;
    GpuAmount& rest = found->second;
    GpuAmount& part = taken[activity];
    part.gpu_ms = std::min(gpu_ms, rest.gpu_ms);
    part.gpu_mj =
        std::llround(static_cast<double>(rest.gpu_mj) * fraction(part.gpu_ms, rest.gpu_ms));
    rest -= part;
    gpu_ms -= part.gpu_ms;
    if (rest.gpu_ms == 0) parts.erase(found);
  }
  return taken;
}

ActivityParts common_activity(const ActivityParts& parts) {
  // What is left over is too little to wrong any of the jobs.
  constexpr double nearly_all = 0.95;
  const std::int64_t all_ms = sum_of(parts).gpu_ms;
  const auto is_common = [&](const auto& entry) {
    return fraction(entry.second.gpu_ms, all_ms) >= nearly_all;
  };
  return std::ranges::any_of(parts, is_common) ? parts : ActivityParts{};
}

}  // namespace joulepod
