#include "inputs/site/meter/names.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/core/text.hpp"

namespace joulepod {
namespace {

constexpr std::array<Named<double>, 14> watt_words{{{"w", 1},
                                                    {"watt", 1},
                                                    {"watts", 1},
                                                    {"kw", 1e3},
                                                    {"kilowatt", 1e3},
                                                    {"kilowatts", 1e3},
                                                    {"mw", 1e6},
                                                    {"megawatt", 1e6},
                                                    {"megawatts", 1e6},
                                                    {"gw", 1e9},
                                                    {"milliwatt", 1e-3},
                                                    {"milliwatts", 1e-3},
                                                    {"microwatt", 1e-6},
                                                    {"microwatts", 1e-6}}};
constexpr std::array<Named<double>, 9> joule_words{{{"j", 1},
                                                    {"joule", 1},
                                                    {"joules", 1},
                                                    {"kj", 1e3},
                                                    {"kilojoules", 1e3},
                                                    {"mj", 1e6},
                                                    {"gj", 1e9},
                                                    {"millijoules", 1e-3},
                                                    {"microjoules", 1e-6}}};

/// `next` is the word after it, as in "kilowatt hours".
std::optional<MeterUnit> unit_of_word(std::string_view word, std::string_view next) {
  if (const auto joules = value_named(joule_words, word)) return MeterUnit{false, *joules};
  bool times_hours = next == "h" || next == "hr" || next == "hour" || next == "hours";
  for (const std::string_view ending : {"hours", "hour", "hrs", "hr", "h"}) {
    if (!word.ends_with(ending)) continue;
    word.remove_suffix(ending.size());
    times_hours = true;
    break;
  }
  const auto watts = value_named(watt_words, word);
  if (!watts) return std::nullopt;
  if (times_hours) return MeterUnit{false, *watts * (units::h / units::s)};
  return MeterUnit{next != "second" && next != "seconds", *watts};
}

std::optional<MeterUnit> unit_in_words(const std::vector<std::string>& words) {
  std::optional<MeterUnit> found;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string next = i + 1 < words.size() ? words[i + 1] : "";
    auto unit = unit_of_word(words[i], next);
    // A prefix may stand apart: "K Wh", "kilo watts".
    if (unit && i > 0) unit = unit_of_word(words[i - 1] + words[i], next).value_or(*unit);
    if (!unit) continue;
    if (i > 0 && words[i - 1] == "per") return std::nullopt;
    // The W of "kW, hall W" is a name.
    if (!found || words[i].size() > 1) found = unit;
  }
  return found;
}

/// Equal for "PDU 1 (kW)" and "PDU 12 (kW)", and for "pdu-a01" and "pdu-b02".
std::string without_numbering(std::string_view name) {
  std::string letters = lower(name);
  std::ranges::replace_if(letters, is_digit, ' ');
  std::vector<std::string> words = words_of(letters);
  std::erase_if(words, [](const std::string& word) { return word.size() == 1; });
  return join(words, " ");
}

/// "Usage (kWh)" names a quantity, and "Chillers (kWh)" a part of the site.
bool names_only_quantity(const ChannelName& channel) {
  return std::ranges::all_of(words_of(channel.name), [](const std::string& word) {
    return meter_unit_in(word) || meter_kind_in(word) ||
           has_any_word(word, {"energy", "power", "demand", "load", "active", "real", "total",
                               "average", "avg", "mean", "import", "delivered", "meter", "value"});
  });
}

bool names_total(std::string_view name) {
  return has_any_word(name, {"total", "sum", "all", "gesamt", "summe"});
}

/// Not the energy that was drawn, though it is in its unit.
bool names_other_quantity(std::string_view name) {
  return has_any_word(name, {"max", "maximum", "min", "minimum", "peak", "limit", "cap", "capacity",
                             "rated", "forecast", "export", "exported", "received", "generated",
                             "generation", "reactive", "apparent"}) &&
         !has_any_word(name, {"5", "10", "15", "30", "60"});
}

/// Narrows a choice, unless that would leave nothing.
class ChannelChoice {
 public:
  explicit ChannelChoice(std::span<const ChannelName> names) : names_(names) {
    for (std::size_t i = 0; i < names.size(); ++i) chosen_.push_back(i);
  }

