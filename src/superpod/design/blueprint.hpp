#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/core/named.hpp"
#include "model/pod/cluster.hpp"

// How a system is built into a pod. catalog/design.toml gives each constant with its source.
namespace joulepod {

/// Something that takes space and power in a rack.
struct RackPart {
  std::string model;
  Power peak;
  Power typical;
  int height = 1;
  int ports = 0;
};

/// In rising order of reach.
enum class Medium { passive_copper, active_copper, active_optical, multimode, single_mode };

inline constexpr std::array<Named<Medium>, 5> medium_names{{
    {"passive_copper", Medium::passive_copper},
    {"active_copper", Medium::active_copper},
    {"active_optical", Medium::active_optical},
    {"multimode", Medium::multimode},
    {"single_mode", Medium::single_mode},
}};

constexpr bool is_optical(Medium medium) { return medium >= Medium::active_optical; }
/// An active optical cable has its optics built in.
constexpr bool needs_transceivers(Medium medium) { return medium >= Medium::multimode; }

struct Reach {
  Medium medium;
  Length longest;
};

struct FloorRules {
  int rack_height = 0;
  int most_nodes_per_rack = 0;
  int pdus_per_rack = 0;
  double airflow_cfm_per_kw = 0;
  Power rack_air;
  Length rack_width, row_pitch, cross_aisle, within_racks, to_tray;
  std::vector<Length> cable_lengths;
};

struct StorageTier {
  std::string name;
  Bandwidth node_read, node_write, unit_read, unit_write;
};

struct StorageRules {
  int node_links = 0;
  double oversubscription = 1;
  double spine_fill = 1;
  Bandwidth appliance_read, appliance_write;
  int appliance_links = 0;
  std::vector<StorageTier> tiers;
  RackPart appliance, fabric_switch;
  /// At one end of one link.
  Power optics_power;
  bool infiniband = true;
};

struct ManagementRules {
  int servers = 0;
  int ufm_appliances = 0;
  int ufm_links = 0;
  int in_band_links = 0;
  RackPart server, ufm, in_band, out_of_band;
};

struct Blueprint {
  SystemSpec system;
  /// For a system that the user defines: the built-in one whose rating, height and adapters it
  /// takes.
  std::optional<std::string> built_like;
  RackPart node, fabric_switch;
  int nodes_per_rack = 0;
  /// Links that share a transceiver.
  int node_links_per_cage = 1;
  int switch_links_per_cage = 1;
  /// By rail.
  std::vector<std::string> adapters;
  /// In three tiers, the units that share spines. Where it is not fixed, it follows from the size.
  std::optional<int> section_units;
  std::vector<Reach> reaches;
  FloorRules floor;
  StorageRules storage;
  ManagementRules management;

  [[nodiscard]] bool rack_scale() const { return is_rack_scale(system); }
};

Result<Blueprint> blueprint_for(const SystemSpec& system);

}  // namespace joulepod
