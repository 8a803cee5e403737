#include "inputs/site/tariff_table.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <set>

#include "base/core/text.hpp"
#include "base/formats/values.hpp"
#include "inputs/site/clock_window.hpp"
#include "inputs/site/energy_units.hpp"

namespace joulepod {
namespace {

/// Of rates, and of demand charges. A set of rates is one word of bits.
constexpr std::size_t most_tariff_terms = 64;

/// "18.5USD/kW". It is read as a price of the same number for an hour of that power.
Result<Tariff> parse_demand_price(std::string_view text) {
  std::string_view plain = trim(text);
  for (const std::string_view ending : {"/month", "-month", " per month"}) {
    if (plain.ends_with(ending)) plain.remove_suffix(ending.size());
  }
  auto price = parse_constant_price(fmt::format("{}h", plain));
  if (lower(plain).ends_with('w') && price && price->per_mwh.typical.values().front() >= 0)
    return price;
  return bad_input("{} is not a month's price for power; write it like 18.50USD/kW", quote(text));
}

Result<Duration> parse_demand_window(std::string_view text) {
  const Duration window = TRY(parse_duration(text));
  if (window >= units::min && ceil_to(window, units::min) == window &&
      std::fmod(60, window / units::min) == 0)
    return window;
  return bad_input("{} is not whole minutes that divide an hour; write 15min, 30min or 1h",
                   quote(text));
}

/// Each rate that is the first to apply at some time. The count of rates stands for none.
std::set<std::size_t> rates_in_use(const std::vector<Timetable::Entry>& rates) {
  const auto sets_over = [&](int count, const auto& applies) {
    std::set<std::uint64_t> sets;
    for (int i = 0; i < count; ++i) {
      std::uint64_t set = 0;
      for (std::size_t rate = 0; rate < rates.size(); ++rate)
        set |= std::uint64_t{applies(rates[rate].when, i)} << rate;
      sets.insert(set);
    }
    return sets;
  };
  const Instant leap_year = from_civil({.year = 2024}).value_or(Instant{});
  const auto by_date = sets_over(366, [&](const ClockWindow& when, int day) {
    const CivilTime date = to_civil(leap_year + day * units::day);
    return when.is_in_season(100 * date.month + date.day);
  });
  const auto by_weekday =
      sets_over(7, [](const ClockWindow& when, int day) { return when.weekdays.test(day); });
  const auto by_clock = sets_over(96, [](const ClockWindow& when, int step) {
    return when.is_in_hours(step * Timetable::step);
  });
  std::set<std::size_t> used;
  for (const std::uint64_t dated : by_date) {
    for (const std::uint64_t daily : by_weekday) {
      for (const std::uint64_t timed : by_clock)
        used.insert(std::min<std::size_t>(std::countr_zero(dated & daily & timed), rates.size()));
    }
  }
  return used;
}

class TariffTableReader {
 public:
  explicit TariffTableReader(const TomlTable& site)
      : table_(site.table("tariff")),
        holidays_(read_holidays(table_)),
        terms_{.place = site.where("tariff")} {
    site.update("timezone", TimeZone::parse, terms_.zone);
    if (!site.has("timezone")) {
      site.fail("tariff",
                "a tariff's hours and months need the site's time zone; add one above it, such as "
                "timezone = \"Europe/Berlin\"");
    }
  }

  TariffTerms read() {
    read_rates(table_.table("rates"));
    const TomlTable charges = table_.table("demand");
    for (const std::string& name : names_in(charges)) {
      const TomlTable charge = charges.table(name);
      terms_.demand.push_back({.name = printable(name),
                               .per_kw = price_in(charge, parse_demand_price) / 1000,
                               .window = charge.need("window", parse_demand_window),
                               .when = window_in(charge)});
    }
    if (terms_.rates.empty() && terms_.demand.empty())
      table_.fail("rates",
                  "the tariff is empty; add tariff.rates.NAME or tariff.demand.NAME tables");
    return terms_;
  }

