#include "planning/study/row_writer.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/formats/csv.hpp"

namespace joulepod::study {
namespace {

/// Empty text is unknown too.
using Value = std::variant<std::monostate, bool, int, double, std::string_view>;

template <class T>
Value value_of(const std::optional<T>& known) {
  return known ? Value(*known) : Value();
}

template <Dimension D>
Value value_of(const std::optional<Quantity<D>>& known, Quantity<D> unit) {
  return known ? Value(*known / unit) : Value();
}

/// Text that needs no care in either format.
bool is_plain(std::string_view text) {
  return (is_letter(text[0]) || is_digit(text[0])) && std::ranges::all_of(text, [](char c) {
           return is_letter(c) || is_digit(c) || contains(" -_.:/%", {&c, 1});
         });
}

void append_text(std::string_view value, RowFormat format, std::string& text) {
  if (format == RowFormat::csv && is_plain(value)) {
    text += value;
  } else if (is_plain(value)) {
    text.append("\"").append(value).append("\"");
  } else {
    text +=
        format == RowFormat::csv ? csv_line(Json::array({printable(value)})) : to_text(Json(value));
    text.pop_back();
  }
}

/// Millions of rows pass through here, which is too many to make a Json of each.
void append_value(const Value& value, RowFormat format, std::string& text) {
  const auto* words = std::get_if<std::string_view>(&value);
  std::array<char, 32> digits{};
  if (const auto* number = std::get_if<double>(&value)) {
    text.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), *number));
  } else if (const auto* count = std::get_if<int>(&value)) {
    text += std::to_string(*count);
  } else if (const auto* flag = std::get_if<bool>(&value)) {
    text += *flag ? "true" : "false";
  } else if (words != nullptr && !words->empty()) {
    append_text(*words, format, text);
  } else if (format == RowFormat::json) {
    text += "null";
  }
}

template <class Cell>
void for_each_figure(const Row& row, const Cell& cell) {
  const JobFigures job = row.job.figures.value_or(JobFigures{});
  const Footprint total = row.footprint.value_or(Footprint{});
  const auto of_job = [&](auto value) { return row.job.figures ? Value(value) : Value(); };
  const auto at_site = [&](double value) { return row.footprint ? Value(value) : Value(); };
  cell("feasible", row.feasible());
  cell("makespan_h", of_job(job.makespan / units::h));
  cell("duty_cycle", of_job(job.duty_cycle));
  cell("mean_pue", at_site(total.pue()));
  cell("facility_energy_kwh", at_site(total.facility / units::kWh));
  cell("carbon_kg", value_of(total.carbon, units::kg));
  cell("it_energy_kwh", at_site(total.it / units::kWh));
  cell("energy_per_step_kwh", at_site(total.facility / units::kWh / job.steps));
  cell("peak_it_kw", of_job(job.peak_it() / units::kW));
  cell("communication_share", of_job(job.communication_share));
  cell("active_accelerators", of_job(job.active));
  cell("reserved_accelerators", of_job(job.reserved));
  cell("rack_cooled", value_of(row.rack_cooled));
  cell("water_l", value_of(total.water, units::litre));
  cell("cost", value_of(total.cost, units::money));
  cell("currency", std::string_view(row.currency));
  cell("basis", row.basis ? Value(name_of(*row.basis)) : Value());
  cell("start", std::string_view(row.start));
  cell("layout", std::string_view(row.job.layout));
  cell("reason", std::string_view(row.fault));
}

}  // namespace

RowWriter::RowWriter(const Space& space, RowFormat format) : space_(space), format_(format) {
  std::set<std::string, std::less<>> taken{"point"};
  for_each_cell({}, [&](std::string_view name, const Value& /*value*/) { taken.emplace(name); });
  std::set<std::optional<std::size_t>> shown;
  for (const char* key : {"parallelism", "sync_interval", "liquid_fraction", "grid"})
    shown.insert(space.find(key));
  for (std::size_t i = 0; i < space.parameters.size(); ++i) {
    const Parameter& parameter = space.parameters[i];
    if (shown.contains(i) || parameter.name == "parallelism") continue;
    extras_.push_back({i, taken.contains(parameter.name) ? parameter.path : parameter.name});
  }
}

template <class Cell>
void RowWriter::for_each_cell(const Row& row, const Cell& cell) const {
  cell("parallelism", value_of(row.job.parallelism));
  cell("sync_interval", value_of(row.job.sync_interval));
  cell("liquid_fraction", value_of(row.liquid_fraction));
  cell("grid", std::string_view(row.grid));
  for (const Extra& extra : extras_) {
    const std::string text =
        row.point.empty() ? ""
                          : space_.parameters[extra.parameter].text(row.point[extra.parameter]);
    const std::optional<double> number = to_number(text);
    cell(extra.name, number ? Value(*number) : Value(std::string_view(text)));
  }
  for_each_figure(row, cell);
}

std::string RowWriter::opening() const {
  if (format_ != RowFormat::csv) return format_ == RowFormat::json ? "{\n  \"rows\": [" : "";
  Json names = Json::array();
  for_each_cell({}, [&](std::string_view name, const Value& /*value*/) { names.push_back(name); });
  names.push_back("point");
  return csv_line(names);
}

std::string RowWriter::object(const Row& row) const {
  std::string text;
  for_each_cell(row, [&](std::string_view name, const Value& value) {
    text += text.empty() ? "{" : ", ";
    append_text(name, RowFormat::json, text);
    text += ": ";
    append_value(value, RowFormat::json, text);
  });
  return text + '}';
}

void RowWriter::append(const Row& row, std::uint64_t number, bool first, std::string& text) const {
  if (format_ == RowFormat::csv) {
    for_each_cell(row, [&](std::string_view /*name*/, const Value& value) {
      append_value(value, format_, text);
      text += ',';
    });
    text.append(std::to_string(number)).append("\n");
  } else if (format_ == RowFormat::json) {
    text.append(first ? "\n    " : ",\n    ").append(object(row));
    text.pop_back();  // reopens the object
    text.append(", \"point\": ").append(std::to_string(number)).append("}");
  }
}

std::string RowWriter::json_closing(std::string_view rest) {
  return fmt::format("\n  ],{}", rest.substr(1));
}

}  // namespace joulepod::study
