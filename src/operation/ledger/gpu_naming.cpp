#include "operation/ledger/gpu_naming.hpp"

#include <set>

namespace joulepod {
namespace {

enum class GpuNaming { index, uuid, bus_id };

GpuNaming naming_of(const Reading& reading) {
  if (std::ranges::all_of(reading.gpu, is_digit)) return GpuNaming::index;
  return contains(reading.gpu, ":") ? GpuNaming::bus_id : GpuNaming::uuid;
}

/// The time that the readings under one kind of name cover.
class CoveredTime {
 public:
  CoveredTime(const std::vector<Reading>& readings, GpuNaming naming) {
    for (const Reading& reading : readings) {
      if (naming_of(reading) != naming) continue;
      std::int64_t& end_ms = reach_ms_[reading.start_ms];
      end_ms = std::max(end_ms, reading.end_ms);
    }
    std::int64_t latest_ms = 0;
    for (auto& [start_ms, end_ms] : reach_ms_) {
      latest_ms = std::max(latest_ms, end_ms);
      end_ms = latest_ms;
    }
  }

  [[nodiscard]] bool overlaps(const Reading& reading) const {
    const auto after = reach_ms_.lower_bound(reading.end_ms);
    return after != reach_ms_.begin() && std::prev(after)->second > reading.start_ms;
  }

 private:
  /// For each start, the latest end of the readings that have begun by then.
  std::map<std::int64_t, std::int64_t> reach_ms_;
};

}  // namespace

bool drop_other_namings(std::vector<Reading>& readings) {
  std::map<GpuNaming, std::set<std::string>> gpus;
  for (const Reading& reading : readings) gpus[naming_of(reading)].insert(reading.gpu);
  const std::size_t before = readings.size();
  while (gpus.size() > 1) {
    const GpuNaming fullest = std::ranges::max_element(gpus, {}, [](const auto& entry) {
                                return entry.second.size();
                              })->first;
    const CoveredTime covered(readings, fullest);
    std::erase_if(readings, [&](const Reading& reading) {
      return naming_of(reading) != fullest && covered.overlaps(reading);
    });
    gpus.erase(fullest);
  }
  return readings.size() < before;
}

}  // namespace joulepod
