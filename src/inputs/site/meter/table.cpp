// From a table to channels. Meters stand side by side in columns, or in rows under a column that
// names them.

#include <algorithm>
#include <map>
#include <set>

#include "base/core/limits.hpp"
#include "base/core/statistics.hpp"
#include "base/core/text.hpp"
#include "inputs/site/meter/channel.hpp"
#include "inputs/site/meter/names.hpp"

namespace joulepod {
namespace {

/// The rows of one meter, in order of time.
struct MeterRows {
  ChannelName label;
  std::vector<std::size_t> rows;
};

std::size_t count_distinct(Times times) {
  std::erase(times, std::nullopt);
  if (!std::ranges::is_sorted(times)) std::ranges::sort(times);
  return std::unique(times.begin(), times.end()) - times.begin();
}

std::string_view first_filled_cell(const Table& table, std::size_t column) {
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (!is_missing(table.cell(row, column))) return table.cell(row, column);
  }
  return {};
}

/// One broken cell must not hide a column, or another would be taken in its place.
bool holds_numbers(const Table& table, std::size_t column) {
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string_view cell = table.cell(row, column);
    if (!cell.empty() && !is_letter(cell[0]) && !contains(cell, ":") &&
        std::ranges::any_of(cell, is_digit))
      return true;
  }
  return false;
}

/// Of "94.2 kW".
std::optional<MeterUnit> unit_of_cell(std::string_view cell) {
  const auto value = split_unit(cell);
  return value && !value->unit.empty() ? meter_unit_in(value->unit) : std::nullopt;
}

/// Grafana gives each cell the prefix that suits it: "950 W", "1.2 kW". Empty for other columns.
std::optional<Numbers> numbers_with_own_units(const Table& table, std::size_t column,
                                              MeterUnit wanted) {
  Numbers values(table.rows());
  std::map<std::string_view, std::optional<MeterUnit>> known;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (is_missing(table.cell(row, column))) continue;
    const auto value = split_unit(table.cell(row, column));
    if (!value || value->unit.empty() || !is_letter(value->unit[0])) return std::nullopt;
    const auto [entry, is_new] = known.try_emplace(value->unit);
    if (is_new) entry->second = meter_unit_in(value->unit);
    if (!entry->second || entry->second->is_power != wanted.is_power) return std::nullopt;
    values[row] = value->number * entry->second->size / wanted.size;
  }
  return values;
}

/// Words that loggers write in place of a value.
bool is_no_reading(std::string_view cell) {
  if (!cell.empty() && is_digit(cell[0])) return false;
  return is_missing(cell) || has_any_word(cell, {"error", "err", "offline", "timeout", "bad",
                                                 "missing", "unavailable", "undefined", "no"});
}

class MeterTableReader {
 public:
  MeterTableReader(const Table& table, const MeterOptions& options, Warnings& warnings)
      : table_(table), options_(options), warnings_(warnings) {}

  Result<std::vector<MeterChannel>> read() {
    TRY(read_clock());
    TRY(classify_columns());
    std::vector<MeterRows> meters = TRY(group_rows());
    std::vector<std::string> names = table_.header();
    std::vector<ChannelName> labels;
    for (const MeterRows& meter : meters) {
      if (meters.size() > 1) names.push_back(meter.label.name);
      labels.push_back(meter.label);
    }
    TRY(located(table_.where_header(), check_columns_exist(options_.columns, names)));
    const std::vector<std::size_t> columns = TRY(choose(values_, "columns"));
    std::vector<std::size_t> groups{0};
    if (meters.size() > 1) groups = TRY(choose(labels, "meters"));

    std::vector<MeterChannel> channels;
    for (const std::size_t value : columns) {
      const Numbers numbers = TRY(numbers_of(value));
      for (const std::size_t group : groups) {
        channels.push_back(TRY(channel_of(values_[value], meters[group], numbers)));
        if (groups.size() > 1) {
          const std::string column = columns.size() > 1 ? " " + values_[value].name : "";
          channels.back().name = meters[group].label.name + column;
        }
      }
    }
    return channels;
  }