 private:
  void read_rates(const TomlTable& rates) {
    const std::vector<std::string> names = names_in(rates);
    for (const std::string& name : names) {
      const TomlTable rate = rates.table(name);
      terms_.rates.push_back({window_in(rate), price_in(rate, parse_constant_price)});
    }
    const std::set<std::size_t> used = rates_in_use(terms_.rates);
    terms_.rates_cover_all_times = !used.contains(names.size());
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (used.contains(i)) continue;
      rates.fail(names[i],
                 fmt::format("the rate {} never applies, as the first rate that fits a time "
                             "counts; move it above the wider ones",
                             quote(names[i])));
    }
  }

  static std::vector<std::string> names_in(const TomlTable& table) {
    std::vector<std::string> names = table.keys();
    for (const std::string& name : names) {
      if (!table.has_table(name))
        table.fail(name, "give each rate and charge a name, as in tariff.demand.peak");
    }
    if (names.size() <= most_tariff_terms) return names;
    table.fail(names.back(), fmt::format("more than the limit of {} tables", most_tariff_terms));
    return {};
  }

  [[nodiscard]] ClockWindow window_in(const TomlTable& table) const {
    ClockWindow window = read_clock_window(table);
    window.holidays = holidays_;
    return window;
  }

  /// For each MWh, or each MW.
  double price_in(const TomlTable& table, const Parser<Tariff>& parse) {
    const Tariff price = table.need("price", parse);
    if (terms_.currency.empty() ||
        (terms_.currency == "$" && is_same_currency("$", price.currency)))
      terms_.currency = price.currency;
    if (!is_same_currency(price.currency, terms_.currency))
      table.fail("price",
                 fmt::format("the prices above are in {}; use one currency", terms_.currency));
    return price.per_mwh.typical.values().front();
  }

  TomlTable table_;
  std::vector<int> holidays_;
  TariffTerms terms_;
};

}  // namespace

Result<Tariff> parse_constant_price(std::string_view text) {
  const std::size_t start = std::min(text.find_first_of("-.0123456789"), text.size());
  const auto value = split_unit(text.substr(start));
  const auto unit = value && value->unit.find_first_of(",.'0123456789") != 0
                        ? price_unit_in(fmt::format("{} {}", text.substr(0, start), value->unit))
                        : std::nullopt;
  if (!unit || std::abs(value->number) > 1e9) {
    return bad_input("{} is not a price with a unit; write it like 0.12USD/kWh or 90EUR/MWh",
                     quote(text));
  }
  return Tariff{{.typical = Pattern({value->number * unit->per_mwh}),
                 .source = "a constant " + printable(text)},
                unit->currency};
}

std::optional<TariffTerms> read_tariff_table(const TomlTable& site) {
  if (!site.has("tariff")) return std::nullopt;
  return TariffTableReader(site).read();
}

Result<Tariff> with_terms(std::optional<Tariff> base, const TariffTerms& terms) {
  if (!base && !terms.rates_cover_all_times) {
    return bad_input(
        "{}: at some times no rate applies; give the site a price for those, such as "
        "price = \"0.12{}/kWh\"",
        terms.place, terms.currency);
  }
  Tariff tariff = base ? *std::move(base) : Tariff{.currency = terms.currency};
  if (!is_same_currency(tariff.currency, terms.currency)) {
    return bad_input("{}: the tariff is in {}, and the site's price in {}; use one currency",
                     terms.place, terms.currency, tariff.currency);
  }
  tariff.demand = terms.demand;
  tariff.zone = terms.zone;
  if (terms.rates.empty()) return tariff;
  if (tariff.per_mwh.recording || !tariff.per_mwh.typical.constant()) {
    return bad_input(
        "{}: rates go with a constant price, and the site's is a series; keep one of them",
        terms.place);
  }
  const Timetable rates{terms.zone, terms.rates, tariff.per_mwh.typical.values().front()};
  tariff.per_mwh = {.source = "the time-of-day rates of the site's tariff",
                    .timetable = std::make_shared<const Timetable>(rates)};
  return tariff;
}

}  // namespace joulepod
