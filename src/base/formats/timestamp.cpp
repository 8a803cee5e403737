// A time is a date, a clock and a zone. Each is read by date::from_stream over a list of formats.

#include "base/formats/timestamp.hpp"

#include <date/date.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <istream>
#include <unordered_map>

#include "base/core/limits.hpp"
#include "base/core/named.hpp"
#include "base/core/text.hpp"
#include "base/formats/time_zone.hpp"
#include "base/formats/values.hpp"

namespace joulepod {
namespace {

constexpr std::size_t longest_timestamp = 96;

struct DateFormat {
  /// A space matches any number of spaces, or none; %n matches one.
  const char* format;
  /// The month may come before the day. Only day-first countries write dates with dots.
  bool either_order = false;
  /// The year has two digits, so it may be the day.
  bool short_year = false;
};

constexpr auto date_formats = std::to_array<DateFormat>({
    {"%Y-%m-%d"},
    {"%Y/%m/%d"},
    {"%Y. %m. %d"},
    {"%Y%n%m%n%d"},
    {"%Y\u5e74%m\u6708%d\u65e5"},
    {"%Y-%b-%d"},
    {"%Y %b %d"},
    {"%d. %m. %Y"},
    {"%d. %m. %y"},
    {.format = "%d/%m/%Y", .either_order = true},
    {.format = "%d-%m-%Y", .either_order = true},
    {.format = "%d%n%m%n%Y", .either_order = true},
    {.format = "%d/%m/%y", .either_order = true, .short_year = true},
    {.format = "%d-%m-%y", .either_order = true, .short_year = true},
    {"%d %b %Y"},
    {"%d %b, %Y"},
    {"%d. %b %Y"},
    {"%d-%b-%Y"},
    {"%d/%b/%Y"},
    {"%b %d, %Y"},
    {"%b %d, %y"},
    {"%b. %d, %Y"},
    {"%b %d%n%Y"},
    {"%b-%d-%Y"},
    {.format = "%d %b %y", .short_year = true},
    {.format = "%d-%b-%y", .short_year = true},
    {.format = "%d/%b/%y", .short_year = true},
});

struct ClockFormat {
  const char* format;
  /// With an hour of two digits. 2.30 is half past two, but 2.5 is no time.
  std::size_t least_size;
};

constexpr auto clock_formats = std::to_array<ClockFormat>({
    {"%H:%M:%S", 6},
    {"%H:%M", 4},
    {"%H.%M.%S", 8},
    {"%H.%M", 5},
    {"%Hh%M", 5},
    {"%H%M%S", 6},
    {"%H%M", 4},
    {"%H", 2},
});

/// Hours east of UTC. CST and IST are left out, as each names several zones.
constexpr std::array<Named<int>, 21> zone_abbreviations{
    {{"z", 0},    {"utc", 0},  {"gmt", 0},  {"wet", 0},  {"west", 1}, {"bst", 1},   {"cet", 1},
     {"cest", 2}, {"eet", 2},  {"eest", 3}, {"jst", 9},  {"kst", 9},  {"aest", 10}, {"aedt", 11},
     {"edt", -4}, {"est", -5}, {"cdt", -5}, {"mdt", -6}, {"mst", -7}, {"pdt", -7},  {"pst", -8}}};

struct FormatMatch {
  date::fields<std::chrono::seconds> fields;
  std::chrono::minutes offset{};
  /// How much of the text the format took.
  std::size_t size = 0;
};

/// One stream over any text, since making a stream takes longer than parsing a date.
class FormatMatcher : std::streambuf {
 public:
  std::optional<FormatMatch> match(std::string_view text, const char* format) {
    text_ = text;
    setg(text_.data(), text_.data(), text_.data() + text_.size());
    stream_.clear();
    FormatMatch found;
    date::from_stream(stream_, format, found.fields, static_cast<std::string*>(nullptr),
                      &found.offset);
    if (stream_.fail()) return std::nullopt;
    found.size = gptr() - eback();
    return found;
  }

