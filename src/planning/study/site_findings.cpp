#include "planning/study/site_findings.hpp"

#include <algorithm>

#include "planning/study/evaluator.hpp"

namespace joulepod::study {
namespace {

constexpr int coldest_drawn_c = -10;
constexpr int warmest_drawn_c = 45;

/// Visits the site with each liquid fraction, unless its PUE is fixed.
template <class Visit>
void with_each_fraction(Site site, const std::vector<double>& fractions, const Visit& visit) {
  auto* cooling = std::get_if<ModelledCooling>(&site.cooling);
  if (cooling == nullptr) return;
  for (const double fraction : fractions) {
    cooling->plant.liquid_fraction = fraction;
    visit(site, cooling->plant);
  }
}

}  // namespace

std::size_t StartHours::best() const { return std::ranges::min_element(scores) - scores.begin(); }

std::size_t StartHours::worst() const { return std::ranges::max_element(scores) - scores.begin(); }

std::optional<double> StartHours::excess() const {
  return scores[best()] > 0 ? std::optional(scores[worst()] / scores[best()] - 1) : std::nullopt;
}

StartHours by_start_hour(const Load& load, const Site& site, Instant origin) {
  StartHours hours{origin, load.duration()};
  for (int hour = 0; hour < 24; ++hour)
    hours.scores.push_back(score_of(footprint(load, site, origin + hour * units::h)));
  return hours;
}

SiteYear year_at(const Site& site, const JobFigures& job, Instant within,
                 const std::vector<double>& liquid_fractions) {
  const Instant new_year = *from_civil({.year = to_civil(within).year});
  const Period year{new_year, new_year + 365 * units::day};
  const std::vector<Conditions> stretches = conditions_over(site, year);
  const auto over_year = [&](const Site& where) {
    Footprint sum;
    for (const Conditions& conditions : stretches)
      sum += footprint(job.mean_it(), where, conditions);
    return sum;
  };
  const Footprint total = over_year(site);
  SiteYear result{.pue = total.pue()};
  with_each_fraction(site, liquid_fractions, [&](const Site& changed, const CoolingPlant& plant) {
    result.by_liquid_fraction.push_back({plant.liquid_fraction, over_year(changed).pue()});
  });
  if (site.grid) {
    const Intensity mean = site.grid->g_per_kwh.over(year).integral(year) /
                           (year.length() / units::s) * units::g_per_kWh;
    result.communication = {
        .intensity = mean,
        .at_accelerator = job.communicating * units::h * mean,
        .at_meter = (job.communicating + job.beside) * units::h * (*total.carbon / total.it)};
  }
  return result;
}

std::vector<PueCurve> pue_by_temperature(const Site& site, Power it,
                                         const std::vector<double>& liquid_fractions) {
  std::vector<PueCurve> curves;
  with_each_fraction(site, liquid_fractions, [&](const Site& changed, const CoolingPlant& plant) {
    PueCurve& curve = curves.emplace_back(PueCurve{plant.liquid_fraction});
    for (int quarters = 4 * coldest_drawn_c; quarters <= 4 * warmest_drawn_c; ++quarters) {
      const Conditions hour{
          .period = {{}, {units::h}},
          .air = outdoor_air(quarters / 4.0, assumed_humidity, pressure_at(plant.altitude))};
      curve.samples.push_back({hour.air.dry_bulb_c, footprint(it, changed, hour).pue()});
    }
  });
  return curves;
}

}  // namespace joulepod::study
