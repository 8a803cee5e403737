#include "operation/allowance/allowance.hpp"

#include <algorithm>

#include "base/formats/values.hpp"
#include "inputs/site/tariff_table.hpp"

namespace joulepod {
namespace {

/// Smaller ones are slips, and would make a share infinite.
constexpr double least_allowance = 1e-6;

Result<Allowance> parse_energy_allowance(std::string_view text) {
  constexpr std::array<Named<double>, 3> sizes{{{"kWh", 1}, {"MWh", 1e3}, {"GWh", 1e6}}};
  const auto value = split_unit(text);
  const auto size = value && !value->unit.empty() && is_letter(value->unit[0])
                        ? value_named(sizes, value->unit)
                        : std::nullopt;
  if (!size || value->number < least_allowance || value->number > 1e15)
    return bad_input("{} is not an energy above 0; write it like 5000kWh or 5MWh", quote(text));
  return Allowance{
      .measure = AllowanceMeasure::energy, .amount = value->number * *size, .unit = "kWh"};
}

Result<Allowance> parse_carbon_allowance(std::string_view text) {
  const double kilograms = TRY(parse_mass(text)) / units::kg;
  return Allowance{.measure = AllowanceMeasure::carbon,
                   .amount = std::max(kilograms, least_allowance),
                   .unit = "kg"};
}

/// It is read as the price of one MWh, so that it is spelt as prices are.
Result<Allowance> parse_cost_allowance(std::string_view text) {
  const auto price = parse_constant_price(fmt::format("{}/MWh", text));
  const double amount = price ? price->per_mwh.typical.values().front() : 0;
  // Only one word may follow the number: "10k EUR" is not 10 EUR.
  const std::string_view after = trim(text.substr(text.find_last_of("0123456789") + 1));
  const bool is_one_word =
      std::ranges::all_of(after, is_letter) || std::ranges::none_of(after, is_letter);
  if (amount < least_allowance || !is_one_word || contains(text, "/"))
    return bad_input("{} is not money above 0; write it like 1200USD", quote(text));
  return Allowance{.measure = AllowanceMeasure::cost, .amount = amount, .unit = price->currency};
}

}  // namespace

std::vector<Allowance> read_allowances(ConfigFile& file) {
  std::vector<Allowance> allowances;
  const TomlTable accounts = file.table(Section::allowances);
  for (const std::string& account : accounts.keys()) {
    if (!accounts.has_table(account)) {
      accounts.fail(
          account, "give each account a table, such as [allowances.vision] with energy = \"5MWh\"");
      continue;
    }
    const TomlTable table = accounts.table(account);
    const auto alert_at = table.get("alert_at", share_in(0.01, 1));
    const std::size_t earlier = allowances.size();
    for (auto allowance :
         {table.get("energy", parse_energy_allowance), table.get("carbon", parse_carbon_allowance),
          table.get("cost", parse_cost_allowance)}) {
      if (!allowance) continue;
      allowance->account = account;
      if (alert_at) allowance->alert_at = *alert_at;
      allowances.push_back(*std::move(allowance));
    }
    if (allowances.size() == earlier)
      accounts.fail(account, "this account's table sets no allowance; add energy, carbon or cost");
  }
  return allowances;
}

}  // namespace joulepod
