#include "inputs/site/meter_file.hpp"

#include <algorithm>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/formats/human.hpp"
#include "inputs/site/meter/channel.hpp"
#include "inputs/site/meter/names.hpp"
#include "inputs/site/provider_json.hpp"

namespace joulepod {
namespace {

constexpr std::array<Named<MeterStamp>, 3> meter_stamp_names{
    {{"start", MeterStamp::start}, {"end", MeterStamp::end}, {"instant", MeterStamp::instant}}};

Result<MeterUnit> parse_meter_unit(std::string_view text) {
  const auto unit = std::ranges::any_of(text, is_digit) ? std::nullopt : meter_unit_in(text);
  if (unit) return *unit;
  return bad_input("{} is not a unit of real power or energy; write W, kW, MW, Wh, kWh, MWh or J",
                   quote(text));
}

Result<std::vector<std::string>> parse_column_patterns(std::string_view text) {
  std::vector<std::string> patterns;
  for (const std::string_view part : split(text, ',')) {
    if (trim(part).empty()) return bad_input("a name is empty; write them like \"PDU 1,PDU 2\"");
    patterns.emplace_back(trim(part));
  }
  return patterns;
}

}  // namespace

Result<MeterOptions> read_meter_options(const MeterFileSettings& settings, const TimeHints& time) {
  MeterOptions options{.time = time};
  TRY(update(settings.kind, one_of(meter_kind_names), options.kind));
  TRY(update(settings.unit, parse_meter_unit, options.unit));
  TRY(update(settings.stamp, one_of(meter_stamp_names), options.stamp));
  TRY(update(settings.columns, parse_column_patterns, options.columns));
  TRY(update(settings.rollover, number_in(1, 1e20), options.rollover));
  if (options.rollover && !options.kind) options.kind = MeterKind::rising_register;
  return options;
}

Energy MeterReadings::energy() const {
  Energy sum;
  for (const EnergyInterval& each : intervals) sum += each.energy;
  return sum;
}

Duration MeterReadings::covered() const {
  Duration sum;
  for (const EnergyInterval& each : intervals) sum += each.period.length();
  return sum;
}

std::vector<Period> MeterReadings::gaps() const {
  std::vector<Period> found;
  for (std::size_t i = 1; i < intervals.size(); ++i) {
    const Period between{intervals[i - 1].period.end, intervals[i].period.begin};
    if (!between.empty()) found.push_back(between);
  }
  return found;
}

void warn_about_meter_gaps(const MeterReadings& readings, std::string_view place,
                           Warnings& warnings) {
  const std::vector<Period> gaps = readings.gaps();
  Duration unknown;
  for (const Period& gap : gaps) unknown += gap.length();
  if (!gaps.empty()) {
    warnings.push_back(fmt::format("{}: the energy of {} is unknown, in {} from {} on", place,
                                   format(unknown), counted(static_cast<int>(gaps.size()), "gap"),
                                   format_rfc3339(gaps.front().begin)));
  }
  Duration dark;
  for (const EnergyInterval& each : readings.intervals) {
    if (each.energy == Energy{}) dark += each.period.length();
  }
  // A register with few digits stands still between its counts.
  if (dark > Duration{} &&
      (readings.kind != MeterKind::rising_register || dark == readings.covered())) {
    warnings.push_back(fmt::format(
        "{}: the meter reads 0 for {}; if it was not answering then, leave those values blank",
        place, format(dark)));
  }
}

Result<MeterReadings> read_meter(const TextFile& file, const MeterOptions& options,
                                 Warnings& warnings) {
  const std::vector<MeterChannel> channels =
      TRY(looks_like_json(file) ? channels_of_answer(file, options, warnings)
                                : channels_of_table(file, options, warnings));
  const std::size_t earlier_warnings = warnings.size();
  MeterReadings readings = TRY(read_channels(channels, options, warnings));
  if (readings.intervals.empty()) {
    return bad_input("{}: no interval has a known energy; check the unit and the period{}",
                     file.name,
                     warnings.size() > earlier_warnings ? " (" + warnings.back() + ")" : "");
  }
  warn_about_meter_gaps(readings, file.name, warnings);
  return readings;
}

Result<MeterReadings> read_meter_file(const std::string& path, const MeterOptions& options,
                                      Warnings& warnings) {
  return read_meter(TRY(read_text_file(path, limits::data_file_bytes)), options, warnings);
}

}  // namespace joulepod
