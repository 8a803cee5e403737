#pragma once

#include <map>

#include "base/formats/setting.hpp"
#include "inputs/config_file.hpp"
#include "model/hardware/profile_book.hpp"
#include "operation/gpu/gpu.hpp"

// The config's [node], [profile], [baseline] and [meter].

namespace joulepod {

enum class OnDrift { repair, adopt };
enum class HostSource { automatic, bmc, hwmon, rapl, catalogue };

struct MeterConfig {
  Duration bucket = 15 * units::min;
  Duration interval = 30 * units::s;
  /// How long a sound energy counter may go without an update.
  Duration counter_lag = units::s;
  HostSource host = HostSource::automatic;
  /// The node without its GPUs, where that is not measured.
  std::optional<Power> host_power;
  std::vector<std::string> bmc_command{"ipmitool", "dcmi", "power", "reading"};
  std::string sysfs = "/sys";
};

/// A clock lock that the site sets itself, on GPUs of one model or on all.
struct SiteLock {
  std::string model;
  ClockRange clock;
};

/// What a scheduler's jobs get on the node.
struct JobsConfig {
  bool get_profiles = true;
  /// The users who may choose their job's profile.
  std::vector<std::string> allowed_users{"*"};
  /// Holds a folder for each job.
  std::string directory;
  std::optional<std::string> dcgm_mapping_directory;
};

struct NodeConfig {
  /// Empty if there is no file.
  std::string path;
  /// The first mistake in the config sections that this program uses. If there is one, some members
  /// have only their defaults.
  std::optional<Error> mistake;

  std::string node_name;
  std::string host_name;
  /// Neither the config nor Slurm named the node, so `node_name` is only the host's.
  bool named_by_host = false;
  std::string state_dir;
  std::string nvml_library;
  std::optional<ProfileName> default_profile;
  bool default_locked = false;
  bool observe = false;
  OnDrift on_drift = OnDrift::repair;
  Duration timeout = 20 * units::s;
  /// With the calibration last.
  std::vector<std::string> catalogs;
  std::optional<std::string> calibration;
  std::vector<SiteLock> site_locks;

  ProfileBook profiles;
  MeterConfig meter;
  JobsConfig jobs;

  /// As in slurm.conf, %n in a path is the node's name.
  [[nodiscard]] std::string with_node_name(const std::string& path_with_name) const;
  /// The folder under /run that goes with the state folder.
  [[nodiscard]] std::string runtime_dir() const;
  [[nodiscard]] std::optional<ClockRange> site_lock_of(std::string_view device_name) const;
};

/// The flags of every command on a node.
struct NodeSettings {
  OptionalSetting config, state_dir, nvml_library;
};

inline constexpr std::array<SettingKey<NodeSettings>, 3> node_keys{{
    {"config", &NodeSettings::config, "FILE",
     "/etc/joulepod/config.toml, if it exists, by default"},
    {"state_dir", &NodeSettings::state_dir, "DIR", "/var/lib/joulepod by default"},
    {"nvml_library", &NodeSettings::nvml_library, "PATH", "libnvidia-ml.so.1 by default"},
}};

/// The file that the flags name, or else the usual one if it is there.
ConfigFile open_config_file(const NodeSettings& settings);
/// [node] and [profile], with the flags on top.
NodeConfig read_node_config(ConfigFile& file, const NodeSettings& settings);
/// [baseline] and [meter], for a program that touches the GPUs or the node's ledger.
void read_gpu_sections(ConfigFile& file, NodeConfig& config);

/// `book` must outlive it.
Parser<ProfileName> profile_in(const ProfileBook& book);
/// A table of names, as of accounts, each with its profile.
std::map<std::string, ProfileName> read_default_profiles(const TomlTable& table,
                                                         const ProfileBook& book);

}  // namespace joulepod
