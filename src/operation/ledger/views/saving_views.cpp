#include "operation/ledger/views/saving_views.hpp"

#include <cmath>

#include "base/formats/human.hpp"

namespace joulepod {
namespace {

template <class Q>
std::string with_minus(Q amount) {
  return amount < Q{} ? '-' + format(-1 * amount) : format(amount);
}

/// Without the "-0.0" of a small negative share.
std::string in_points(double share) {
  return fmt::format("{:.1f}", std::round(1000 * share) / 10 + 0.0);
}

std::string_view basis_words(SpeedBasis basis) {
  switch (basis) {
    case SpeedBasis::progress:
      return "by its progress";
    case SpeedBasis::counters:
      return "by counters";
    case SpeedBasis::clock:
      return "by the clock, which overstates a slowdown";
    case SpeedBasis::model:
      break;
  }
  return "by the model, and not measured";
}

std::string saving_line(const Receipt& receipt) {
  const JobSaving& saving = receipt.saving;
  return fmt::format("Saved {}, {}; {}% slower ({} to {}); {}{}{}.",
                     format_signed(saving.it_energy.value), format_interval(saving.energy_share),
                     in_points(saving.slowdown.value), in_points(saving.slowdown.low),
                     in_points(saving.slowdown.high), basis_words(saving.basis.value()),
                     saving.is_partly_modelled ? ", and in part by the model" : "",
                     receipt.tally[Tally::simulated_rows] > 0 ? "; simulated" : "");
}

std::string deferral_line(const Receipt& receipt) {
  const std::optional<Mass>& earliest = receipt.saving.carbon_at_earliest_start;
  const std::optional<Mass> carbon = receipt.tally.mass(Tally::carbon_kg);
  const std::string waited =
      fmt::format("It waited {} for a cleaner grid", format(receipt.saving.deferred));
  if (!earliest || !carbon) return waited + ", and its carbon without that is unknown.";
  return fmt::format(
      "{}. At its earliest start it would have had an estimated {} CO2e, so waiting {} {}.", waited,
      format(*earliest), *earliest < *carbon ? "cost" : "saved",
      format(std::max(*earliest - *carbon, *carbon - *earliest)));
}

}  // namespace

std::string format_signed(Energy energy) { return with_minus(energy); }

std::string format_signed(std::optional<Mass> mass) { return mass ? with_minus(*mass) : "unknown"; }

std::string format_interval(const ShareInterval& share) {
  return fmt::format("{}% ({} to {})", in_points(share.value), in_points(share.low),
                     in_points(share.high));
}

std::string format_interval(const Uncertain<Energy>& energy) {
  return fmt::format("{} ({} to {})", format_signed(energy.value), format_signed(energy.low()),
                     format_signed(energy.high()));
}

Json interval_json(const std::string& key, const std::optional<ShareInterval>& share) {
  return {{key, share ? Json(share->value) : Json()},
          {key + "_low", share ? Json(share->low) : Json()},
          {key + "_high", share ? Json(share->high) : Json()}};
}

Json job_saving_json(const JobSaving& saving) {
  const auto if_claimed = [&](const auto& figure) {
    return saving.basis ? std::optional(figure) : std::nullopt;
  };
  Json json{{"basis", to_record(saving.basis)},
            {"too_short", saving.is_too_short},
            {"partly_modelled", saving.is_partly_modelled},
            {"it_energy_kwh", or_null(if_claimed(saving.it_energy.value), units::kWh)},
            {"it_energy_kwh_low", or_null(if_claimed(saving.it_energy.low()), units::kWh)},
            {"it_energy_kwh_high", or_null(if_claimed(saving.it_energy.high()), units::kWh)},
            {"carbon_kg", or_null(saving.carbon, units::kg)}};
  json.update(interval_json("energy_share", if_claimed(saving.energy_share)));
  json.update(interval_json("slowdown", if_claimed(saving.slowdown)));
  json["deferred_s"] = or_null(saving.deferred, units::s);
  json["carbon_at_earliest_start_kg"] = or_null(saving.carbon_at_earliest_start, units::kg);
  return json;
}

std::vector<std::string> job_saving_lines(const Receipt& receipt) {
  const JobSaving& saving = receipt.saving;
  std::vector<std::string> lines;
  if (saving.basis) lines.push_back(saving_line(receipt));
  if (saving.is_too_short && !saving.basis) {
    lines.emplace_back(receipt.running
                           ? "It is too short so far to measure a saving, so none is claimed."
                           : "It was too short to measure a saving, so none is claimed.");
  }
  if (saving.deferred) lines.push_back(deferral_line(receipt));
  return lines;
}

Json saved_json(const SavedAmount& amount) {
  const std::optional<Uncertain<Mass>> carbon = amount.known_carbon();
  Json json{{"it_energy_kwh", amount.it_energy.value / units::kWh},
            {"it_energy_kwh_low", amount.it_energy.low() / units::kWh},
            {"it_energy_kwh_high", amount.it_energy.high() / units::kWh},
            {"carbon_kg", carbon ? Json(carbon->value / units::kg) : Json()},
            {"carbon_kg_low", carbon ? Json(carbon->low() / units::kg) : Json()},
            {"carbon_kg_high", carbon ? Json(carbon->high() / units::kg) : Json()},
            {"cost", std::isnan(amount.cost) ? Json() : Json(amount.cost)}};
  json.update(interval_json("energy_share", amount.energy_share()));
  return json;
}

Json saving_sums_json(const SavingSums& sums) {
  Json json = saved_json(sums.whole());
  json["measured"] = saved_json(sums.measured);
  json["modelled"] = saved_json(sums.modelled);
  return json;
}

std::string measured_and_modelled_words(const SavingSums& sums) {
  if (sums.measured.used <= Energy{}) return "none of it is measured";
  if (sums.modelled.used <= Energy{}) return "all of it is measured";
  return fmt::format("{} is measured, and {} is the model's",
                     format_interval(sums.measured.it_energy),
                     format_signed(sums.modelled.it_energy.value));
}

}  // namespace joulepod