  template <class Holds>
  [[nodiscard]] std::size_t count(const Holds& holds) const {
    return std::ranges::count_if(chosen_, [&](std::size_t i) { return holds(names_[i]); });
  }
  template <class Holds>
  bool prefer(const Holds& holds) {
    if (count(holds) == 0) return false;
    std::erase_if(chosen_, [&](std::size_t i) { return !holds(names_[i]); });
    return true;
  }
  [[nodiscard]] const std::vector<std::size_t>& chosen() const { return chosen_; }
  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> all;
    all.reserve(chosen_.size());
    for (const std::size_t i : chosen_) all.push_back(names_[i].name);
    return all;
  }

 private:
  std::span<const ChannelName> names_;
  std::vector<std::size_t> chosen_;
};

std::size_t count_families(std::span<const std::string> names) {
  std::set<std::string> families;
  for (const std::string& name : names) {
    if (!names_total(name)) families.insert(without_numbering(name));
  }
  return families.size();
}

}  // namespace

bool has_any_word(std::string_view name, std::initializer_list<std::string_view> words) {
  const std::vector<std::string> own = heading_words(name);
  return std::ranges::find_first_of(own, words) != own.end();
}

bool names_cost_or_carbon(std::string_view name) {
  return has_any_word(name, {"cost", "price", "charge", "co2", "co2e", "carbon"});
}

std::optional<MeterUnit> meter_unit_in(std::string_view name) {
  constexpr std::size_t longest_name = 300;
  std::string text = replace_all(name.substr(0, longest_name), "/", " per ");
  text = replace_all(replace_all(text, "mWh", "milliwatt hours"), "mW", "milliwatt");
  text = replace_all(text, "mJ", "millijoules");
  if (names_cost_or_carbon(text)) return std::nullopt;
  const std::size_t bracket = text.find_last_of("([");
  if (bracket != std::string::npos) {
    if (const auto unit = unit_in_words(words_of(text.substr(bracket)))) return unit;
  }
  if (const auto unit = unit_in_words(words_of(text))) return unit;
  // In camel case, "kWh" must stay one word: "activeEnergyKWh", "kWhDelivered".
  for (const std::string_view kilo : {"kW", "KW"}) text = replace_all(text, kilo, " kw");
  return unit_in_words(heading_words(replace_all(text, "MW", " mw")));
}

std::optional<MeterKind> meter_kind_in(std::string_view name) {
  if (has_any_word(name, {"register", "cumulative", "accumulated", "counter", "lifetime", "reading",
                          "index", "odometer", "totalizer"}) ||
      contains(lower(name), "hlerstand"))
    return MeterKind::rising_register;
  if (has_any_word(name, {"interval", "usage", "consumption", "consumed", "used", "delta",
                          "verbrauch", "hourly", "daily", "monthly"}))
    return MeterKind::interval_energy;
  return std::nullopt;
}

bool matches_column(std::string_view pattern, std::string_view name) {
  // Folding leaves nothing of a name in another script.
  const bool is_ascii = std::ranges::all_of(pattern, [](char c) { return (c & 0x80) == 0; });
  const auto plain = [&](std::string_view text) {
    return is_ascii ? fold(text) : lower(trim(text));
  };
  const std::vector<std::string_view> parts = split(pattern, '*');
  const auto matches = [&](const std::string& text) {
    if (parts.size() == 1) return text == plain(pattern);
    if (!text.starts_with(plain(parts.front()))) return false;
    std::size_t reached = 0;
    for (std::size_t i = 0; i + 1 < parts.size(); ++i) {
      reached = text.find(plain(parts[i]), reached);
      if (reached == std::string::npos) return false;
      reached += plain(parts[i]).size();
    }
    return text.substr(reached).ends_with(plain(parts.back()));
  };
  return matches(plain(name)) || matches(plain(name.substr(0, name.find_last_of("(["))));
}

