#include "inputs/site/provider_json.hpp"

#include <cmath>

#include "base/core/text.hpp"
#include "base/formats/json.hpp"
#include "base/formats/values.hpp"

namespace joulepod {
namespace {

std::string text_at(const JsonInput& object, std::string_view key) {
  return json_text(member(object, key));
}

Table watttime_table(const TextFile& file, const JsonInput& root) {
  const JsonInput& meta = member(root, "meta");
  Table table(file.name, {"time", fmt::format("{} ({})", text_at(meta, "signal_type"),
                                              text_at(meta, "units"))});
  for (const JsonInput& point : member(root, "data")) {
    table.add_row(std::vector{text_at(point, "point_time"), text_at(point, "value")});
  }
  return table;
}

Table uk_table(const TextFile& file, const JsonInput& periods) {
  Table table(file.name, {"from", "actual (gCO2/kWh)", "forecast (gCO2/kWh)", "index"});
  for (const JsonInput& period : periods) {
    // The service's history repeats some half hours with another value. The first is kept.
    if (table.rows() > 0 && table.cell(table.rows() - 1, 0) == text_at(period, "from")) continue;
    const JsonInput& intensity = member(period, "intensity");
    table.add_row(std::vector{text_at(period, "from"), text_at(intensity, "actual"),
                              text_at(intensity, "forecast")});
  }
  return table;
}

Table electricity_maps_table(const TextFile& file, const JsonInput& root, const JsonInput& points) {
  // The API gives life-cycle figures unless it is asked for direct ones. A forecast's points are
  // bare, so only the answer as a whole can say.
  const bool direct = text_at(points.front(), "emissionFactorType") == "direct" ||
                      text_at(root, "emissionFactorType") == "direct";
  Table table(file.name, {"time", direct ? "gCO2eq/kWh (direct)" : "gCO2eq/kWh (lifecycle)"});
  for (const JsonInput& point : points) {
    table.add_row(std::vector{text_at(point, "datetime"), text_at(point, "carbonIntensity")});
  }
  return table;
}

/// The answer's list of points. The UK's regional answers nest it one level down.
const JsonInput* points_in(const JsonInput& node) {
  if (node.is_array() && !node.empty()) {
    return node.front().contains("data") ? points_in(node.front()) : &node;
  }
  for (const std::string_view key : {"data", "history", "forecast"}) {
    if (member(node, key).is_structured()) return points_in(member(node, key));
  }
  return nullptr;
}

}  // namespace

bool looks_like_json(const TextFile& file) {
  std::string_view text = trim(file.text);
  while (text.starts_with("//") && contains(text, "\n")) text = trim(text.substr(text.find('\n')));
  return text.starts_with('{') || (text.starts_with('[') && trim(text.substr(1)).starts_with('{'));
}

Result<Table> grid_table_from_json(const TextFile& file) {
  const JsonInput root = TRY(parse_json(file));
  if (root.contains("carbonIntensity"))
    return electricity_maps_table(file, root, JsonInput::array({root}));
  if (const JsonInput* points = points_in(root)) {
    if (points->front().contains("point_time")) return watttime_table(file, root);
    if (points->front().contains("intensity")) return uk_table(file, *points);
    if (points->front().contains("carbonIntensity"))
      return electricity_maps_table(file, root, *points);
  }
  return bad_input(
      "{}: not an answer of WattTime, Electricity Maps or UK Carbon Intensity with values in it; "
      "save the series as CSV with the header \"time,gCO2/kWh\"",
      file.name);
}

std::optional<std::string> other_zone_in(const JsonInput& answer, std::string_view asked) {
  if (asked.empty() || !answer.is_structured()) return std::nullopt;
  // The UK's answer for a postcode also has the number of its region.
  const bool by_number = is_digit(asked.front());
  for (const char* key : {"zone", "region", by_number ? "regionid" : "postcode"}) {
    std::string named = text_at(answer, key);
    const bool same_number = by_number && to_number(named) == to_number(asked);
    if (!named.empty() && fold(named) != fold(asked) && !same_number) return named;
  }
  for (const JsonInput& part : answer) {
    if (auto other = other_zone_in(part, asked)) return other;
  }
  return std::nullopt;
}

Result<WeatherTable> weather_table_from_json(const TextFile& file) {
  const JsonInput root = TRY(parse_json(file));
  const JsonInput& hourly = member(root, "hourly");
  const JsonInput& times = member(hourly, "time");
  if (!times.is_array() || times.empty()) {
    return bad_input(
        "{}: there is no hourly.time list; ask Open-Meteo for "
        "hourly=temperature_2m,relative_humidity_2m",
        file.name);
  }
  std::vector<std::string> header;
  for (const auto& [name, values] : hourly.items()) {
    if (!values.is_array() || values.size() != times.size()) {
      return bad_input(
          "{}: hourly.{} does not have one value for each of the {} times; download "
          "the file again",
          file.name, printable(name), times.size());
    }
    header.push_back(fmt::format("{} ({})", name, text_at(member(root, "hourly_units"), name)));
  }
  WeatherTable weather{Table(file.name, header)};
  for (std::size_t row = 0; row < times.size(); ++row) {
    std::vector<std::string> cells;
    for (const JsonInput& values : hourly) cells.push_back(json_text(values[row]));
    weather.table.add_row(cells);
  }
  // The times are at one fixed offset all year, whatever zone the file names.
  if (const auto offset = json_number(member(root, "utc_offset_seconds"))) {
    weather.zone = TRY(located(file.name, TimeZone::at_offset(*offset * units::s)));
  }
  if (const auto metres = json_number(member(root, "elevation")))
    weather.elevation = *metres * units::m;
  return weather;
}

}  // namespace joulepod
