#include "base/formats/timestamp.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/core/limits.hpp"
#include "base/core/named.hpp"
#include "base/core/text.hpp"
#include "base/formats/values.hpp"

namespace joulepod {
namespace {

constexpr std::array<std::string_view, 12> months{"january",   "february", "march",    "april",
                                                  "may",       "june",     "july",     "august",
                                                  "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> weekdays{"monday", "tuesday",  "wednesday", "thursday",
                                                   "friday", "saturday", "sunday"};

/// Hours east of UTC. CST and IST are left out, as each names several zones.
constexpr std::array<Named<int>, 21> zone_abbreviations{
    {{"z", 0},    {"utc", 0},  {"gmt", 0},  {"wet", 0},  {"west", 1}, {"bst", 1},   {"cet", 1},
     {"cest", 2}, {"eet", 2},  {"eest", 3}, {"jst", 9},  {"kst", 9},  {"aest", 10}, {"aedt", 11},
     {"edt", -4}, {"est", -5}, {"cdt", -5}, {"mdt", -6}, {"mst", -7}, {"pdt", -7},  {"pst", -8}}};

/// Walks over lower-case text; each `take` moves on only if it matches.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }
  [[nodiscard]] bool at(char c) const { return rest_.starts_with(c); }
  [[nodiscard]] std::size_t digits_ahead() const {
    return std::min(rest_.find_first_not_of("0123456789"), rest_.size());
  }

  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  bool take_any(std::initializer_list<std::string_view> texts) {
    return std::ranges::any_of(texts, [&](std::string_view text) { return take(text); });
  }

  void skip(std::string_view characters) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(characters), rest_.size()));
  }

  std::optional<int> take_number(std::size_t most_digits) {
    const std::size_t count = std::min(digits_ahead(), most_digits);
    if (count == 0) return std::nullopt;
    int number = 0;
    for (const char digit : rest_.substr(0, count)) number = number * 10 + (digit - '0');
    rest_.remove_prefix(count);
    return number;
  }

  /// The place, from 1, of the name that the next word spells out or shortens.
  std::optional<int> take_name(std::span<const std::string_view> names) {
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, is_letter));
    for (std::size_t i = 0; word.size() >= 3 && i < names.size(); ++i) {
      if (names[i].starts_with(word) && take(word)) return static_cast<int>(i) + 1;
    }
    return std::nullopt;
  }

 private:
  std::string_view rest_;
};

struct Date {
  int year = 0;
  int month = 0;
  int day = 0;
  /// The month and the day may be the other way round.
  bool swappable = false;
  bool short_year = false;
};

struct DatePart {
  int number = 0;
  std::size_t digits = 0;  // 0 for a month's name
};

std::optional<Date> take_date(Scanner& in) {
  if (in.take_name(weekdays)) in.skip(", ");
  if (in.digits_ahead() >= 8) {
    return Date{*in.take_number(4), *in.take_number(2), *in.take_number(2)};
  }
  std::array<DatePart, 3> parts;
  bool dotted = false;
  for (DatePart& part : parts) {
    if (&part != parts.data()) {
      dotted = in.at('.');
      in.skip("-/., ");
    }
    part.digits = in.digits_ahead();
    const auto number = part.digits > 0 ? in.take_number(4) : in.take_name(months);
    if (!number || part.digits > 4) return std::nullopt;
    part.number = *number;
    in.take_any({"st", "nd", "rd", "th", "\u5e74", "\u6708", "\u65e5"});
  }
  const auto [first, second, third] = parts;
  if (first.digits == 4) return Date{first.number, second.number, third.number};
  if (third.digits != 2 && third.digits != 4) return std::nullopt;
  const int year = third.number + (third.digits == 4 ? 0 : third.number < 70 ? 2000 : 1900);
  if (first.digits == 0) return Date{year, first.number, second.number};
  // Only day-first countries write dates with dots.
  return Date{year, second.number, first.number, second.digits > 0 && !dotted,
              third.digits == 2 && !dotted};
}

bool take_clock(Scanner& in, CivilTime& civil, int& milliseconds) {
  civil.hour = *in.take_number(in.digits_ahead() == 3 ? 1 : 2);
  for (int* field : {&civil.minute, &civil.second}) {
    const bool colon = in.take(":");
    // 2.30 is half past two, but 2.5 is no time.
    const bool other_mark = !colon && in.take_any({".", "h"});
    if (colon ? in.digits_ahead() == 0 : other_mark && in.digits_ahead() != 2) return false;
    *field = in.take_number(2).value_or(0);
  }
  if (in.take_any({".", ","})) {
    for (const int place : {100, 10, 1}) milliseconds += place * in.take_number(1).value_or(0);
    in.skip("0123456789");
  }
  in.skip(" ");
  in.take("uhr");
  const bool afternoon = in.take_any({"pm", "p.m."});
  if (afternoon || in.take_any({"am", "a.m."})) {
    if (civil.hour > 12) return false;
    civil.hour = civil.hour % 12 + (afternoon ? 12 : 0);
  }
  return true;
}

