#pragma once

#include <map>

#include "base/core/paths.hpp"
#include "base/formats/setting.hpp"
#include "base/os/http_server.hpp"
#include "model/hardware/profile_book.hpp"
#include "operation/gpu/gpu.hpp"
#include "operation/ledger/accounting_config.hpp"

// The configuration file. docs/configuration.md explains each key.

namespace joulepod {

enum class OnDrift { repair, adopt };
enum class HostSource { automatic, bmc, hwmon, rapl, catalogue };

struct SlurmConfig {
  bool enabled = true;
  bool fail_on_error = false;
  std::string job_keyword = "wpps";
  std::vector<std::string> allowed_users{"*"};
  std::map<std::string, std::string> partition_defaults;
  std::map<std::string, std::string> account_defaults;
  std::optional<std::string> gres_conf;
  std::optional<std::string> dcgm_job_mapping_dir;
  /// As the file has it, and as it is used.
  std::optional<std::string> named_jobs_directory;
  std::string jobs_directory;
};

struct AgentConfig {
  Duration interval = 5 * units::s;
  /// How long a job may show no sign of life before Slurm is asked about it.
  Duration grace = 30 * units::s;
  std::vector<std::string> run_users;
  /// How long the node's ledger keeps metered rows that the server has.
  Duration retention = 90 * units::day;
  /// For /metrics.
  std::optional<ListenAddress> listen;
};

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

struct ServerConfig {
  // How agents and commands reach it.
  std::optional<std::string> url;
  /// Whom it runs as.
  std::string user = "joulepod";
  std::optional<std::string> ca_file;
  std::optional<std::string> token_file;
  /// In place of the file. No key sets it.
  std::optional<std::string> token;
  std::optional<std::string> munge_socket;

  // Its own.
  std::string name = "joulepod";
  ListenAddress listen{"127.0.0.1", 9584};
  std::string state_dir = paths::server_state;
  std::optional<std::string> tls_certificate;
  std::optional<std::string> tls_key;
  bool munge = true;
  std::vector<std::string> administrators;
  std::vector<std::string> viewers;
  Duration report_interval = 10 * units::s;
  /// How long the ledger keeps metered rows. For ever if it is empty.
  std::optional<Duration> retention;
};

struct BudgetConfig {
  std::vector<std::string> protected_partitions;
  /// For a job that names no bound of its own, and the tightest that it may name.
  std::optional<double> max_slowdown;
  double least_slowdown = 0.03;
  /// Of one node without its GPUs.
  std::optional<Power> host_power;
  /// Switches, storage and whatever else a limit on the whole cluster covers.
  Power other_power;
  Duration confirm_within = 3 * units::s;
  /// How long a node keeps its ceiling with no server.
  Duration lease = units::min;
  /// Slurm's name for the license that admits jobs.
  std::optional<std::string> license;
};

struct StartsConfig {
  bool enabled = false;
  Duration interval = 30 * units::s;
  /// Of the cluster's GPUs, what deferred jobs may book in one hour.
  double most_share = 0.5;
};

/// A clock lock that the site sets itself, on GPUs of one model or on all.
struct SiteLock {
  std::string model;
  ClockRange clock;
};

struct Config {
  /// Empty if there is no file.
  std::string path;
  /// Stands in for a file that could not be read.
  bool broken = false;

  std::string node_name;
  std::string host_name;
  /// Neither the config nor Slurm named the node, so `node_name` is only the host's.
  bool named_by_host = false;
  std::string state_dir;
  std::string nvml_library;
  std::optional<std::string> default_profile;
  bool default_locked = false;
  bool observe = false;
  OnDrift on_drift = OnDrift::repair;
  Duration timeout = 20 * units::s;
  /// With the calibration last.
  std::vector<std::string> catalogs;
  std::optional<std::string> calibration;
  std::vector<SiteLock> site_locks;

  ProfileBook profiles;
  SlurmConfig slurm;
  AgentConfig agent;
  MeterConfig meter;
  ServerConfig server;
  BudgetConfig budget;
  StartsConfig starts;
  AccountingConfig accounting;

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

Result<Config> load_config(const NodeSettings& settings);
/// The defaults, with the flags and whatever of the file makes sense, for work that must go on
/// whatever the file holds.
Config config_despite_errors(const NodeSettings& settings);

}  // namespace joulepod
