#include "operation/ledger/views/receipt_progress.hpp"

#include <optional>
#include <vector>

#include "base/formats/human.hpp"
#include "base/formats/sheet.hpp"

namespace joulepod {
namespace {

/// What one step or one token cost.
struct UnitCost {
  std::string unit;
  std::optional<double> count;
  std::optional<Energy> gpu, it, facility;
  std::optional<Mass> carbon;
};

/// The counts are the whole job's, so a part of its energy would give too low a figure.
bool lacks_some_energy(const Receipt& receipt) {
  const bool lost_nodes_are_estimated = receipt.tally[Tally::unseen_gpu_s] > 0;
  const bool has_host_gap = receipt.has_no_gpus() && receipt.host_methods.contains(Method::unknown);
  return has_host_gap || !receipt.missing_nodes.empty() ||
         receipt.tally[Tally::unknown_gpu_s] > 0 ||
         (!receipt.lost_nodes.empty() && !lost_nodes_are_estimated);
}

UnitCost cost_of_each(const Receipt& receipt, const char* unit, std::optional<double> count) {
  UnitCost cost{.unit = unit, .count = count};
  if (count.value_or(0) <= 0 || lacks_some_energy(receipt)) return cost;
  const auto each = [&](auto amount) {
    if (amount) *amount = *amount / *count;
    return amount;
  };
  cost.gpu = each(receipt.tally.gpu_energy());
  cost.it = each(receipt.tally.it_energy());
  cost.facility = each(receipt.tally.energy(Tally::facility_mj));
  cost.carbon = each(receipt.tally.mass(Tally::carbon_kg));
  return cost;
}

std::vector<UnitCost> unit_costs(const Receipt& receipt) {
  return {cost_of_each(receipt, "step", receipt.progress.steps),
          cost_of_each(receipt, "token", receipt.progress.tokens)};
}

/// Always in joules, so that jobs compare at a glance.
std::string joules_words(std::optional<Energy> energy) {
  return energy ? format_number(*energy / units::J) + " J" : "unknown";
}

}  // namespace

Json progress_json(const Receipt& receipt) {
  Json json = Json::object();
  for (const UnitCost& cost : unit_costs(receipt)) {
    json[cost.unit + 's'] = or_null(cost.count);
    json[fmt::format("gpu_energy_per_{}_j", cost.unit)] = or_null(cost.gpu, units::J);
    json[fmt::format("it_energy_per_{}_j", cost.unit)] = or_null(cost.it, units::J);
    json[fmt::format("facility_energy_per_{}_j", cost.unit)] = or_null(cost.facility, units::J);
    json[fmt::format("carbon_per_{}_g", cost.unit)] = or_null(cost.carbon, units::g);
  }
  return json;
}

std::string progress_text(const Receipt& receipt) {
  Sheet sheet{{"", "Reported", "IT energy", "With cooling", "Carbon"}, "lrrrr"};
  for (const UnitCost& cost : unit_costs(receipt)) {
    if (!cost.count) continue;
    sheet.rows.push_back({"Per " + cost.unit, format_count(*cost.count), joules_words(cost.it),
                          joules_words(cost.facility), format(cost.carbon)});
  }
  if (sheet.rows.empty()) return "";
  const char* caveat =
      lacks_some_energy(receipt)
          ? "  The counts are the whole job's, and some of its energy is missing.\n"
          : "";
  return '\n' + to_text(sheet) + caveat;
}

std::string energy_per_work_words(const Receipt& receipt) {
  std::string words;
  for (const UnitCost& cost : unit_costs(receipt)) {
    const std::optional<Energy> energy = cost.facility ? cost.facility : cost.it;
    if (energy) words = joules_words(energy) + '/' + cost.unit;
    if (cost.count && words.empty()) words = "unknown";
  }
  return words;
}

}  // namespace joulepod
