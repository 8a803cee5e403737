#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "operation/ledger/usage_group.hpp"

// Meters outside the nodes, such as the utility's, a UPS's or a PDU's, as a ledger keeps them.

namespace joulepod {

/// `it` is all that the IT equipment draws. `facility` also has cooling and losses.
enum class MeterLevel { facility, it };

inline constexpr std::array<Named<MeterLevel>, 2> meter_level_names{
    {{"facility", MeterLevel::facility}, {"it", MeterLevel::it}}};

/// What a meter feeds. Both are empty for the whole site.
struct MeterScope {
  std::string group;
  /// A Slurm host list.
  std::string nodes;

  [[nodiscard]] bool is_site() const { return group.empty(); }
  auto operator<=>(const MeterScope&) const = default;
};

struct SiteMeter {
  MeterLevel level = MeterLevel::facility;
  MeterScope scope;
};

/// Energy that is taken as spread evenly over its time.
struct MeterRow {
  std::int64_t start_ms = 0;
  std::int64_t end_ms = 0;
  std::int64_t mj = 0;

  [[nodiscard]] std::int64_t length_ms() const { return end_ms - start_ms; }
  [[nodiscard]] Period period() const { return {instant_at_ms(start_ms), instant_at_ms(end_ms)}; }
  /// The parts of a reading add up to the whole, to the millijoule.
  [[nodiscard]] MeterRow part(std::int64_t from_ms, std::int64_t to_ms) const;
  bool operator==(const MeterRow&) const = default;
};

/// In order of time, and no two overlap.
using MeterRows = std::vector<MeterRow>;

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
  Duration removed;

  MeterChange& operator+=(const MeterChange& other);
};

void fields(auto& field, Like<MeterChange> auto& change) {
  field("energy_j", change.energy);
  field("added_s", change.added);
  field("unchanged_s", change.known);
  field("replaced_s", change.replaced);
  field("removed_s", change.removed);
}

struct MeterMerge {
  /// Indices of stored readings.
  std::vector<std::size_t> removed;
  MeterRows added;
  MeterChange change;
};

/// How to store `given` beside `stored`, so that no time counts twice. A stored reading is replaced
/// if `given` covers all of it, is no coarser, and differs. Otherwise it stays, and `given` fills
/// only the time around it. `moved` marks stored readings that are filed under other nodes, which
/// are replaced also if they do not differ.
MeterMerge merge_meter_readings(const MeterRows& stored, const std::vector<bool>& moved,
                                const MeterRows& given);

}  // namespace joulepod
