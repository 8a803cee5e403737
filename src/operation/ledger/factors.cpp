#include "operation/ledger/factors.hpp"

#include <utility>

#include "base/formats/human.hpp"
#include "model/hardware/gpu_model.hpp"

namespace joulepod {
namespace {

[[gnu::always_inline]] inline void add_scaled(Multipliers& sum, const Multipliers& each,
                                              double weight) {
  sum.facility += each.facility * weight;
  sum.distribution += each.distribution * weight;
  sum.carbon_kg += each.carbon_kg * weight;
  sum.water_l += each.water_l * weight;
  sum.cost += each.cost * weight;
  sum.typical += each.typical * weight;
}

StepSeries steps_of(const Factors& factors) {
  std::vector<Instant> edges;
  edges.reserve(factors.stretches.size() + 1);
  for (const Stretch& stretch : factors.stretches) edges.push_back(stretch.begin);
  edges.push_back(factors.end);
  return {std::move(edges), std::vector<double>(factors.stretches.size())};
}

FactorSources sources_of(const Site& site, const AccountingConfig& config) {
  FactorSources sources{site.name};
  if (site.grid) {
    sources.grid = site.grid->g_per_kwh.source;
    sources.basis = site.grid->basis;
    if (site.grid->g_per_kwh.recording) sources.typical_grid = site.grid->g_per_kwh.typical_source;
  }
  if (site.tariff)
    std::tie(sources.price, sources.currency) =
        std::pair{site.tariff->per_mwh.source, site.tariff->currency};
  if (const auto* fixed = std::get_if<FixedPue>(&site.cooling)) {
    sources.cooling =
        fmt::format("{} PUE of {}", fixed->assumed ? "an assumed" : "a fixed", fixed->pue);
  } else {
    const auto& cooling = std::get<ModelledCooling>(site.cooling);
    sources.cooling = fmt::format(
        "modelled at {} load and {} liquid; weather: {}", format_share(cooling.plant.load),
        format_share(cooling.plant.liquid_fraction), cooling.weather.temperature_c.source);
  }
  sources.embodied = fmt::format(
      "{}, over {:.3g} years",
      config.embodied_per_gpu ? format(config.embodied_per_gpu) + " a GPU from the config"
                              : "NVIDIA's cradle-to-gate figures for the GPU baseboard alone",
      config.lifetime / (365.25 * units::day));
  return sources;
}

}  // namespace

Factors factors_of(Site site, Period period, const AccountingConfig& config, const Catalog& catalog,
                   const std::set<std::string>& gpu_models) {
  // A PUE that moved with each job's own power would make the parts differ from their sum.
  if (auto* cooling = std::get_if<ModelledCooling>(&site.cooling)) cooling->plant.capacity.reset();
  const auto* fixed = std::get_if<FixedPue>(&site.cooling);
  Factors factors{sources_of(site, config), {}, period.end, config.contracts};
  factors.named = site.grid || fixed == nullptr || !fixed->assumed;

  const std::vector<Period> typical =
      site.grid ? site.grid->g_per_kwh.typical_parts(period) : std::vector<Period>{};
  auto next_typical = typical.begin();
  for (const Conditions& conditions : conditions_over(site, period)) {
    const Footprint cost = footprint(units::kW, site, conditions);
    Stretch stretch{conditions.period.begin, cost.pue()};
    if (cost.distribution) stretch.distribution = *cost.distribution / cost.it;
    if (cost.carbon) stretch.g_per_kwh = *cost.carbon / cost.facility / units::g_per_kWh;
    if (cost.water)
      stretch.litres_per_it_kwh = (*cost.water / units::litre) / (cost.it / units::kWh);
    if (cost.cost)
      stretch.price_per_kwh = (*cost.cost / units::money) / (cost.facility / units::kWh);
    while (next_typical != typical.end() && next_typical->end <= stretch.begin) ++next_typical;
    stretch.typical = next_typical != typical.end() && next_typical->begin <= stretch.begin;
    factors.stretches.push_back(stretch);
  }
  for (const std::string& model : gpu_models) {
    const GpuSpec* gpu = catalogued_gpu(catalog, model);
    const std::optional<Mass> embodied =
        config.embodied_per_gpu || gpu == nullptr ? config.embodied_per_gpu : gpu->embodied;
    if (embodied)
      factors.embodied_kg_per_hour[model] = (*embodied / units::kg) / (config.lifetime / units::h);
  }
  return factors;
}

FactorIndex::FactorIndex(Factors factors)
    : factors_(std::move(factors)), steps_(steps_of(factors_)), sums_(1) {
  constexpr double kwh = units::J / units::kWh;
  for (const Stretch& each : factors_.stretches) {
    values_.push_back({each.pue, each.distribution.value_or(NAN),
                       each.pue * kwh * each.g_per_kwh.value_or(NAN) / 1000,
                       kwh * each.litres_per_it_kwh.value_or(NAN),
                       each.pue * kwh * each.price_per_kwh.value_or(NAN),
                       each.typical ? 1.0 : 0.0});
    sums_.push_back(sums_.back());
    const Period step = steps_.step(values_.size() - 1);
    add_scaled(sums_.back(), values_.back(), step.length().base());
    ends_ms_.push_back(to_ms(step.end));
  }
  ends_ms_.back() = INT64_MAX;
}

// A year's report spends most of its time here. Segments mostly come in order, so their energy is
// gathered stretch by stretch, and multiplied once for each.
Multipliers FactorIndex::weigh(std::span<const Segment> segments) const {
  Multipliers sum;
  if (segments.empty()) return sum;
  std::size_t stretch = steps_.index_at(instant_at_ms(segments.front().start_ms));
  double gathered_mj = 0;
  const auto move_to = [&](std::size_t next) {
    add_scaled(sum, values_[stretch], std::exchange(gathered_mj, 0));
    stretch = next;
  };
  for (const Segment& segment : segments) {
    while (segment.start_ms >= ends_ms_[stretch]) move_to(stretch + 1);
    while (stretch > 0 && segment.start_ms < ends_ms_[stretch - 1]) move_to(stretch - 1);
    auto left_mj = static_cast<double>(segment.it_mj);
    for (std::int64_t reached_ms = segment.start_ms; segment.end_ms > ends_ms_[stretch];) {
      const double part_mj = left_mj * static_cast<double>(ends_ms_[stretch] - reached_ms) /
                             static_cast<double>(segment.end_ms - reached_ms);
      gathered_mj += part_mj;
      left_mj -= part_mj;
      reached_ms = ends_ms_[stretch];
      move_to(stretch + 1);
    }
    gathered_mj += left_mj;
  }
  move_to(stretch);
  return sum;
}

Multipliers FactorIndex::mean_over(Period period) const {
  const std::size_t first = steps_.index_at(period.begin);
  if (period.end <= steps_.step(first).end) return values_[first];
  const std::size_t last = steps_.index_at(period.end);
  if (last == first) return values_[first];
  const double per_second = 1 / period.length().base();
  Multipliers whole_steps = sums_[last];
  add_scaled(whole_steps, sums_[first + 1], -1);
  Multipliers mean;
  add_scaled(mean, whole_steps, per_second);
  add_scaled(mean, values_[first], (steps_.step(first).end - period.begin).base() * per_second);
  add_scaled(mean, values_[last], (period.end - steps_.step(last).begin).base() * per_second);
  return mean;
}

}  // namespace joulepod
