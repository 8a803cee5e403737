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
  sum.measured_pue += each.measured_pue * weight;
}

Multipliers multipliers_of(const Stretch& stretch) {
  constexpr double kwh = units::J / units::kWh;
  return {.facility = stretch.pue,
          .distribution = stretch.distribution.value_or(NAN),
          .carbon_kg = stretch.pue * kwh * stretch.g_per_kwh.value_or(NAN) / 1000,
          .water_l = kwh * stretch.litres_per_it_kwh.value_or(NAN),
          .cost = stretch.pue * kwh * stretch.price_per_kwh.value_or(NAN),
          .typical = stretch.typical ? 1.0 : 0.0,
          .measured_pue = stretch.pue_is_measured ? 1.0 : 0.0};
}

FactorSources sources_of(const Site& site, const AccountingConfig& config) {
  FactorSources sources{site.name};
  if (site.grid) {
    sources.grid = site.grid->g_per_kwh.source;
    sources.basis = site.grid->basis;
    if (site.grid->g_per_kwh.recording) sources.typical_grid = site.grid->g_per_kwh.typical_source;
  }
  if (site.tariff) {
    sources.price = site.tariff->per_mwh.source;
    sources.currency = site.tariff->currency;
  }
  if (const auto* fixed = std::get_if<FixedPue>(&site.cooling)) {
    sources.cooling =
        fmt::format("{} PUE of {}", fixed->assumed ? "an assumed" : "a fixed", fixed->pue);
  } else {
    const auto& cooling = std::get<ModelledCooling>(site.cooling);
    sources.cooling =
        fmt::format("modelled{} at {} load and {} liquid; weather: {}",
                    cooling.plant.fit ? ", as fitted to the site's meters," : "",
                    format_share(cooling.plant.load), format_share(cooling.plant.liquid_fraction),
                    cooling.weather.temperature_c.source);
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
  Factors factors{
      .sources = sources_of(site, config), .end = period.end, .contracts = config.contracts};
  factors.named = site.grid || fixed == nullptr || !fixed->assumed;
  if (site.tariff) {
    for (const DemandCharge& charge : site.tariff->demand)
      factors.demand.push_back(StoredDemandCharge::of(charge));
  }

  const std::vector<Period> typical =
      site.grid ? site.grid->g_per_kwh.typical_parts(period) : std::vector<Period>{};
  auto next_typical = typical.begin();
  for (const Conditions& conditions : conditions_over(site, period)) {
    const Footprint cost = footprint(units::kW, site, conditions);
    Stretch stretch{.begin = conditions.period.begin, .pue = cost.pue()};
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

FactorIndex::FactorIndex(Factors factors) : factors_(std::move(factors)) {
  for (const Stretch& stretch : factors_.stretches) {
    if (!values_.empty()) ends_ms_.push_back(to_ms(stretch.begin));
    values_.push_back(multipliers_of(stretch));
  }
  ends_ms_.push_back(INT64_MAX);
}

// A year's report spends most of its time here. Segments mostly come in order, so their energy is
// gathered stretch by stretch, and multiplied once for each.
Multipliers FactorIndex::weigh(std::span<const Segment> segments) const {
  Multipliers sum;
  if (segments.empty()) return sum;
  std::size_t stretch =
      std::ranges::upper_bound(ends_ms_, segments.front().start_ms) - ends_ms_.begin();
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
  const Segment one_unit{.start_ms = to_ms(period.begin), .end_ms = to_ms(period.end), .it_mj = 1};
  return weigh({&one_unit, 1});
}

}  // namespace joulepod
