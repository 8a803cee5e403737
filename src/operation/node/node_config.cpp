#include "operation/node/node_config.hpp"

#include "base/core/paths.hpp"
#include "base/os/folder.hpp"
#include "base/os/process.hpp"
#include "base/os/users.hpp"
#include "inputs/hardware/saved_profiles.hpp"
#include "operation/gpu/nvml_gpu.hpp"
#include "operation/ledger/accounting_config.hpp"

namespace joulepod {
namespace {

constexpr std::array<Named<OnDrift>, 2> drift_names{
    {{"repair", OnDrift::repair}, {"adopt", OnDrift::adopt}}};
constexpr std::array<Named<HostSource>, 5> host_source_names{
    {{"auto", HostSource::automatic},
     {"bmc", HostSource::bmc},
     {"hwmon", HostSource::hwmon},
     {"rapl", HostSource::rapl},
     {"catalogue", HostSource::catalogue}}};

void read_site_lock(const TomlTable& table, const std::string& model, NodeConfig& config) {
  if (!table.has("clock")) return;
  const std::vector<std::string> ends = table.list("clock");
  const auto low = parse_gpu_clock(ends.empty() ? "" : ends.front());
  const auto high = parse_gpu_clock(ends.empty() ? "" : ends.back());
  if (low && high && *low <= *high && ends.size() <= 2) {
    config.site_locks.push_back({model, {*low, *high}});
  } else {
    table.fail("clock", R"(write clock = "1410MHz" or clock = ["1200MHz", "1410MHz"])");
  }
}

void read_node_table(const TomlTable& table, NodeConfig& config) {
  table.update("name", parse_text, config.node_name);
  if (table.has("name")) config.named_by_host = false;
  table.update("state_dir", path_in(table), config.state_dir);
  table.update("nvml_library", parse_text, config.nvml_library);
  config.default_profile = table.get("default_profile", profile_in(config.profiles));
  table.update("locked", parse_bool, config.default_locked);
  table.update("observe", parse_bool, config.observe);
  table.update("on_drift", one_of(drift_names), config.on_drift);
  table.update("timeout", duration_in(0.1 * units::s, units::h), config.timeout);
  if (auto catalog = table.get("catalog", path_in(table))) config.catalogs = {*catalog};
  config.calibration = table.get("calibration", path_in(table));
  if (config.calibration) config.catalogs.push_back(*config.calibration);
}

void read_meter_table(const TomlTable& table, MeterConfig& meter) {
  table.update("bucket", duration_in(units::s, units::h), meter.bucket);
  table.update("interval", duration_in(0.05 * units::s, units::min), meter.interval);
  table.update("counter_lag", duration_in(0.1 * units::s, units::day), meter.counter_lag);
  table.update("host", one_of(host_source_names), meter.host);
  meter.host_power = table.get("host_power", parse_power);
  if (auto command = table.list("bmc_command"); !command.empty()) meter.bmc_command = command;
  table.update("sysfs", path_in(table), meter.sysfs);
}

/// Slurm gives its own name for the node to hooks alone, and a DaemonSet gives Kubernetes' to the
/// agent.
std::optional<std::string> schedulers_node_name() {
  const std::optional<std::string> slurms = environment("SLURMD_NODENAME");
  return slurms ? slurms : environment("JOULEPOD_NODE_NAME");
}

}  // namespace

std::string NodeConfig::with_node_name(const std::string& path_with_name) const {
  return replace_all(path_with_name, "%n", node_name);
}

std::string NodeConfig::runtime_dir() const { return runtime_folder_for(state_dir); }

std::optional<ClockRange> NodeConfig::site_lock_of(std::string_view device_name) const {
  const SiteLock* closest = closest_to_device(site_locks, device_name);
  return closest == nullptr ? std::nullopt : std::optional(closest->clock);
}

Parser<ProfileName> profile_in(const ProfileBook& book) {
  return [&book](std::string_view text) { return book.canonical(text); };
}

std::map<std::string, ProfileName> read_default_profiles(const TomlTable& table,
                                                         const ProfileBook& book) {
  std::map<std::string, ProfileName> defaults;
  for (const std::string& name : table.keys()) {
    if (auto profile = table.get(name, profile_in(book))) defaults[name] = *profile;
  }
  return defaults;
}

ConfigFile open_config_file(const NodeSettings& settings) {
  if (!settings.config) return ConfigFile(file_exists(paths::config) ? paths::config : "");
  const NodeConfig named{.node_name = schedulers_node_name().value_or(short_host_name())};
  return ConfigFile(named.with_node_name(settings.config->text));
}

NodeConfig read_node_config(ConfigFile& file, const NodeSettings& settings) {
  const std::optional<std::string> name = schedulers_node_name();
  NodeConfig config{.path = file.path(),
                    .node_name = name.value_or(short_host_name()),
                    .host_name = short_host_name(),
                    .named_by_host = !name,
                    .state_dir = paths::state,
                    .nvml_library = system_nvml_library,
                    .profiles = ProfileBook::read(file.top_with(Section::profile))};
  read_node_table(file.table(Section::node), config);
  if (settings.state_dir) config.state_dir = settings.state_dir->text;
  if (settings.nvml_library) config.nvml_library = settings.nvml_library->text;
  config.state_dir = config.with_node_name(config.state_dir);
  config.nvml_library = config.with_node_name(config.nvml_library);
  add_saved_profiles(config.profiles, saved_profile_folders(config.path, config.state_dir));
  return config;
}

void read_gpu_sections(ConfigFile& file, NodeConfig& config) {
  const TomlTable baseline = file.table(Section::baseline);
  read_site_lock(baseline, "", config);
  const TomlTable models = baseline.table("gpu");
  for (const std::string& model : models.keys()) read_site_lock(models.table(model), model, config);

  config.meter.bucket = std::min(config.meter.bucket, grid_step_in(file));
  read_meter_table(file.table(Section::meter), config.meter);
}

}  // namespace joulepod
