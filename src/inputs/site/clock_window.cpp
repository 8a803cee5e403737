#include "inputs/site/clock_window.hpp"

#include <algorithm>
#include <array>

#include "base/core/text.hpp"
#include "base/formats/timestamp.hpp"

namespace joulepod {
namespace {

constexpr std::array<std::string_view, 7> weekday_words{
    "sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"};

/// The two ends of "mon-fri" or "Jun 1 to Sep 30". A single value is both.
std::pair<std::string, std::string> range_ends(std::string_view text) {
  const std::string plain = replace_all(replace_all(lower(text), "\u2013", "-"), " to ", "-");
  const std::size_t dash = plain.find('-');
  const std::string first(trim(plain.substr(0, dash)));
  return {first, dash == std::string::npos ? first : std::string(trim(plain.substr(dash + 1)))};
}

/// "jun 15" or "15 june". A month alone stands for its first or its last day.
std::optional<int> day_of_season(const std::string& text, bool is_last) {
  if (std::ranges::none_of(text, is_letter)) return std::nullopt;
  const bool has_day = std::ranges::any_of(text, is_digit);
  // In a leap year, so that 29 February exists.
  const auto stamp = to_timestamp(fmt::format("{}{} 2024", has_day ? "" : "1 ", text));
  if (!stamp || !stamp->day_first) return std::nullopt;
  const CivilTime date = to_civil(*stamp->day_first);
  return 100 * date.month + (!has_day && is_last ? 31 : date.day);
}

Result<ClockWindow::Season> parse_season(std::string_view text) {
  const auto [from, to] = range_ends(text);
  const auto first = day_of_season(from, false);
  const auto last = day_of_season(to, true);
  if (first && last) return ClockWindow::Season{*first, *last};
  return bad_input("{} is not a season; write it like \"Jun-Sep\" or \"Nov 15 - Mar 15\"",
                   quote(text));
}

Result<std::bitset<7>> parse_weekdays(std::string_view text) {
  if (fold(text) == "weekdays") return parse_weekdays("mon-fri");
  if (fold(text) == "weekends") return parse_weekdays("sat-sun");
  const auto index_of = [](const std::string& word) -> std::size_t {
    const auto is_it = [&](std::string_view name) {
      return word.size() >= 3 && name.starts_with(word);
    };
    return std::ranges::find_if(weekday_words, is_it) - weekday_words.begin();
  };
  const auto [from, to] = range_ends(text);
  const std::size_t last = index_of(to);
  if (index_of(from) == weekday_words.size() || last == weekday_words.size())
    return bad_input("{} is not a day or a range of days; write it like \"Mon-Fri\"", quote(text));
  std::bitset<7> days;
  for (std::size_t day = index_of(from); !days[last]; day = (day + 1) % 7) days.set(day);
  return days;
}

std::optional<Duration> since_midnight(const std::string& clock) {
  const auto stamp = to_timestamp("1970-01-01 " + clock);
  if (clock.empty() || !stamp || stamp->offset || !stamp->day_first) return std::nullopt;
  return stamp->day_first->since_epoch;
}

Result<ClockWindow::Hours> parse_hours(std::string_view text) {
  const auto [first, last] = range_ends(text);
  const auto from = since_midnight(first);
  const auto to = since_midnight(last);
  // In "4-9pm" the 4 is not 04:00.
  if (!from || !to || from == to || first.ends_with('m') != last.ends_with('m'))
    return bad_input("{} is not a range of hours; write it like \"16:00-21:00\"", quote(text));
  if (*from != ceil_to(*from, Timetable::step) || *to != ceil_to(*to, Timetable::step)) {
    return bad_input(
        "{} is not on quarter hours; write the time at which it stops, as in \"16:00-21:00\"",
        quote(text));
  }
  return ClockWindow::Hours{*from, *to};
}

Result<int> parse_holiday(std::string_view text) {
  const auto stamp = to_timestamp(text);
  if (!stamp || !stamp->day_first || stamp->day_first != stamp->month_first)
    return bad_input("{} is not a date; write it like \"2026-12-25\"", quote(text));
  const CivilTime date = to_civil(*stamp->day_first);
  return 10000 * date.year + 100 * date.month + date.day;
}

/// The items of a list, in which commas also separate.
template <class Parse>
std::vector<Parsed<Parse>> parsed_items(const TomlTable& table, std::string_view key,
                                        const Parse& parse) {
  constexpr std::size_t most_items = 1000;
  std::vector<Parsed<Parse>> items;
  for (const std::string& entry : table.list(key)) {
    for (const std::string_view part : split(entry, ',')) {
      auto item = parse(trim(part));
      if (items.size() == most_items)
        item = bad_input("more than the limit of {} items", most_items);
      if (!item) {
        table.fail(key, fmt::format("{}: {}", key, item.error().message));
        return {};
      }
      items.push_back(*item);
    }
  }
  return items;
}

}  // namespace

ClockWindow read_clock_window(const TomlTable& table) {
  ClockWindow window;
  if (table.has("season")) window.seasons = parsed_items(table, "season", parse_season);
  if (table.has("hours")) window.hours = parsed_items(table, "hours", parse_hours);
  if (table.has("days")) window.weekdays.reset();
  for (const std::bitset<7> days : parsed_items(table, "days", parse_weekdays))
    window.weekdays |= days;
  return window;
}

std::vector<int> read_holidays(const TomlTable& table) {
  std::vector<int> dates = parsed_items(table, "holidays", parse_holiday);
  std::ranges::sort(dates);
  return dates;
}

}  // namespace joulepod
