#include "base/formats/human.hpp"
#include "operation/ledger/views/ledger_views.hpp"

namespace joulepod {
namespace {

std::optional<Energy> overhead_of(const Tally& tally) {
  const auto facility = tally.energy(Tally::facility_mj);
  return facility ? std::optional(*facility - tally.it_energy().value()) : std::nullopt;
}

std::optional<Energy> cooling_of(const Tally& tally) {
  const auto distribution = tally.energy(Tally::distribution_mj);
  return distribution ? std::optional(overhead_of(tally).value() - *distribution) : std::nullopt;
}

/// A sum that follows from energy is unknown where the energy is.
std::optional<double> derived(const Tally& tally, Tally::Sum sum) {
  return tally.it_energy() ? tally.known(sum) : std::nullopt;
}

}  // namespace

Json tally_json(const Tally& tally) {
  const auto kwh = [&](Tally::Sum sum) { return or_null(tally.energy(sum), units::kWh); };
  const auto kg = [&](Tally::Sum sum) { return or_null(tally.mass(sum), units::kg); };
  return {{"evidence", evidence_of(tally)},
          {"gpu_hours", tally[Tally::gpu_s] / 3600},
          {"gpu_energy_j", or_null(tally.gpu_energy(), units::J)},
          {"host_energy_j", or_null(tally.host_energy(), units::J)},
          {"it_energy_kwh", or_null(tally.it_energy(), units::kWh)},
          {"cooling_energy_kwh", or_null(cooling_of(tally), units::kWh)},
          {"distribution_energy_kwh", kwh(Tally::distribution_mj)},
          {"facility_energy_kwh", kwh(Tally::facility_mj)},
          {"mean_pue", or_null(tally.share_of_it(Tally::facility_mj))},
          {"carbon_kg", kg(Tally::carbon_kg)},
          {"market_carbon_kg", kg(Tally::market_carbon_kg)},
          {"embodied_carbon_kg", kg(Tally::embodied_kg)},
          {"water_l", or_null(derived(tally, Tally::water_l))},
          {"cost", or_null(derived(tally, Tally::cost))},
          {"measured_share", or_null(tally.share_of_it(Tally::measured_mj))},
          {"typical_grid_share",
           tally.known(Tally::carbon_kg) ? or_null(tally.share_of_it(Tally::typical_mj)) : Json()},
          {"unknown_gpu_hours", tally[Tally::unknown_gpu_s] / 3600},
          {"throttled_gpu_s",
           tally[Tally::throttle_known_s] > 0 ? Json(tally[Tally::throttled_s]) : Json()}};
}

std::string evidence_of(const Tally& tally) {
  if (tally[Tally::simulated_rows] > 0) return "simulated";
  if (!tally.it_energy()) return "unknown";
  const double share = tally.share_of_it(Tally::measured_mj).value_or(1);
  return share > 0.9995 && tally[Tally::unknown_gpu_s] == 0 ? "measured"
         : share > 0                                        ? "partly measured"
                                                            : "estimated";
}

std::string method_words(Method method) {
  switch (method) {
    case Method::counter:
      return "measured by energy counters";
    case Method::integrated:
      return "integrated from samples of power";
    case Method::share:
      return "a share of what was measured";
    case Method::bmc:
      return "measured by the BMC";
    case Method::hwmon:
      return "measured by hwmon";
    case Method::rapl:
      return "RAPL for CPUs and memory, and the rest estimated";
    case Method::slurm:
      return "Slurm's reading of whole nodes, split by estimate";
    case Method::estimated:
      return "estimated from the catalogue or nearby samples";
    case Method::unseen:
      return "not seen, and estimated";
    case Method::unknown:
      break;
  }
  return "unknown";
}

std::string format_known_share(std::optional<double> share) {
  return share ? format_share(*share) : "unknown";
}

Sheet factor_sheet(const std::vector<FactorSources>& all) {
  Sheet sheet{{}, "ll"};
  const auto add = [&](const char* what, const std::string& text) {
    const std::vector<std::string> row{what, printable(text)};
    if (std::ranges::count(sheet.rows, row) == 0) sheet.rows.push_back(row);
  };
  for (const FactorSources& sources : all) {
    const Basis basis = sources.basis.value_or(Basis::unstated);
    const std::string kind = basis == Basis::marginal ? "marginal emissions"
                             : basis == Basis::unstated
                                 ? "basis not stated"
                                 : fmt::format("average, {} emissions", name_of(basis));
    add("Grid", sources.grid
                    ? kind + "; " + *sources.grid
                    : "none is named, so carbon is unknown; give --site, or [site] in the config");
    add("Cooling", sources.cooling);
    if (sources.price) add("Price", *sources.price);
    add("Embodied", sources.embodied);
  }
  return sheet;
}

std::vector<std::string> tally_notes(const Tally& tally,
                                     const std::vector<FactorSources>& sources) {
  std::vector<std::string> notes;
  if (tally[Tally::simulated_rows] > 0)
    notes.emplace_back("This is from simulated GPUs: no real energy was measured.");
  if (tally[Tally::unknown_gpu_s] > 0) {
    notes.push_back(
        fmt::format("The energy of {} GPU-hours is unknown, and is in none of these sums.",
                    format_number(tally[Tally::unknown_gpu_s] / 3600)));
  }
  if (tally[Tally::unseen_gpu_s] > 0) {
    notes.push_back(
        fmt::format("{} GPU-hours were expected and not seen; their energy is estimated.",
                    format_number(tally[Tally::unseen_gpu_s] / 3600)));
  }
  if (tally[Tally::rows_with_host_energy] < tally[Tally::rows_with_gpu_energy]) {
    notes.emplace_back(
        "Some host energy is unknown and left out; set host_power in the config's [meter].");
  }
  const auto typical = tally.share_of_it(Tally::typical_mj);
  for (const FactorSources& each : sources) {
    if (each.basis != sources.front().basis) {
      notes.emplace_back(
          "The periods' grid factors are on different bases, so their carbon is not added up; "
          "report them apart.");
      break;
    }
    if (typical > 0.0005 && each.typical_grid) {
      notes.push_back(
          fmt::format("For {} of the energy the grid data has no value, and {} stands in.",
                      format_share(*typical), *each.typical_grid));
      break;
    }
  }
  return notes;
}

Sheet cost_sheet(const Tally& tally, const std::vector<FactorSources>& sources) {
  Sheet sheet{
      {},
      "lrl",
      {{"GPUs", format(tally.gpu_energy()), ""}, {"Host", format(tally.host_energy()), ""}}};
  if (cooling_of(tally)) {
    sheet.rows.push_back({"Cooling", format(cooling_of(tally)), "estimated"});
    sheet.rows.push_back(
        {"Distribution", format(tally.energy(Tally::distribution_mj)), "estimated"});
  } else {
    sheet.rows.push_back(
        {"Cooling and losses", format(overhead_of(tally)), overhead_of(tally) ? "estimated" : ""});
  }
  const auto pue = tally.share_of_it(Tally::facility_mj);
  const auto facility = tally.energy(Tally::facility_mj);
  const auto carbon = tally.mass(Tally::carbon_kg);
  sheet.rows.push_back(
      {"Facility energy", format(facility), pue ? fmt::format("PUE {:.3f}", *pue) : ""});
  sheet.rows.push_back(
      {"Carbon (CO2e)", format(carbon),
       carbon && facility > Energy{} ? "at a mean of " + format(*carbon / *facility) : ""});
  if (const auto market = tally.mass(Tally::market_carbon_kg))
    sheet.rows.push_back({"Market-based", format(market), "by the config's contracts"});
  sheet.rows.push_back({"Embodied carbon", format(tally.mass(Tally::embodied_kg)),
                        "estimated, and not in the carbon above"});
  if (const auto litres = derived(tally, Tally::water_l))
    sheet.rows.push_back({"Water", format(*litres * units::litre), "estimated"});
  if (const auto cost = derived(tally, Tally::cost); cost && !sources.empty()) {
    sheet.rows.push_back(
        {"Cost", format_number(*cost) + ' ' + printable(sources.front().currency.value_or("")),
         ""});
  }
  return sheet;
}

}  // namespace joulepod