Result<void> check_columns_exist(std::span<const std::string> patterns,
                                 std::span<const std::string> names) {
  for (const std::string& pattern : patterns) {
    const auto matches = [&](const std::string& name) { return matches_column(pattern, name); };
    if (std::ranges::none_of(names, matches)) {
      return bad_input("nothing here is called {}; give --columns some of {}", quote(pattern),
                       some_names(names));
    }
  }
  return {};
}

Result<std::vector<std::size_t>> choose_channels(std::span<const ChannelName> names,
                                                 const MeterOptions& options, std::string_view what,
                                                 Warnings& warnings) {
  const auto is_asked = [&](const ChannelName& each) {
    return std::ranges::any_of(options.columns, [&](const std::string& pattern) {
      return matches_column(pattern, each.name);
    });
  };
  const auto is_energy = [](const ChannelName& each) { return each.unit && !each.unit->is_power; };
  const auto is_total = [](const ChannelName& each) { return names_total(each.name); };
  ChannelChoice choice(names);
  const bool is_users_choice = choice.prefer(is_asked);
  if (!is_users_choice || !options.unit)
    choice.prefer([](const ChannelName& each) { return each.unit.has_value(); });
  const std::size_t offered = choice.chosen().size();
  if (options.kind || options.unit) {
    const bool wants_power =
        options.kind ? options.kind == MeterKind::power : options.unit->is_power;
    choice.prefer(
        [&](const ChannelName& each) { return !each.unit || each.unit->is_power == wants_power; });
  }
  if (is_users_choice) {
    const std::size_t totals = choice.count(is_total);
    if (totals == 0 || totals == choice.chosen().size() || options.columns.size() > 1)
      return choice.chosen();
    return bad_input("{} would add a total to its parts; give --columns only one or the other",
                     some_names(choice.names()));
  }

  const bool is_drawn =
      choice.prefer([](const ChannelName& each) { return !names_other_quantity(each.name); });
  // One meter often gives its energy and its power side by side, and the energy misses nothing.
  if (choice.count(names_only_quantity) == choice.chosen().size()) choice.prefer(is_energy);
  if (count_families(choice.names()) == 1 && choice.count(is_total) == 1 &&
      choice.chosen().size() > 2)
    choice.prefer(is_total);
  const bool are_parts = count_families(choice.names()) == 1 && choice.count(is_total) == 0;
  if (!is_drawn || (choice.chosen().size() > 1 && !are_parts)) {
    return bad_input(
        "it is not clear which {} to take, of {}; name those to add up with --columns, "
        "in which * is any text",
        what, some_names(choice.names()));
  }
  if (offered > 1) {
    warnings.push_back(fmt::format("of {} {}, the meter is {}{}; --columns chooses others", offered,
                                   what, choice.chosen().size() > 1 ? "the sum of " : "",
                                   some_names(choice.names())));
  }
  return choice.chosen();
}

Result<MeterUnit> settle_meter_unit(const ChannelName& channel, const MeterOptions& options,
                                    Warnings& warnings, std::string_view place) {
  if (options.unit && channel.unit && options.unit != channel.unit) {
    warnings.push_back(
        fmt::format("{}: --unit overrides the unit of {}", place, quote(channel.name)));
  }
  if (options.unit) return *options.unit;
  if (channel.unit) return *channel.unit;
  return bad_input("{}: {} names no unit of real power or energy; add --unit, such as --unit kW",
                   place, quote(channel.name));
}

std::string some_names(std::span<const std::string> names) {
  constexpr std::size_t most_shown = 6;
  std::vector<std::string> shown;
  for (const std::string& name : names.first(std::min(names.size(), most_shown)))
    shown.push_back(quote(name));
  if (names.size() > most_shown) shown.push_back(fmt::format("{} more", names.size() - most_shown));
  return join(shown, ", ");
}

}  // namespace joulepod
