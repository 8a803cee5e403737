#include "operation/ledger/views/ledger_views.hpp"

#include "base/formats/human.hpp"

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

/// How cooling and losses are known.
std::string overhead_words(const Tally& tally) {
  if (!overhead_of(tally)) return "";
  const double share = tally.share_of_it(Tally::measured_pue_mj).value_or(0);
  if (share == 0) return "estimated";
  if (share > 0.9995) return "by the measured PUE";
  return fmt::format("by the measured PUE for {} of IT energy, and otherwise estimated",
                     format_share(share));
}

std::string basis_words(Basis basis) {
  if (basis == Basis::marginal) return "marginal emissions";
  if (basis == Basis::unstated) return "basis not stated";
  return fmt::format("average, {} emissions", name_of(basis));
}

}  // namespace

Json tally_json(const Tally& tally) {
  const FiledFigures figures = tally.figures();
  return {{"evidence", name_of(tally.evidence())},
          {"gpu_hours", figures.gpu_hours},
          {"gpu_energy_j", or_null(tally.gpu_energy(), units::J)},
          {"host_energy_j", or_null(tally.host_energy(), units::J)},
          {"it_energy_kwh", or_null(figures.it_energy_kwh)},
          {"cooling_energy_kwh", or_null(cooling_of(tally), units::kWh)},
          {"distribution_energy_kwh", or_null(tally.energy(Tally::distribution_mj), units::kWh)},
          {"facility_energy_kwh", or_null(figures.facility_energy_kwh)},
          {"mean_pue", or_null(tally.share_of_it(Tally::facility_mj))},
          {"carbon_kg", or_null(figures.carbon_kg)},
          {"market_carbon_kg", or_null(figures.market_carbon_kg)},
          {"embodied_carbon_kg", or_null(figures.embodied_carbon_kg)},
          {"water_l", or_null(figures.water_l)},
          {"cost", or_null(figures.cost)},
          {"measured_share", or_null(tally.share_of_it(Tally::measured_mj))},
          {"typical_grid_share",
           tally.known(Tally::carbon_kg) ? or_null(tally.share_of_it(Tally::typical_mj)) : Json()},
          {"unknown_gpu_hours", tally[Tally::unknown_gpu_s] / 3600},
          {"throttled_gpu_s",
           tally[Tally::throttle_known_s] > 0 ? Json(tally[Tally::throttled_s]) : Json()}};
}

Json wasted_json(const Tally& tally) {
  return {{"wasted_gpu_hours", or_null(tally.hours(Tally::wasted_gpu_s))},
          {"wasted_energy_kwh", or_null(tally.energy(Tally::wasted_mj), units::kWh)}};
}

std::string_view name_of(Evidence evidence) {
  switch (evidence) {
    case Evidence::measured:
      return "measured";
    case Evidence::partly_measured:
      return "partly measured";
    case Evidence::estimated:
      return "estimated";
    case Evidence::simulated:
      return "simulated";
    case Evidence::unknown:
      break;
  }
  return "unknown";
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

std::string grid_words(const FactorSources& sources) {
  if (!sources.grid)
    return "none is named, so carbon is unknown; give --site, or [site] in the config";
  return basis_words(sources.basis.value_or(Basis::unstated)) + "; " + *sources.grid;
}

Sheet factor_sheet(const std::vector<FactorSources>& all, FactorRows wanted) {
  Sheet sheet{{}, "ll"};
  const auto add = [&](const char* what, const std::string& text) {
    const std::vector<std::string> row{what, printable(text)};
    if (std::ranges::count(sheet.rows, row) == 0) sheet.rows.push_back(row);
  };
  for (const FactorSources& sources : all) {
    add("Grid", grid_words(sources));
    add("Cooling", sources.cooling);
    if (wanted == FactorRows::grid_and_cooling) continue;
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
  if (tally[Tally::rows_lacking_host_energy] > 0) {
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

Sheet cost_sheet(const Tally& tally, const std::vector<FactorSources>& sources,
                 const std::string& gpu_methods, const std::string& host_methods) {
  Sheet sheet{.align = "lrl"};
  sheet.rows.push_back({"GPUs", format(tally.gpu_energy()), gpu_methods});
  sheet.rows.push_back({"Host", format(tally.host_energy()), host_methods});
  if (cooling_of(tally)) {
    sheet.rows.push_back({"Cooling", format(cooling_of(tally)), "estimated"});
    sheet.rows.push_back(
        {"Distribution", format(tally.energy(Tally::distribution_mj)), "estimated"});
  } else {
    sheet.rows.push_back({"Cooling and losses", format(overhead_of(tally)), overhead_words(tally)});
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
  const FiledFigures figures = tally.figures();
  if (figures.water_l)
    sheet.rows.push_back({"Water", format(*figures.water_l * units::litre), "estimated"});
  if (figures.cost && !sources.empty()) {
    sheet.rows.push_back(
        {"Cost",
         format_number(*figures.cost) + ' ' + printable(sources.front().currency.value_or("")),
         ""});
  }
  return sheet;
}

}  // namespace joulepod