 private:
  std::string text_;
  std::istream stream_{this};
};

std::optional<FormatMatch> match_format(std::string_view text, const char* format) {
  thread_local FormatMatcher matcher;
  return matcher.match(text, format);
}

/// `Parse(text)`, worked out once for each text. Streams are slow, and a file of a million rows has
/// few different dates, clocks and zones.
template <auto Parse>
auto remembered(std::string_view text) {
  constexpr std::size_t most_remembered = 100'000;
  thread_local std::unordered_map<std::string, decltype(Parse(text))> results;
  if (results.size() == most_remembered) results.clear();
  const auto [entry, is_new] = results.try_emplace(std::string(text));
  if (is_new) entry->second = Parse(text);
  return entry->second;
}

std::size_t leading_digits(std::string_view text) {
  return std::ranges::find_if_not(text, is_digit) - text.begin();
}

/// Removes `prefix` if the text starts with it.
bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

void skip_any_of(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

/// A date's midnight under each order of day and month, and how much text it takes.
struct WrittenDate {
  Timestamp midnight;
  std::size_t size = 0;
};

std::optional<WrittenDate> match_date(std::string_view text, const DateFormat& format) {
  const auto found = match_format(text, format.format);
  if (!found || leading_digits(text.substr(found->size)) > 0) return std::nullopt;
  // %y also takes one digit, as of the version 1.2.3.
  if (!is_digit(text[found->size - 2]) && std::string_view(format.format).ends_with('y'))
    return std::nullopt;
  const date::year_month_day written = found->fields.ymd;
  CivilTime civil{.year = static_cast<int>(written.year()),
                  .month = static_cast<int>(static_cast<unsigned>(written.month())),
                  .day = static_cast<int>(static_cast<unsigned>(written.day()))};
  if (civil.year < limits::first_year || civil.year > limits::last_year) return std::nullopt;
  Timestamp midnight{.day_first = from_civil(civil), .short_year = format.short_year};
  if (format.either_order) std::swap(civil.month, civil.day);
  midnight.month_first = from_civil(civil);
  if (!midnight.day_first && !midnight.month_first) return std::nullopt;
  return WrittenDate{midnight, found->size};
}

std::optional<WrittenDate> find_date(std::string_view text) {
  if (leading_digits(text) >= 8) return match_date(text.substr(0, 8), {"%Y%m%d"});
  for (const DateFormat& format : date_formats) {
    if (auto found = match_date(text, format)) return found;
  }
  return std::nullopt;
}

std::optional<Timestamp> take_date(std::string_view& text) {
  if (!text.empty() && is_letter(text.front())) {
    if (const auto weekday = match_format(text, "%a")) text.remove_prefix(weekday->size);
    skip_any_of(text, ", ");
  }
  const auto is_of_date = [](char c) { return is_digit(c) || c == '-' || c == '/' || c == '.'; };
  const std::string_view in_numbers(text.begin(), std::ranges::find_if_not(text, is_of_date));
  std::optional<WrittenDate> found = remembered<find_date>(in_numbers);
  if (!found) found = find_date(text);
  if (!found) return std::nullopt;
  text.remove_prefix(found->size);
  return found->midnight;
}

/// The whole of `clock`, as seconds since midnight.
std::optional<int> match_clock(std::string_view clock) {
  // date::from_stream computes with an unset variable where the seconds are missing.
  const auto are_marks = [](char one, char next) { return !is_digit(one) && !is_digit(next); };
  if (clock.empty() || !is_digit(clock.back()) ||
      std::ranges::adjacent_find(clock, are_marks) != clock.end())
    return std::nullopt;
  for (const auto& [format, least_size] : clock_formats) {
    const auto found = clock.size() >= least_size ? match_format(clock, format) : std::nullopt;
    if (!found || found->size != clock.size()) continue;
    const auto& time = found->fields.tod;
    if (time.minutes().count() > 59 || time.seconds().count() > 60) return std::nullopt;
    return static_cast<int>(time.to_duration().count());
  }
  return std::nullopt;
}

/// The time since midnight, in milliseconds.
std::optional<int> take_clock(std::string_view& text) {
  constexpr int hour = 3600;
  const auto is_of_clock = [](char c) { return is_digit(c) || c == ':' || c == '.' || c == 'h'; };
  // A clock is at most as long as 02:30:00, or 023000 with no marks. A fraction may follow.
  const std::size_t digits = leading_digits(text);
  const std::size_t longest = digits > 2 ? digits : digits + 6;
  const std::string_view front = text.substr(0, longest);
  std::string clock(front.begin(), std::ranges::find_if_not(front, is_of_clock));
  text.remove_prefix(clock.size());
  if (digits % 2 == 1) clock.insert(0, "0");
  std::optional<int> seconds = remembered<match_clock>(clock);
  if (!seconds) return std::nullopt;

  int milliseconds = 0;
  if (clock.size() >= 6 && (take_prefix(text, ".") || take_prefix(text, ","))) {
    const std::string_view fraction = text.substr(0, leading_digits(text));
    for (std::size_t place = 0; place < 3; ++place)
      milliseconds = 10 * milliseconds + (place < fraction.size() ? fraction[place] - '0' : 0);
    text.remove_prefix(fraction.size());
  }
  skip_any_of(text, " ");
  take_prefix(text, "uhr");
  const bool afternoon = take_prefix(text, "pm") || take_prefix(text, "p.m.");
  if (afternoon || take_prefix(text, "am") || take_prefix(text, "a.m.")) {
    if (*seconds >= 13 * hour) return std::nullopt;
    seconds = *seconds % (12 * hour) + (afternoon ? 12 * hour : 0);
  }
  if (*seconds > 24 * hour) return std::nullopt;
  return *seconds * 1000 + milliseconds;
}

/// For what follows an offset's sign. date::from_stream computes with an unset variable where a
/// digit is missing.
bool has_whole_offset(std::string_view text) {
  const std::size_t digits = leading_digits(text);
  if (digits == 0 || digits == 3) return false;
  return !text.substr(digits).starts_with(':') || leading_digits(text.substr(digits + 1)) >= 2;
}

/// The whole of "z", "cest", "+02:00", "utc+2" or "+0200 (cest)", as the offset east of UTC.
std::optional<Duration> match_zone(std::string_view text) {
  std::optional<Duration> offset;
  for (const auto& [name, hours] : zone_abbreviations) {
    if (!offset && take_prefix(text, name)) offset = hours * units::h;
  }
  if (text.starts_with('+') || text.starts_with('-')) {
    if (!has_whole_offset(text.substr(1))) return std::nullopt;
    const bool has_no_colon = leading_digits(text.substr(1)) > 2;
    const auto found = match_format(text, has_no_colon ? "%z" : "%Ez");
    if (!found || std::chrono::abs(found->offset) >= std::chrono::hours(15)) return std::nullopt;
    offset = static_cast<double>(found->offset.count()) * units::min;
    text.remove_prefix(found->size);
    take_prefix(text, " utc");
  }
  // After the offset, Java names the zone in brackets and JavaScript in parentheses.
  skip_any_of(text, " ");
  const bool is_name = (text.starts_with('[') && text.ends_with(']')) ||
                       (text.starts_with('(') && text.ends_with(')'));
  return text.empty() || is_name ? offset : std::nullopt;
}

/// In lower case, with plain spaces and no "th" after the day, and with the year before the clock.
std::string regular_spelling(std::string_view text) {
  std::string plain = lower(trim(text));
  // A spreadsheet's user keeps a date as text with an apostrophe.
  if (plain.starts_with('\'')) plain.erase(0, 1);
  const auto is_usual = [](char c) { return (c >= ' ' && c <= ':') || c == 't' || c == 'z'; };
  if (std::ranges::all_of(plain, is_usual)) return plain;

  // Recent locales put a narrow no-break space before AM and PM.
  plain = replace_all(replace_all(plain, "\u202f", " "), "\u00a0", " ");
  if (!contains(plain, "september")) plain = replace_all(plain, "sept", "sep");
  for (std::size_t at = 1; at < plain.size(); ++at) {
    const std::string ending = is_digit(plain[at - 1]) ? plain.substr(at, 2) : "";
    if (ending == "st" || ending == "nd" || ending == "rd" || ending == "th") plain.erase(at, 2);
  }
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
  if (text.size() > longest_timestamp) return std::nullopt;
  const std::string plain = regular_spelling(text);
  std::string_view rest = plain;
  std::optional<Timestamp> stamp = take_date(rest);
  if (!stamp) return std::nullopt;
  skip_any_of(rest, "t_,: ");
  if (!take_prefix(rest, "at ")) take_prefix(rest, "- ");
  // With no clock before it, "-02:00" may be the clock as well as an offset.
  if (rest.starts_with('-')) return std::nullopt;
  if (leading_digits(rest) > 0) {
    const std::optional<int> milliseconds = take_clock(rest);
    if (!milliseconds) return std::nullopt;
    const auto at_clock = [&](Instant midnight) {
      return Instant{(midnight.since_epoch * 1000 + *milliseconds * units::s) / 1000};
    };
    if (stamp->day_first) stamp->day_first = at_clock(*stamp->day_first);
    if (stamp->month_first) stamp->month_first = at_clock(*stamp->month_first);
  }
  skip_any_of(rest, " ");
  if (rest.empty()) return stamp;
  stamp->offset = remembered<match_zone>(rest);
  return stamp->offset ? stamp : std::nullopt;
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
  const auto span = parse_duration_or_zero(text);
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

Result<void> check_zone_is_clear(std::string_view text) {
  const std::optional<Timestamp> stamp = to_timestamp(text);
  if (!stamp || stamp->offset) return {};
  const Instant as_utc = stamp->day_first ? *stamp->day_first : stamp->month_first.value();
  const std::optional<TimeZone::Instants> as_local = TimeZone::local().when_clocks_show(as_utc);
  if (as_local && as_local->first == as_utc) return {};
  return bad_input(
      "{} names no time zone, and this machine is not on UTC; write {} for UTC{}", quote(text),
      format_rfc3339(as_utc),
      as_local ? fmt::format(", or {} for this machine's time", format_rfc3339(as_local->first))
               : "");
}

}  // namespace joulepod