 private:
  Result<void> read_clock() {
    times_ = TRY(read_times_as_written(table_, options_.time, warnings_));
    const TimeColumns columns = TimeColumns::find(table_).value();
    std::vector<Instant> known;
    for (const auto& time : times_) {
      if (time) known.push_back(*time);
    }
    step_ = usual_step(std::move(known));
    read_ends(columns);
    stamp_ = options_.stamp ? *options_.stamp : written_stamp(columns);
    if (stamp_ == MeterStamp::end) TRY(settle_ends_across_daylight_saving());
    return {};
  }

  MeterStamp written_stamp(const TimeColumns& columns) {
    if (columns.are_interval_ends()) return MeterStamp::end;
    const auto names_start = [](const std::string& heading) {
      return has_any_word(heading, {"start", "starting", "begin", "beginning", "from", "von"});
    };
    if (!ends_.empty() || std::ranges::any_of(table_.header(), names_start))
      return MeterStamp::start;
    stamp_is_assumed_ = true;
    // Whole days that run from 00:15 to midnight are stamped at their intervals' ends.
    const auto clock_of = [&](std::size_t row) {
      const Timestamp stamp = columns.stamp(row).value_or(Timestamp{});
      const Instant reading = stamp.day_first.value_or(stamp.month_first.value_or(Instant{}));
      return reading - floor_to(reading, units::day);
    };
    const std::size_t last = table_.rows() - 1;
    const bool newest_first = times_.front() > times_.back();
    const bool ends = clock_of(newest_first ? last : 0) == step_ &&
                      clock_of(newest_first ? 0 : last) == Duration{};
    return ends ? MeterStamp::end : MeterStamp::start;
  }

  /// Many utilities write an interval's end on the clock of its start, so that spring has a 02:00
  /// and autumn two. Others write what the clocks show. The right reading loses no row.
  Result<void> settle_ends_across_daylight_saving() {
    const std::size_t distinct = count_distinct(times_);
    if (distinct == times_.size() || step_ > units::h) return {};
    Warnings own;
    Times starts = TRY(read_times_as_written(table_, options_.time, own, step_));
    if (count_distinct(starts) <= distinct) return {};
    for (auto& time : starts) {
      if (time) time = *time + step_;
    }
    times_ = std::move(starts);
    warnings_.resize(earlier_warnings_);
    warnings_.insert(warnings_.end(), own.begin(), own.end());
    return {};
  }

  /// From a second column of times, which gives a bill's months their lengths.
  void read_ends(const TimeColumns& columns) {
    for (std::size_t column = 0; column < table_.header().size(); ++column) {
      const std::string& heading = table_.header()[column];
      if (!has_any_word(heading, {"end", "to", "until", "bis"}) ||
          !time_in(table_.cell(0, column), heading) || columns.are_interval_ends())
        continue;
      Warnings repeated;
      const TimeHints hints{columns.zone() ? columns.zone() : options_.time.zone,
                            options_.time.order};
      auto ends = read_times_as_written(table_.only_column(column), hints, repeated);
      if (!ends) continue;
      ends_ = *std::move(ends);
      close_inclusive_ends();
      return;
    }
  }

  /// An interval may be written as ending at 00:14, at 00:14:59 or on 31 January.
  void close_inclusive_ends() {
    std::set<Instant> starts;
    for (const auto& time : times_) {
      if (time) starts.insert(*time);
    }
    std::vector<double> slack;
    for (const auto& end : ends_) {
      const auto next = end ? starts.lower_bound(*end) : starts.end();
      if (next != starts.end()) slack.push_back((*next - *end) / units::s);
    }
    const Duration usual = slack.empty() ? Duration{} : quantile(slack, 0.5) * units::s;
    if (usual != units::s && usual != units::min && usual != units::day) return;
    for (auto& end : ends_) {
      if (end) end = *end + usual;
    }
  }

