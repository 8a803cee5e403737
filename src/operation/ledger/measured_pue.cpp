#include "operation/ledger/measured_pue.hpp"

#include <algorithm>

#include "base/formats/host_list.hpp"

namespace joulepod {
namespace {

std::vector<MeterWindow> windows_with_pue(LedgerSnapshot& ledger, const MeterScope& scope,
                                          Period period, std::optional<std::int64_t> epoch) {
  const SiteMeter facility{.level = MeterLevel::facility, .scope = scope};
  const SiteMeter it{.level = MeterLevel::it, .scope = scope};
  // A window is up to an hour longer than the longest reading in it.
  Period wider = period;
  for (const Instant end : {period.begin, period.end}) {
    for (const SiteMeter* meter : {&facility, &it}) {
      for (const MeterRow& row :
           ledger.meter_readings(*meter, {end - units::h, end + units::h}, epoch))
        wider = wider.extended_to(row.period());
    }
  }
  std::vector<MeterWindow> windows = meter_windows(ledger.meter_readings(facility, wider, epoch),
                                                   ledger.meter_readings(it, wider, epoch), wider);
  std::erase_if(windows, [&](const MeterWindow& window) {
    return !window.pue() || window.period.clipped_to(period).empty();
  });
  return windows;
}

}  // namespace

std::set<std::int64_t> nodes_in(LedgerSnapshot& ledger, const MeterScope& scope) {
  const auto names = expand_hosts(scope.nodes).value_or(std::vector<std::string>{});
  return ledger.nodes_named({names.begin(), names.end()});
}

std::vector<MeasuredPue> measured_pue(LedgerSnapshot& ledger, Period period,
                                      std::optional<std::int64_t> epoch) {
  std::map<MeterScope, std::size_t> levels;
  for (const StoredMeter& each : ledger.meters()) ++levels[each.meter.scope];
  std::vector<MeasuredPue> all;
  for (const auto& [scope, count] : levels) {
    if (count < meter_level_names.size()) continue;
    MeasuredPue measured{.windows = windows_with_pue(ledger, scope, period, epoch)};
    if (measured.windows.empty()) continue;
    if (!scope.is_site()) measured.nodes = nodes_in(ledger, scope);
    all.push_back(std::move(measured));
  }
  std::ranges::stable_sort(all, std::greater{}, [](const MeasuredPue& each) {
    return each.nodes ? each.nodes->size() : SIZE_MAX;
  });
  return all;
}

std::vector<Stretch> with_measured_pue(const std::vector<Stretch>& stretches, Instant end,
                                       const std::vector<MeterWindow>& windows) {
  std::vector<Stretch> all;
  auto window = windows.begin();
  for (std::size_t i = 0; i < stretches.size(); ++i) {
    const Instant stretch_end = i + 1 < stretches.size() ? stretches[i + 1].begin : end;
    Instant reached = stretches[i].begin;
    do {
      while (window != windows.end() && window->period.end <= reached) ++window;
      Stretch& part = all.emplace_back(stretches[i]);
      part.begin = reached;
      if (window == windows.end()) break;
      if (window->period.begin > reached) {
        reached = window->period.begin;
        continue;
      }
      part.pue = window->pue().value();
      part.pue_is_measured = true;
      // The meters do not tell cooling from losses.
      part.distribution.reset();
      reached = window->period.end;
    } while (reached < stretch_end);
  }
  return all;
}

}  // namespace joulepod
