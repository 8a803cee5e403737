#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "base/core/named.hpp"
#include "base/formats/setting.hpp"
#include "base/formats/timed_table.hpp"
#include "model/site/energy_interval.hpp"

// From a meter's export or a Prometheus query to intervals of energy. docs/meter-files.md has the
// rules.
namespace joulepod {

enum class MeterKind { power, interval_energy, rising_register };

inline constexpr std::array<Named<MeterKind>, 3> meter_kind_names{
    {{"power", MeterKind::power},
     {"interval", MeterKind::interval_energy},
     {"register", MeterKind::rising_register}}};

/// What a row's time is to its value: an end of its interval, or the moment of a sample of power.
enum class MeterStamp { start, end, instant };

struct MeterUnit {
  bool is_power = false;
  /// In watts or joules.
  double size = 1;

  bool operator==(const MeterUnit&) const = default;
};

/// What the user has said about readings that their source leaves open.
struct MeterOptions {
  TimeHints time;
  std::optional<MeterKind> kind;
  std::optional<MeterUnit> unit;
  std::optional<MeterStamp> stamp;
  /// The columns or PDUs to add up, by names in which * stands for any text.
  std::vector<std::string> columns;
  /// The reading at which a register goes back to 0, in the register's unit.
  std::optional<double> rollover;
};

/// As flags of a command, or keys of a table.
struct MeterFileSettings {
  OptionalSetting kind, unit, stamp, columns, rollover;
};

inline constexpr std::array<SettingKey<MeterFileSettings>, 5> meter_file_keys{{
    {"kind", &MeterFileSettings::kind, "power|interval|register",
     "What a meter's values are, if its file does not show it"},
    {"unit", &MeterFileSettings::unit, "UNIT",
     "Of a meter's values that name none: W, kW, MW, Wh, kWh, MWh or J"},
    {"stamp", &MeterFileSettings::stamp, "start|end|instant",
     "Whether a meter's time starts or ends its interval, or is a sample's"},
    {"columns", &MeterFileSettings::columns, "NAMES",
     "The columns or PDUs to add up, with commas between; * is any text"},
    {"rollover", &MeterFileSettings::rollover, "NUMBER",
     "The reading at which a meter's register goes back to 0"},
}};

Result<MeterOptions> read_meter_options(const MeterFileSettings& settings, const TimeHints& time);

struct MeterReadings {
  /// In order and without overlaps. Time that none covers is unknown. Several channels are added
  /// up, and their sum is unknown wherever one of them is.
  std::vector<EnergyInterval> intervals;
  MeterKind kind = MeterKind::power;
  /// The columns, PDUs or series that were added up.
  std::vector<std::string> channels;
  int resets = 0;
  int rollovers = 0;

  [[nodiscard]] Energy energy() const;
  [[nodiscard]] Duration covered() const;
  /// The stretches between the first interval and the last that none covers.
  [[nodiscard]] std::vector<Period> gaps() const;
};

/// A table, or a saved answer of Prometheus. It gives at least one interval, or fails. What was
/// assumed or left out goes to `warnings`.
Result<MeterReadings> read_meter_file(const std::string& path, const MeterOptions& options,
                                      Warnings& warnings);
Result<MeterReadings> read_meter(const TextFile& file, const MeterOptions& options,
                                 Warnings& warnings);

struct MeterQuery {
  /// The server's address, without /api/v1.
  std::string url;
  /// PromQL. Its series are added up.
  std::string query;
  Duration step = units::min;
  /// A bearer token. JOULEPOD_PROMETHEUS_TOKEN by default.
  std::optional<std::string> token;
  std::optional<std::string> ca_file;
  /// Ends the fetch within a second of becoming true.
  const std::atomic<bool>* cancelled = nullptr;
};

/// Asks for a range in chunks, at multiples of the step from the last at or before `period.begin`
/// to the last at or before `period.end`. So periods that meet give intervals that meet. With no
/// data in the period there are no intervals, and a warning.
Result<MeterReadings> fetch_meter(const MeterQuery& query, Period period,
                                  const MeterOptions& options, Warnings& warnings);

}  // namespace joulepod
