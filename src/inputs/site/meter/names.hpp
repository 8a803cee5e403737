#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "inputs/site/meter_file.hpp"

// What the names of a meter's columns, PDUs and series say.
namespace joulepod {

bool has_any_word(std::string_view name, std::initializer_list<std::string_view> words);

bool names_cost_or_carbon(std::string_view name);

/// Of "Active power (kW)" or "pdu_energy_joules_total". Empty for kVA, and for a rate such as
/// EUR/kWh.
std::optional<MeterUnit> meter_unit_in(std::string_view name);

/// For a name with a unit of energy: "Meter reading" is a register's, and "Usage" an interval's.
std::optional<MeterKind> meter_kind_in(std::string_view name);

/// Case, punctuation and a unit in brackets do not count, and * stands for any text.
bool matches_column(std::string_view pattern, std::string_view name);
/// Fails for the first of the user's patterns that matches no name.
Result<void> check_columns_exist(std::span<const std::string> patterns,
                                 std::span<const std::string> names);

struct ChannelName {
  std::string name;
  std::optional<MeterUnit> unit;
};

/// The indexes of the names to add up: those that the user's patterns match, or else those that
/// cannot count the same energy twice. `what` is "columns" or "meters".
Result<std::vector<std::size_t>> choose_channels(std::span<const ChannelName> names,
                                                 const MeterOptions& options, std::string_view what,
                                                 Warnings& warnings);

/// The user's unit, or else the one that is named.
Result<MeterUnit> settle_meter_unit(const ChannelName& channel, const MeterOptions& options,
                                    Warnings& warnings, std::string_view place);

/// The first few, quoted.
std::string some_names(std::span<const std::string> names);

}  // namespace joulepod
