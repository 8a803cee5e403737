#include "model/site/footprint.hpp"

#include <algorithm>

namespace joulepod {
namespace {

template <class Q>
void add(std::optional<Q>& total, const std::optional<Q>& part) {
  if (part) total = total.value_or(Q{}) + *part;
}

}  // namespace

Footprint& Footprint::operator+=(const Footprint& other) {
  it += other.it;
  facility += other.facility;
  add(distribution, other.distribution);
  add(carbon, other.carbon);
  add(water, other.water);
  add(cost, other.cost);
  return *this;
}

std::vector<Conditions> conditions_over(const Site& site, Period period) {
  std::vector<Instant> edges{period.begin, period.end};
  const auto sample = [&](const Signal* signal) -> std::optional<StepSeries> {
    if (signal == nullptr) return std::nullopt;
    StepSeries series = signal->over(period);
    const auto added = edges.insert(edges.end(), series.edges().begin(), series.edges().end());
    std::inplace_merge(edges.begin(), added, edges.end());
    return series;
  };
  const auto* cooling = std::get_if<ModelledCooling>(&site.cooling);
  const auto intensity = sample(site.grid ? &site.grid->g_per_kwh : nullptr);
  const auto price = sample(site.tariff ? &site.tariff->per_mwh : nullptr);
  const auto temperature = sample(cooling != nullptr ? &cooling->weather.temperature_c : nullptr);
  const bool evaporates = cooling != nullptr && !cooling->two_loop;
  const auto humidity = sample(evaporates ? &cooling->weather.humidity_percent : nullptr);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());

  std::vector<Conditions> stretches;
  stretches.reserve(edges.size() - 1);
  for (std::size_t i = 0; i + 1 < edges.size(); ++i) {
    const Instant t = edges[i];
    Conditions& here = stretches.emplace_back(Conditions{.period = {t, edges[i + 1]}});
    if (intensity) here.intensity = intensity->at(t) * units::g_per_kWh;
    if (price) here.price = price->at(t) * units::money / units::MWh;
    if (evaporates) {
      here.air = outdoor_air(temperature->at(t), humidity->at(t) / 100,
                             pressure_at(cooling->plant.altitude));
    } else if (cooling != nullptr) {
      here.air.dry_bulb_c = temperature->at(t);
    }
  }
  return stretches;
}

Footprint footprint(Power it, const Site& site, const Conditions& conditions) {
  const Duration time = conditions.period.length();
  Footprint result{.it = it * time};
  const auto* cooling = std::get_if<ModelledCooling>(&site.cooling);
  if (cooling == nullptr) {
    result.facility = std::get<FixedPue>(site.cooling).pue * result.it;
  } else if (const auto& loops = cooling->two_loop) {
    const CoolingPlant& plant = cooling->plant;
    result.facility = result.it * two_loop_pue(*loops, plant.altitude, plant.liquid_fraction,
                                               conditions.air.dry_bulb_c);
    result.distribution = loops->distribution_loss * result.it;
  } else {
    const Overhead extra = overhead(cooling->plant, conditions.air, it);
    result.facility = (it + extra.cooling + extra.distribution) * time;
    result.distribution = extra.distribution * time;
    result.water = extra.water * time;
  }
  if (conditions.intensity) result.carbon = result.facility * *conditions.intensity;
  if (conditions.price) result.cost = result.facility * *conditions.price;
  return result;
}

Footprint footprint(const Load& load, const Site& site, Instant start) {
  Footprint total;
  for (const LoadSegment& segment : load.segments) {
    const Period period{start, start + segment.duration};
    if (period.empty()) continue;
    for (const Conditions& conditions : conditions_over(site, period)) {
      total += footprint(segment.power, site, conditions);
    }
    start = period.end;
  }
  return total;
}

}  // namespace joulepod
