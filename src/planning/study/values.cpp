#include "planning/study/values.hpp"

#include <cmath>
#include <numeric>

#include "base/core/limits.hpp"
#include "base/formats/timestamp.hpp"
#include "base/formats/values.hpp"

namespace joulepod::study {
namespace {

struct RangeEnd {
  double number = 0;
  std::string unit;
  bool time = false;
};

Result<RangeEnd> parse_range_end(std::string_view text) {
  if (!to_number(text) && to_timestamp(text)) {
    Warnings read_as_utc;
    return RangeEnd{.number = TRY(parse_time(text, {}, read_as_utc)).since_epoch / units::s,
                    .time = true};
  }
  if (const auto value = split_unit(text)) return RangeEnd{value->number, std::string(value->unit)};
  return bad_input("{} is neither a number nor a time; write other values as a list", quote(text));
}

Result<double> parse_step(std::string_view text, const RangeEnd& from) {
  if (from.time) return TRY(parse_duration(text)) / units::s;
  const RangeEnd step = TRY(parse_range_end(text));
  if (step.number != 0 && !step.time && step.unit == from.unit) return std::abs(step.number);
  return bad_input("{} is not a step; write a number above zero, in the unit of \"from\"",
                   quote(text));
}

Range read_range(const TomlTable& table) {
  const RangeEnd from = table.need("from", parse_range_end);
  const RangeEnd to = table.need("to", parse_range_end);
  const auto step =
      table.get("step", [&](std::string_view text) { return parse_step(text, from); });
  const auto factor = table.get("factor", number_in(1.000001, 1e12));
  const auto count = table.get("count", parse_count);
  if (from.unit != to.unit || from.time != to.time)
    table.fail("to", R"(write "from" and "to" in the same unit)");
  if ((step && factor) || (count && (step || factor)))
    table.fail("from", "give only one of step, factor and count");
  if (!step && !factor && !count && (from.time || !from.unit.empty()))
    table.fail("from", "a range with a unit needs a step, a factor or a count");

  Range range{.from = from.number, .unit = from.unit, .times = from.time};
  const double span = to.number - from.number;
  // Rounding error must not cost the last value.
  const auto count_of = [](double steps) { return std::floor(std::abs(steps) * (1 + 1e-12)) + 1; };
  if (count) {
    range.count = *count;
    range.step = span / std::max(1.0, *count - 1);
  } else if (!factor) {
    range.step = std::copysign(step.value_or(1), span);
    range.count = count_of(span / range.step);
  } else if (from.number > 0 && to.number > 0 && !from.time) {
    range.geometric = true;
    range.step = span < 0 ? 1 / *factor : *factor;
    range.count = count_of((std::log(to.number) - std::log(from.number)) / std::log(*factor));
  } else {
    table.fail("factor", "a factor needs numbers above zero at both ends; use a step");
  }
  return range;
}

}  // namespace

bool is_range(const TomlTable& table) {
  return table.has("from") || table.has("to") || table.has("step");
}

Values Values::read(const TomlTable& table, const std::string& key) {
  Values values;
  if (table.has_table(key)) {
    values.range_ = read_range(table.table(key));
    return values;
  }
  values.list_ = table.list(key);
  if (values.list_.empty())
    table.fail(key, fmt::format("{} has no values; list some, or remove it", quote(key)));
  if (values.list_.size() > limits::listed_values) {
    table.fail(key, fmt::format("{} values are past the limit of {} in a list; use a range",
                                values.list_.size(), limits::listed_values));
  }
  return values;
}

double Values::count() const {
  return list_.empty() ? range_.count : static_cast<double>(list_.size());
}

std::string Values::text(std::size_t index) const {
  if (!list_.empty()) return list_[index];
  const auto steps = static_cast<double>(index);
  double number = range_.geometric ? range_.from * std::pow(range_.step, steps)
                                   : range_.from + range_.step * steps;
  if (range_.times) return format_rfc3339({number * units::s});
  // Twelve digits hide the rounding error of 3 × 0.1, but not that of 0.3 − 3 × 0.1.
  if (!range_.geometric && std::abs(number) < 1e-12 * std::abs(range_.from)) number = 0;
  return fmt::format("{:.12g}{}", number, range_.unit);
}

std::vector<std::size_t> Values::indices_to_check() const {
  // The second value shows whether a range of whole numbers keeps to them.
  if (list_.empty() && size() > 3) return {0, 1, size() - 1};
  std::vector<std::size_t> all(size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

}  // namespace joulepod::study
