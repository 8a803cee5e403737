#include <algorithm>
#include <map>

#include "base/formats/human.hpp"
#include "inputs/site/plant_file.hpp"
#include "model/site/footprint.hpp"
#include "planning/calibrate/sources.hpp"

namespace joulepod {
namespace {

/// Past this, a ratio of the meters is no PUE of a plant that the model could describe.
constexpr double highest_fitted_pue = 4;

struct MeteredSums {
  Duration time;
  Energy it;
  Energy facility;
};

/// By the hour's start, over the time that both meters read. A reading that is longer than an hour
/// cannot show the weather's effect, and is left out.
std::map<Instant, MeteredSums> hourly_sums(const MeteredSite& metered) {
  const auto is_hourly = [](const EnergyInterval& each) {
    return each.period.length() <= 1.1 * units::h;
  };
  std::map<Instant, MeteredSums> hours;
  auto it = metered.it.begin();
  auto facility = metered.facility.begin();
  while (it != metered.it.end() && facility != metered.facility.end()) {
    Period both = it->period.clipped_to(facility->period);
    while (!both.empty() && is_hourly(*it) && is_hourly(*facility)) {
      const Instant hour = floor_to(both.begin, units::h);
      const Duration time = std::min(both.end, hour + units::h) - both.begin;
      MeteredSums& sums = hours[hour];
      sums.time += time;
      sums.it += it->mean_power() * time;
      sums.facility += facility->mean_power() * time;
      both.begin = hour + units::h;
    }
    ++(it->period.end < facility->period.end ? it : facility);
  }
  return hours;
}

Result<std::vector<MeteredHour>> usable_hours(const MeteredSite& metered, Warnings& warnings) {
  const Site site{.cooling = metered.site.cooling};
  const Signal& temperature = metered.site.cooling.weather.temperature_c;
  std::vector<MeteredHour> hours;
  int impossible = 0;
  int without_weather = 0;
  for (const auto& [start, sums] : hourly_sums(metered)) {
    if (sums.time < units::h / 2) continue;
    const Period period{start, start + units::h};
    const double pue = sums.facility / sums.it;
    if (!(pue >= 1 && pue <= highest_fitted_pue)) {
      ++impossible;
    } else if (temperature.recording && !temperature.typical_parts(period).empty()) {
      ++without_weather;
    } else {
      const Instant middle = start + units::h / 2;
      const OutdoorAir air = conditions_over(site, {middle, middle + units::s}).front().air;
      hours.push_back({period, sums.it / sums.time, sums.facility / sums.time, air});
    }
  }
  if (impossible > std::ssize(hours) + without_weather) {
    return bad_input(
        "in most hours the facility's meter reads less than the IT's, or over {} times as much; "
        "check their units, and that they are not swapped",
        highest_fitted_pue);
  }
  if (impossible > 0) {
    warnings.push_back(fmt::format("left out: {} in which the meters give a PUE under 1 or over {}",
                                   counted(impossible, "hour"), highest_fitted_pue));
  }
  if (without_weather > 0) {
    warnings.push_back(fmt::format("left out: {} for which {} has no weather",
                                   counted(without_weather, "hour"), temperature.source));
  }
  if (std::ssize(hours) < fewest_metered_hours) {
    return bad_input("{} with both meters' readings and the weather, and a fit needs {}; give {}",
                     counted(static_cast<int>(hours.size()), "hour"), fewest_metered_hours,
                     without_weather > 0 ? "--weather for the meters' period"
                                         : "both meters for the same period, read at least hourly");
  }
  if (!temperature.recording) {
    warnings.emplace_back(
        "the weather is a typical year's, and not that of the metered hours; give --weather with "
        "the recorded weather for a closer fit");
  }
  return hours;
}

}  // namespace

Result<void> calibrate_from_meters(CalibrationContext& context, const MeteredSite& metered) {
  const CoolingPlant& given = metered.site.cooling.plant;
  CoolingFit fit = TRY(fit_cooling(given, TRY(usable_hours(metered, context.warnings))));
  fit.plant.fit->site = metered.site.name;
  const bool is_better = fit.held_out.value() < fit.unfitted.value();
  if (is_better) {
    context.calibration.plant = fit.plant;
    for (const PlantKey& key : plant_design_keys()) {
      const double before = given.design.*key.constant;
      const double after = fit.plant.design.*key.constant;
      if (before != after)
        context.report.constants.push_back(
            {"the cooling plant", std::string(key.name), before, after});
    }
  }
  context.report.cooling = CoolingReport{.fit = std::move(fit), .is_kept = is_better};
  return {};
}

}  // namespace joulepod