bool take_offset(Scanner& in, std::optional<Duration>& offset) {
  in.skip(" ");
  for (const auto& [name, hours] : zone_abbreviations) {
    if (!offset && in.take(name)) offset = hours * units::h;
  }
  const bool west = in.take("-");
  if (!west && !in.take("+")) return true;
  const auto hours = in.take_number(2);
  in.take(":");
  const int minutes = in.take_number(2).value_or(0);
  if (!hours || *hours > 14 || minutes > 59) return false;
  offset = (west ? -1 : 1) * (*hours * units::h + minutes * units::min);
  in.take(" utc");
  return true;
}

/// In lower case, with plain spaces, and with the year before the clock.
std::string regular_spelling(std::string_view text) {
  // Recent locales put a narrow no-break space before AM and PM.
  std::string plain = lower(replace_all(replace_all(trim(text), "\u202f", " "), "\u00a0", " "));
  // A spreadsheet's user keeps a date as text with an apostrophe.
  if (plain.starts_with('\'')) plain.erase(0, 1);
  // date(1) writes "Sun Jul 7 02:00:00 UTC 2024".
  const std::size_t clock = plain.rfind(' ', plain.find(':'));
  const std::size_t year = plain.rfind(' ');
  if (clock < year && year + 5 == plain.size() && is_letter(plain[0]) && is_digit(plain[year + 1]))
    std::rotate(&plain[clock], &plain[year], plain.data() + plain.size());
  return plain;
}

}  // namespace

Result<DateOrder> parse_date_order(std::string_view text) {
  constexpr std::array<Named<DateOrder>, 2> names{
      {{"dmy", DateOrder::day_first}, {"mdy", DateOrder::month_first}}};
  return parse_named(names, text, "date order");
}

std::optional<Timestamp> to_timestamp(std::string_view text) {
  if (text.size() > 96) return std::nullopt;
  const std::string plain = regular_spelling(text);
  Scanner in(plain);
  const auto date = take_date(in);
  if (!date || date->year < limits::first_year || date->year > limits::last_year) {
    return std::nullopt;
  }
  CivilTime civil{.year = date->year, .month = date->month, .day = date->day};
  Timestamp stamp{.short_year = date->short_year};
  int milliseconds = 0;
  in.skip("t_,: ");
  in.take_any({"at ", "- "});
  // With no clock before it, "-02:00" may be the clock as well as an offset.
  if (in.digits_ahead() > 0 ? !take_clock(in, civil, milliseconds) : in.at('-'))
    return std::nullopt;
  if (!take_offset(in, stamp.offset)) return std::nullopt;
  // After the offset, Java names the zone in brackets and JavaScript in parentheses.
  in.skip(" ");
  const bool zone_follows =
      stamp.offset && (plain.ends_with(']') ? in.at('[') : plain.ends_with(')') && in.at('('));
  if (!in.done() && !zone_follows) return std::nullopt;
  const auto instant = [&]() -> std::optional<Instant> {
    const auto whole = from_civil(civil);
    if (!whole) return std::nullopt;
    return Instant{(whole->since_epoch * 1000 + milliseconds * units::s) / 1000};
  };
  stamp.day_first = instant();
  if (date->swappable) std::swap(civil.month, civil.day);
  stamp.month_first = instant();
  if (!stamp.day_first && !stamp.month_first) return std::nullopt;
  return stamp;
}

Result<Instant> parse_time(std::string_view text, Instant now, Warnings& warnings) {
  if (lower(trim(text)) == "now") return now;
  if (const auto stamp = to_timestamp(text)) {
    const Duration offset = stamp->offset.value_or(Duration{});
    if (stamp->day_first && stamp->month_first && stamp->day_first != stamp->month_first) {
      return bad_input("{} is ambiguous, as the day or the month may come first; write {} or {}",
                       quote(text), format_rfc3339(*stamp->day_first - offset),
                       format_rfc3339(*stamp->month_first - offset));
    }
    if (!stamp->offset) {
      warnings.push_back(
          fmt::format("{} names no time zone and is read as UTC; add Z or an offset such as -07:00",
                      quote(text)));
    }
    return (stamp->day_first ? *stamp->day_first : *stamp->month_first) - offset;
  }
  if (const auto value = split_unit(text); value && value->number == 0 && value->unit.size() <= 3) {
    return now;
  }
  const auto span = parse_duration(text);
  if (!span) {
    return bad_input(
        "{} is not a time; write a real date such as 2024-07-07T02:00Z, or a span from now such "
        "as 36h",
        quote(text));
  }
  if (*span > limits::planning_window) {
    return bad_input("{} is more than the limit of {} days away", quote(text),
                     limits::planning_window / units::day);
  }
  return now + ceil_to(*span, units::s);
}

}  // namespace joulepod
