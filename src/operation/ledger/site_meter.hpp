#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "operation/ledger/usage_group.hpp"

// Meters outside the nodes, such as the utility's, a UPS's or a PDU's, as a ledger keeps them.

namespace joulepod {

/// `it` is all that the IT equipment draws. `facility` also has cooling and losses.
enum class MeterKind { facility, it };

inline constexpr std::array<Named<MeterKind>, 2> meter_kind_names{
    {{"facility", MeterKind::facility}, {"it", MeterKind::it}}};

/// What a meter feeds. Both are empty for the whole site.
struct MeterScope {
  std::string group;
  /// A Slurm host list.
  std::string nodes;

  [[nodiscard]] bool is_site() const { return group.empty(); }
  auto operator<=>(const MeterScope&) const = default;
};

struct SiteMeter {
  MeterKind kind = MeterKind::facility;
  MeterScope scope;
};

/// Energy that is taken as spread evenly over its time.
struct MeterReading {
  std::int64_t start_ms = 0;
  std::int64_t end_ms = 0;
  std::int64_t mj = 0;

  [[nodiscard]] std::int64_t length_ms() const { return end_ms - start_ms; }
  [[nodiscard]] Period period() const { return {instant_at_ms(start_ms), instant_at_ms(end_ms)}; }
  /// The parts of a reading add up to the whole, to the millijoule.
  [[nodiscard]] MeterReading part(std::int64_t from_ms, std::int64_t to_ms) const;
  bool operator==(const MeterReading&) const = default;
};

/// In order of time, and no two overlap.
using MeterReadings = std::vector<MeterReading>;

/// Shorter readings are added up to quarter hours, the step that bills and time zones go by.
inline constexpr std::int64_t meter_bucket_ms = 900'000;

/// What storing a meter's readings did.
struct MeterChange {
  /// Of all that was given.
  Energy energy;
  /// Time for which the ledger had no reading, had a reading that stays, or had another one.
  Duration added;
  Duration known;
  Duration replaced;
  /// For the time that was replaced.
  Energy old_energy;
  Energy new_energy;

  MeterChange& operator+=(const MeterChange& other);
};

struct MeterMerge {
  /// Indices of stored readings.
  std::vector<std::size_t> removed;
  MeterReadings added;
  MeterChange change;
};

/// How to store `given` beside `stored`, so that no time counts twice. A stored reading is replaced
/// if `given` covers all of it, is no coarser, and differs. Otherwise it stays, and `given` fills
/// only the time around it. `moved` marks stored readings that are filed under other nodes, which
/// are replaced also if they do not differ.
MeterMerge merge_meter_readings(const MeterReadings& stored, const std::vector<bool>& moved,
                                const MeterReadings& given);

}  // namespace joulepod