  Result<void> classify_columns() {
    const bool times_repeat = 2 * table_.rows() >= 3 * count_distinct(times_);
    std::vector<std::size_t> texts;
    for (std::size_t column = 0; column < table_.header().size(); ++column) {
      const std::string& heading = table_.header()[column];
      if (names_cost_or_carbon(heading)) continue;
      auto unit = meter_unit_in(heading);
      if (!unit) unit = unit_of_cell(first_filled_cell(table_, column));
      if (!unit && is_time_column(table_, column)) continue;
      const bool names_meter = has_any_word(
          heading, {"id", "pdu", "meter", "device", "name", "channel", "circuit", "rack", "outlet",
                    "phase", "host", "instance", "sensor", "metric", "node"});
      const bool numeric = holds_numbers(table_, column);
      const bool is_identifier = names_meter && times_repeat && !unit && !meter_kind_in(heading) &&
                                 !has_any_word(heading, {"power", "energy", "value"});
      if (!numeric && has_any_word(heading, {"unit", "units", "uom", "einheit"})) {
        unit_column_ = column;
      } else if (is_identifier) {
        label_columns_.push_back(column);
      } else if (numeric || (unit && !first_filled_cell(table_, column).empty())) {
        value_columns_.push_back(column);
        values_.push_back({heading, unit});
      } else if (unit) {
        warnings_.push_back(fmt::format("{}: {} is blank in every row, and is left out",
                                        table_.where_header(), quote(heading)));
      } else if (times_repeat) {
        texts.push_back(column);
      }
    }
    if (label_columns_.empty()) label_columns_ = texts;
    if (unit_column_) label_columns_.push_back(*unit_column_);
    std::erase_if(label_columns_, [&](std::size_t column) { return is_constant(column); });
    return check_values_exist();
  }

  Result<void> check_values_exist() {
    if (values_.empty()) {
      return bad_input("{}: no column holds a meter's values; head one like \"power (kW)\"",
                       table_.where_header());
    }
    const auto is_clock = [](const ChannelName& each) {
      return contains(each.name, ":") && to_timestamp("2000-01-01 " + each.name);
    };
    if (std::ranges::count_if(values_, is_clock) > 1) {
      return bad_input("{}: the times of day run across the columns; export a row for each time",
                       table_.where_header());
    }
    // Beside a column of units, an account's number is not what they are the unit of.
    const auto is_value = [](const ChannelName& each) {
      return meter_kind_in(each.name) || has_any_word(each.name, {"value", "quantity", "wert"});
    };
    for (ChannelName& each : values_) {
      if (unit_column_ && !each.unit && is_value(each))
        each.unit = meter_unit_in(first_filled_cell(table_, *unit_column_));
    }
    return {};
  }

  [[nodiscard]] bool is_constant(std::size_t column) const {
    const std::string_view first = first_filled_cell(table_, column);
    for (std::size_t row = 0; row < table_.rows(); ++row) {
      const std::string_view cell = table_.cell(row, column);
      if (cell != first && !cell.empty()) return false;
    }
    return true;
  }

  [[nodiscard]] Result<std::vector<MeterRows>> group_rows() const {
    std::vector<MeterRows> meters;
    std::map<std::string, std::size_t> index_of;
    for (std::size_t row = 0; row < table_.rows(); ++row) {
      if (!times_[row]) continue;
      std::string label;
      for (const std::size_t column : label_columns_) {
        const std::string_view cell = table_.cell(row, column);
        if (!label.empty()) label += ' ';
        label += column == unit_column_ ? fold(cell) : std::string(cell);
      }
      const auto [entry, is_new] = index_of.try_emplace(label, meters.size());
      if (is_new && meters.size() == limits::table_columns) {
        return bad_input("{}: more than the limit of {} meters; export their sum",
                         table_.where(row), limits::table_columns);
      }
      if (is_new) meters.push_back({{label, unit_of_label(label, row)}});
      meters[entry->second].rows.push_back(row);
    }
    if (meters.empty()) return bad_input("{}: no row has a time that exists", table_.file());
    const auto time_of = [&](std::size_t row) { return *times_[row]; };
    for (MeterRows& meter : meters) {
      if (!std::ranges::is_sorted(meter.rows, {}, time_of))
        std::ranges::stable_sort(meter.rows, {}, time_of);
    }
    return meters;
  }

