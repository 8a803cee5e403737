#include "model/site/site_views.hpp"

#include <algorithm>

#include "base/formats/human.hpp"

namespace joulepod {
namespace {

std::string_view basis_words(Basis basis) {
  switch (basis) {
    case Basis::direct:
      return "average, direct emissions";
    case Basis::lifecycle:
      return "average, life-cycle emissions";
    case Basis::marginal:
      return "marginal emissions, not for inventories";
    case Basis::unstated:
      break;
  }
  return "basis not stated";
}

void note_unrecorded_parts(std::string_view what, const Signal& signal, Period period,
                           std::vector<std::string>& notes) {
  if (!signal.recording) return;
  if (const auto forecast = signal.forecast_part(period)) {
    notes.push_back(fmt::format(
        "{} is forecast from {} to {} UTC, from the history in {} and its typical profile.", what,
        format_time(forecast->begin), format_time(forecast->end), signal.source));
  }
  const std::vector<Period> parts = signal.typical_parts(period);
  if (parts.empty()) return;
  const Period covered = signal.recording->series.period();
  notes.push_back(fmt::format(
      "{} is on the typical profile from {} to {} UTC{}; {} covers {} to {}.", what,
      format_time(parts.front().begin), format_time(parts.front().end),
      parts.size() > 1 ? fmt::format(" and in {} later stretches", parts.size() - 1) : "",
      signal.source, format_time(covered.begin), format_time(covered.end)));
}

void note_extrapolated_plant(const ModelledCooling& cooling, Period period,
                             std::vector<std::string>& notes) {
  constexpr double margin_k = 3;
  const std::optional<PlantFit>& fit = cooling.plant.fit;
  if (!fit || period.empty()) return;
  const StepSeries air = cooling.weather.temperature_c.over(period);
  const auto [coldest, warmest] = std::ranges::minmax(air.values());
  if (coldest >= fit->coldest_c - margin_k && warmest <= fit->warmest_c + margin_k) return;
  notes.push_back(
      fmt::format("The plant was fitted from {:.0f} to {:.0f} °C, and is extrapolated to air of "
                  "{:.0f} to {:.0f} °C.",
                  fit->coldest_c, fit->warmest_c, coldest, warmest));
}

std::string demand_words(const Tariff& tariff) {
  return tariff.demand.empty() ? "" : "; demand charges are in no job's cost";
}

std::string source_words(const Signal& signal) {
  if (!signal.recording) return signal.source;
  return fmt::format("{}; where it has no data, {}{}", signal.source,
                     signal.forecast ? "a forecast just past its end, or else " : "",
                     signal.typical_source);
}

Json period_json(Period period) {
  return {{"from", format_rfc3339(period.begin)}, {"to", format_rfc3339(period.end)}};
}

Json signal_json(const Signal& signal, Period window) {
  Json periods = Json::array();
  for (const Period& part : signal.typical_parts(window)) periods.push_back(period_json(part));
  const std::optional<Period> forecast = signal.forecast_part(window);
  return {{"source", signal.source},
          {"typical_source", signal.recording ? Json(signal.typical_source) : Json()},
          {"typical_periods", periods},
          {"forecast_period", forecast ? period_json(*forecast) : Json()}};
}

}  // namespace

std::string format_cost(const std::optional<Money>& cost, const Site& site) {
  return cost ? fmt::format("{} {}", format_number(*cost / units::money), site.tariff->currency)
              : "unknown";
}

Sheet comparison(const Outcome& baseline, const Outcome& recommended, const Site& site) {
  Sheet sheet{{"Estimated", "Baseline", "Recommended", "Change"}, "lrrr"};
  const Footprint& a = baseline.footprint;
  const Footprint& b = recommended.footprint;
  const auto add = [&]<class Q>(std::string label, std::optional<Q> from, std::optional<Q> to) {
    sheet.rows.push_back({std::move(label), format(from), format(to), change_of(from, to)});
  };
  sheet.rows.push_back(
      {"Start (UTC)", format_time(baseline.period.begin), format_time(recommended.period.begin)});
  sheet.rows.push_back(
      {"Finish (UTC)", format_time(baseline.period.end), format_time(recommended.period.end)});
  add("Duration", std::optional(baseline.period.length()),
      std::optional(recommended.period.length()));
  add("Peak IT power", std::optional(baseline.peak), std::optional(recommended.peak));
  add("IT energy", std::optional(a.it), std::optional(b.it));
  add("Facility energy", std::optional(a.facility), std::optional(b.facility));
  add("Carbon (CO2e)", a.carbon, b.carbon);
  sheet.rows.push_back(
      {"Cost", format_cost(a.cost, site), format_cost(b.cost, site), change_of(a.cost, b.cost)});
  add("Water", a.water, b.water);
  sheet.rows.push_back({"Mean PUE", fmt::format("{:.3f}", a.pue()), fmt::format("{:.3f}", b.pue()),
                        change_of(a.pue(), b.pue())});
  return sheet;
}

std::vector<std::string> data_notes(const Site& site, Period used) {
  std::vector<std::string> notes;
  if (site.grid) note_unrecorded_parts("The grid", site.grid->g_per_kwh, used, notes);
  if (site.tariff) note_unrecorded_parts("The price", site.tariff->per_mwh, used, notes);
  if (const auto* cooling = std::get_if<ModelledCooling>(&site.cooling)) {
    note_unrecorded_parts("The weather", cooling->weather.temperature_c, used, notes);
    note_extrapolated_plant(*cooling, used, notes);
  }
  return notes;
}

Sheet site_sources(const Site& site) {
  Sheet sheet{.align = "ll"};
  if (site.grid) {
    sheet.rows.push_back({"Grid", fmt::format("{}; {}", basis_words(site.grid->basis),
                                              source_words(site.grid->g_per_kwh))});
  }
  if (site.tariff)
    sheet.rows.push_back(
        {"Price", source_words(site.tariff->per_mwh) + demand_words(*site.tariff)});
  if (const auto* cooling = std::get_if<ModelledCooling>(&site.cooling)) {
    const CoolingPlant& plant = cooling->plant;
    sheet.rows.push_back({"Weather", source_words(cooling->weather.temperature_c)});
    sheet.rows.push_back(
        {"Cooling",
         fmt::format("modelled towers and chillers at {:.0f} m, {:.0f}% liquid, {:.0f}% load{}",
                     plant.altitude / units::m, 100 * plant.liquid_fraction, 100 * plant.load,
                     plant.capacity ? " of " + format(*plant.capacity) + " plus the job" : "")});
    if (plant.fit) {
      sheet.rows.back().back() +=
          fmt::format("; fitted to {} metered hours, with a held-out error of {}", plant.fit->hours,
                      format_share(plant.fit->held_out_error));
    }
  } else {
    const auto& fixed = std::get<FixedPue>(site.cooling);
    sheet.rows.push_back({"Cooling", fmt::format("a fixed PUE of {}, {}", fixed.pue,
                                                 fixed.assumed ? "assumed" : "as given")});
  }
  return sheet;
}

Json site_json(const Site& site, Period window) {
  Json json{{"name", site.name.empty() ? Json() : Json(site.name)},
            {"grid", nullptr},
            {"price", nullptr},
            {"weather", nullptr}};
  if (site.grid) {
    json["grid"] = signal_json(site.grid->g_per_kwh, window);
    json["grid"]["basis"] = name_of(site.grid->basis);
  }
  if (site.tariff) {
    json["price"] = signal_json(site.tariff->per_mwh, window);
    json["price"]["currency"] = site.tariff->currency;
  }
  if (const auto* cooling = std::get_if<ModelledCooling>(&site.cooling)) {
    json["weather"] = signal_json(cooling->weather.temperature_c, window);
    json["cooling"] = {{"model", "plant"},
                       {"altitude_m", cooling->plant.altitude / units::m},
                       {"liquid_fraction", cooling->plant.liquid_fraction},
                       {"load", cooling->plant.load}};
    if (const auto& fit = cooling->plant.fit) {
      json["cooling"]["fitted_hours"] = fit->hours;
      json["cooling"]["held_out_share"] = fit->held_out_error;
    }
  } else {
    const auto& fixed = std::get<FixedPue>(site.cooling);
    json["cooling"] = {{"model", fixed.assumed ? "assumed_pue" : "fixed_pue"}, {"pue", fixed.pue}};
  }
  return json;
}

}  // namespace joulepod
