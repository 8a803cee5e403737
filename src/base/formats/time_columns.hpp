#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/formats/table.hpp"
#include "base/formats/time_zone.hpp"
#include "base/formats/timestamp.hpp"

// Which of a table's columns hold its times, and what their headings say of them.
namespace joulepod {

bool names_time(std::string_view heading);
/// A bare number counts as a time only under a heading that says so.
std::optional<Timestamp> time_in(std::string_view cell, std::string_view heading);
/// True for a column that holds times, or their end, and so cannot be the values.
bool is_time_column(const Table& table, std::size_t column);

/// Where a row's time stands: in one column, or as a date with the clock in another.
class TimeColumns {
 public:
  /// Empty if no cell of the first row is a time.
  static std::optional<TimeColumns> find(const Table& table);

  [[nodiscard]] std::optional<Timestamp> stamp(std::size_t row) const;
  /// As it is written, for messages.
  [[nodiscard]] std::string text(std::size_t row) const;
  /// The zone that a heading such as "Datetime (UTC)" or "time (Europe/Berlin)" names.
  [[nodiscard]] std::optional<TimeZone> zone() const;
  /// True for "Hour Ending", and for hours that run from 1 to 24.
  [[nodiscard]] bool are_interval_ends() const;

 private:
  TimeColumns(const Table& table, std::size_t date);

  [[nodiscard]] std::optional<Timestamp> time_of_day(std::size_t row) const;
  template <class Holds>
  [[nodiscard]] bool in_every_row(const Holds& holds) const;

  const Table* table_;
  std::size_t date_;
  std::optional<std::size_t> clock_;
  /// 2023011300 is an hour of 2023 if every row reads so, and Unix seconds otherwise.
  bool dates_are_digits_ = false;
  bool clock_is_share_of_day_ = false;
};

}  // namespace joulepod