  [[nodiscard]] std::optional<MeterUnit> unit_of_label(std::string_view label,
                                                       std::size_t row) const {
    if (unit_column_) return meter_unit_in(table_.cell(row, *unit_column_));
    // "rack J" is a name, and "power_kw" a quantity.
    const bool is_quantity = has_any_word(label, {"power", "energy"});
    return is_quantity ? meter_unit_in(label) : std::nullopt;
  }

  Result<std::vector<std::size_t>> choose(std::span<const ChannelName> names,
                                          std::string_view what) {
    Warnings own;
    auto chosen = located(table_.where_header(), choose_channels(names, options_, what, own));
    for (const std::string& note : own) warnings_.push_back(table_.where_header() + ": " + note);
    return chosen;
  }

  [[nodiscard]] Result<Numbers> numbers_of(std::size_t value) const {
    const std::size_t column = value_columns_[value];
    if (const auto& unit = values_[value].unit) {
      if (auto numbers = numbers_with_own_units(table_, column, *unit)) return *std::move(numbers);
    }
    return table_.numbers(column, is_no_reading);
  }

  Result<MeterChannel> channel_of(ChannelName value, const MeterRows& meter,
                                  const Numbers& numbers) {
    if (meter.label.unit && (unit_column_ || !value.unit)) value.unit = meter.label.unit;
    const MeterUnit unit =
        TRY(settle_meter_unit(value, options_, warnings_, table_.where_header()));
    MeterChannel channel{.name = value.name,
                         .place = table_.where_header(),
                         .unit = unit,
                         .named_kind = meter_kind_in(value.name + " " + meter.label.name),
                         .stamp = stamp_,
                         .stamp_is_assumed = stamp_is_assumed_};
    if (!channel.named_kind && !stamp_is_assumed_) channel.named_kind = MeterKind::interval_energy;
    channel.samples.reserve(meter.rows.size());
    std::size_t previous = 0;
    for (const std::size_t row : meter.rows) {
      const MeterSample sample{*times_[row], numbers[row].value_or(NAN),
                               ends_.empty() ? std::nullopt : ends_[row]};
      if (channel.samples.empty() || channel.samples.back().time != sample.time) {
        channel.samples.push_back(sample);
      } else if (std::isnan(channel.samples.back().value)) {
        channel.samples.back() = sample;
      } else if (numbers[row] && sample.value != channel.samples.back().value) {
        return bad_input(
            "{}: {} has another value at {}; add --timezone if the times are local and repeat when "
            "daylight saving ends, or name each row's meter in a column \"meter\"",
            table_.where(row), format_rfc3339(sample.time), table_.where(previous));
      }
      previous = row;
    }
    return channel;
  }

  const Table& table_;
  const MeterOptions& options_;
  Warnings& warnings_;
  std::size_t earlier_warnings_ = warnings_.size();
  Times times_;
  /// Empty unless the table has a column of them.
  Times ends_;
  Duration step_;
  MeterStamp stamp_ = MeterStamp::start;
  bool stamp_is_assumed_ = false;
  std::vector<ChannelName> values_;
  std::vector<std::size_t> value_columns_;
  std::vector<std::size_t> label_columns_;
  std::optional<std::size_t> unit_column_;
};

}  // namespace

Result<std::vector<MeterChannel>> channels_of_table(const TextFile& file,
                                                    const MeterOptions& options,
                                                    Warnings& warnings) {
  Table table = TRY(Table::parse(file));
  TRY(use_timed_header(table, warnings));
  return MeterTableReader(table, options, warnings).read();
}

}  // namespace joulepod
