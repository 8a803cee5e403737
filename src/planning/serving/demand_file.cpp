#include <algorithm>
#include <cmath>

#include "base/core/limits.hpp"
#include "base/formats/table.hpp"
#include "base/formats/timestamp.hpp"
#include "base/formats/values.hpp"
#include "planning/serving/demand.hpp"

namespace joulepod {
namespace {

/// Each column of rates that a file may have, and the span that it counts requests in.
constexpr std::array<Named<Duration>, 7> rate_columns{{{"requests_per_s", units::s},
                                                       {"requests_per_second", units::s},
                                                       {"requests/s", units::s},
                                                       {"rps", units::s},
                                                       {"requests_per_min", units::min},
                                                       {"requests_per_minute", units::min},
                                                       {"requests_per_hour", units::h}}};

/// "13:30", "1:30 PM", or 13 for the hour.
Result<Duration> parse_time_of_day(std::string_view text) {
  const auto hour = to_number(replace_all(text, ",", "."));
  if (hour && *hour >= 0 && *hour < 24) return std::round(*hour * 3600) * units::s;
  const auto stamp = hour ? std::nullopt : to_timestamp(fmt::format("2001-01-01 {}", text));
  if (stamp && stamp->day_first && !stamp->offset && !text.empty()) {
    return *stamp->day_first - floor_to(*stamp->day_first, units::day);
  }
  return bad_input("{} is not a time of day; write 13:30, or 13 for the hour", quote(text));
}

Result<void> check_demand_length(std::size_t steps) {
  if (steps == 0) return bad_input("there is no rate; give requests a second through the day");
  if (steps <= limits::demand_steps) return {};
  return bad_input("more than the limit of {} steps in a day; average them", limits::demand_steps);
}

Result<std::vector<DemandStep>> with_some_demand(std::vector<DemandStep> steps) {
  if (std::ranges::none_of(steps, [](const DemandStep& step) { return step.requests_per_s > 0; }))
    return bad_input("every rate is 0, so there is nothing to plan");
  return steps;
}

/// Sets the header, and returns its column of rates.
Result<Named<Duration>> use_demand_header(Table& table) {
  for (const Named<Duration>& column : rate_columns) {
    if (table.use_header_with(column.name)) return column;
  }
  return bad_input(
      "{}: there are no rates under a header such as time,requests_per_s (or requests_per_min or "
      "requests_per_hour); add them",
      table.rows() > 0 ? table.where(0) : table.file());
}

}  // namespace

Result<std::vector<DemandStep>> demand_from_rates(const std::vector<std::string>& rates) {
  TRY(check_demand_length(rates.size()));
  std::vector<DemandStep> steps;
  for (const std::string& rate : rates) {
    const double share = static_cast<double>(steps.size()) / static_cast<double>(rates.size());
    steps.push_back({std::round(share * 86400) * units::s,
                     TRY(number_in(0, limits::demand_requests_a_second)(rate))});
  }
  return with_some_demand(std::move(steps));
}

Result<std::vector<DemandStep>> read_demand_file(const std::string& path, Warnings& warnings) {
  Table table = TRY(Table::parse(TRY(read_text_file(path, limits::settings_file_bytes))));
  const auto [rate_name, span] = TRY(use_demand_header(table));
  const auto time_column = table.column({"time", "time_of_day", "hour"});
  if (!time_column) {
    return bad_input("{}: there is no column \"time\" or \"hour\"; add one", table.where_header());
  }
  table.keep_rows([&](std::size_t row) {
    const bool note = table.width(row) == 1 && !parse_time_of_day(table.cell(row, 0));
    if (note) warnings.push_back(fmt::format("{}: not a rate, and left out", table.where(row)));
    return !note;
  });
  TRY(located(table.file(), check_demand_length(table.rows())));
  const Numbers rates = TRY(table.numbers(table.column({rate_name}).value()));

  std::vector<DemandStep> steps;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const Duration time =
        TRY(located(table.where(row), parse_time_of_day(table.cell(row, *time_column))));
    if (!rates[row])
      return bad_input("{}: the rate is blank; fill it in, or remove the row", table.where(row));
    const double rate = *rates[row] * (units::s / span);
    if (rate < 0 || rate > limits::demand_requests_a_second) {
      return bad_input("{}: the rate must be from 0 to {:g} a second; correct it", table.where(row),
                       limits::demand_requests_a_second);
    }
    const auto later = std::ranges::lower_bound(steps, time, {}, &DemandStep::time_of_day);
    if (later != steps.end() && later->time_of_day == time) {
      return bad_input("{}: this time of day comes twice; give one day", table.where(row));
    }
    steps.insert(later, {time, rate});
  }
  return located(table.file(), with_some_demand(std::move(steps)));
}

}  // namespace joulepod
