#include "base/formats/time_columns.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/core/text.hpp"
#include "base/formats/values.hpp"

namespace joulepod {
namespace {

std::optional<double> plain_number(std::string_view cell) {
  return to_number(replace_all(cell, ",", "."));
}

bool has_word(std::string_view heading, std::initializer_list<std::string_view> wanted) {
  const std::vector<std::string> words = heading_words(heading);
  return std::ranges::find_first_of(words, wanted) != words.end();
}

bool names_end(std::string_view heading) {
  return fold(heading) == "to" || has_word(heading, {"end", "ending", "endtime", "enddate"});
}

/// A spreadsheet's count of days. With under five decimals it is too coarse for seconds.
Duration from_days(double days, std::string_view cell) {
  const std::size_t mark = std::min(cell.find_first_of(".,"), cell.size());
  const Duration step = cell.size() - mark > 5 ? units::s : units::min;
  return std::round(days * units::day / step) * step;
}

/// Unix time in seconds down to nanoseconds, or a spreadsheet's days since 1899-12-30.
std::optional<Timestamp> from_count(std::string_view cell) {
  const double number = plain_number(cell).value_or(0);
  // A spreadsheet saves a long number as 1.67357E+09, which has lost the minutes.
  if (cell.size() < 13 && cell.find_first_of("eE") != std::string_view::npos) return std::nullopt;
  for (const double per_second : {1.0, 1e3, 1e6, 1e9}) {
    if (number >= 3e8 * per_second && number < 7e9 * per_second) {
      const Instant time{std::round(number / per_second) * units::s};
      return Timestamp{time, time, Duration{}};
    }
  }
  if (number < 29221 || number >= 109575) return std::nullopt;  // 1980 to 2199
  const Instant reading{from_days(number - 25569, cell)};
  return Timestamp{reading, reading};
}

/// Of a span such as "13.01.2023 00:00 - 13.01.2023 01:00", the start.
std::optional<Timestamp> count_or_date(std::string_view cell) {
  if (const auto counted = from_count(cell)) return counted;
  return to_timestamp(cell.substr(0, cell.find(" - ", cell.find(':'))));
}

std::optional<Timestamp> clock_in(std::string_view cell) {
  return to_timestamp(fmt::format("1970-01-01 {}", cell.substr(0, cell.find(" - "))));
}

bool is_clock_column(const Table& table, std::size_t column) {
  const std::string_view cell = table.cell(0, column);
  if (contains(cell, ":")) return clock_in(cell).has_value();
  const std::vector<std::string> words = heading_words(table.header()[column]);
  return !words.empty() && words.size() <= 3 && (words[0] == "hour" || words[0] == "time") &&
         !has_word(table.header()[column], {"zone", "offset", "step", "peak"}) &&
         plain_number(cell).value_or(1e9) <= 2400;
}

/// Ignored in a heading: people write "PST" over a whole year of local times, daylight saving
/// included, and "West" is more often a region than Western European Summer Time.
constexpr std::array<std::string_view, 7> loose_zone_names{"west", "pst", "pdt", "bst",
                                                           "edt",  "cdt", "mdt"};

std::optional<TimeZone> zone_in(std::string_view heading) {
  constexpr std::size_t longest_heading = 200;
  const std::string plain =
      replace_all(replace_all(lower(heading.substr(0, longest_heading)), "[", "("), "]", ")");
  std::string text = replace_all(plain, "cet/cest", "cet");
  text = replace_all(replace_all(text, " +", "+"), " -", "-");
  for (const char mark : {'(', ')', ';', ','}) std::ranges::replace(text, mark, ' ');
  for (std::string_view word : split(text, ' ')) {
    // The database is loaded only for what may be a zone: "(Japan)", "Asia/Tokyo", "JST".
    const bool named = contains(plain, fmt::format("({})", word)) || contains(word, "/") ||
                       (word.size() <= 4 && word.ends_with('t'));
    if (!named) word.remove_prefix(std::min({word.find("utc"), word.find("gmt"), word.size()}));
    if (word.empty() || std::ranges::count(loose_zone_names, word) > 0) continue;
    if (const auto zone = TimeZone::parse(word)) return *zone;
  }
  return has_word(heading, {"utc", "gmt"}) ? std::optional(TimeZone()) : std::nullopt;
}

/// Of several columns of times, the one that ranks highest gives the start of each row's interval.
auto rank_of(const Table& table, std::size_t column, const Timestamp& first) {
  const std::string& heading = table.header()[column];
  const bool of_publishing = has_word(
      heading, {"created", "updated", "generated", "issued", "published", "publish", "retrieved"});
  const bool varies = table.cell(0, column) != table.cell(table.rows() - 1, column);
  return std::tuple(!of_publishing, !names_end(heading), names_time(heading), varies,
                    first.offset || contains(fold(heading), "utc"));
}

}  // namespace

bool names_time(std::string_view heading) {
  const std::string name = fold(heading);
  for (const std::string_view part : {"time", "date", "datum", "zeit", "epoch", "start"}) {
    if (contains(name, part)) return true;
  }
  return name.starts_with("from") || name == "ts" || name == "utc";
}

std::optional<Timestamp> time_in(std::string_view cell, std::string_view heading) {
  return plain_number(cell) && !names_time(heading) ? std::nullopt : count_or_date(cell);
}

bool is_time_column(const Table& table, std::size_t column) {
  return time_in(table.cell(0, column), table.header()[column]) || is_clock_column(table, column);
}

template <class Holds>
bool TimeColumns::in_every_row(const Holds& holds) const {
  std::size_t row = 0;
  while (row < table_->rows() && holds(row)) ++row;
  return row == table_->rows();
}

std::optional<TimeColumns> TimeColumns::find(const Table& table) {
  std::optional<std::size_t> best;
  decltype(rank_of(table, 0, {})) best_rank;
  for (std::size_t column = 0; column < table.header().size(); ++column) {
    const auto first = time_in(table.cell(0, column), table.header()[column]);
    if (!first || (best && rank_of(table, column, *first) <= best_rank)) continue;
    best = column;
    best_rank = rank_of(table, column, *first);
  }
  if (!best) return std::nullopt;
  return TimeColumns(table, *best);
}

TimeColumns::TimeColumns(const Table& table, std::size_t date) : table_(&table), date_(date) {
  dates_are_digits_ = in_every_row([&](std::size_t row) {
    return table.cell(row, date).size() == 10 && to_timestamp(table.cell(row, date));
  });
  const bool dates_alone = in_every_row([&](std::size_t row) {
    const Timestamp written = stamp(row).value_or(Timestamp{});
    const Instant reading = written.day_first.value_or(written.month_first.value_or(Instant{}));
    return reading == floor_to(reading, units::day);
  });
  for (std::size_t column = 0; dates_alone && !clock_ && column < table.header().size(); ++column) {
    if (column == date || !is_clock_column(table, column)) continue;
    clock_ = column;
    clock_is_share_of_day_ = in_every_row(
        [&](std::size_t row) { return plain_number(table.cell(row, column)).value_or(1) < 1; });
  }
}

std::optional<Timestamp> TimeColumns::time_of_day(std::size_t row) const {
  const std::string_view cell = table_->cell(row, clock_.value_or(date_));
  if (!clock_is_share_of_day_) return clock_in(cell.ends_with(".0") ? split(cell, '.')[0] : cell);
  return Timestamp{Instant{from_days(plain_number(cell).value_or(0), cell)}};
}

std::optional<Timestamp> TimeColumns::stamp(std::size_t row) const {
  const std::string_view cell = table_->cell(row, date_);
  std::optional<Timestamp> whole = dates_are_digits_ ? to_timestamp(cell) : count_or_date(cell);
  if (!whole || !clock_) return whole;
  const auto clock = time_of_day(row);
  if (!clock || !clock->day_first) return std::nullopt;
  const Duration since_midnight = clock->day_first->since_epoch;
  if (whole->day_first) whole->day_first = *whole->day_first + since_midnight;
  if (whole->month_first) whole->month_first = *whole->month_first + since_midnight;
  if (clock->offset) whole->offset = clock->offset;
  return whole;
}

std::string TimeColumns::text(std::size_t row) const {
  if (!clock_) return std::string(table_->cell(row, date_));
  return fmt::format("{} {}", table_->cell(row, date_), table_->cell(row, *clock_));
}

std::optional<TimeZone> TimeColumns::zone() const {
  const auto named = zone_in(table_->header()[date_]);
  return named || !clock_ ? named : zone_in(table_->header()[*clock_]);
}

bool TimeColumns::are_interval_ends() const {
  const std::string& heading = table_->header()[clock_.value_or(date_)];
  if (names_end(heading)) return true;
  if (has_word(heading, {"start", "starting", "beginning", "from"})) return false;
  const auto never_shows = [&](Duration clock) {
    return in_every_row([&](std::size_t row) {
      return time_of_day(row).value_or(Timestamp{}).day_first != Instant{clock};
    });
  };
  return clock_ && never_shows({}) && !never_shows(units::day);
}

}  // namespace joulepod
