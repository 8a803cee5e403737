#include "operation/node/config.hpp"

#include "base/core/paths.hpp"
#include "base/os/folder.hpp"
#include "base/os/http_client.hpp"
#include "base/os/process.hpp"
#include "base/os/users.hpp"
#include "inputs/hardware/saved_profiles.hpp"
#include "operation/gpu/nvml_gpu.hpp"
#include "operation/schedulers/slurm/job_folder.hpp"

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

Parser<std::string> profile_in(const ProfileBook& book) {
  return [&book](std::string_view text) { return book.canonical(text); };
}

void read_site_lock(const TomlTable& table, const std::string& model, Config& config) {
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

void read_node_table(const TomlTable& file, Config& config) {
  const TomlTable table = file.table("node");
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

  const TomlTable baseline = file.table("baseline");
  read_site_lock(baseline, "", config);
  const TomlTable models = baseline.table("gpu");
  for (const std::string& model : models.keys()) read_site_lock(models.table(model), model, config);
}

void read_slurm_table(const TomlTable& table, const ProfileBook& book, SlurmConfig& slurm) {
  table.update("enabled", parse_bool, slurm.enabled);
  table.update("fail_on_error", parse_bool, slurm.fail_on_error);
  table.update("job_keyword", parse_text, slurm.job_keyword);
  if (table.has("allowed_users")) slurm.allowed_users = table.list("allowed_users");
  slurm.gres_conf = table.get("gres_conf", path_in(table));
  slurm.dcgm_job_mapping_dir = table.get("dcgm_job_mapping_dir", path_in(table));
  slurm.named_jobs_directory = table.get("jobs_directory", path_in(table));
  for (const auto& [key, defaults] : {std::pair{"partition_defaults", &slurm.partition_defaults},
                                      {"account_defaults", &slurm.account_defaults}}) {
    const TomlTable names = table.table(key);
    for (const std::string& name : names.keys()) {
      if (auto profile = names.get(name, profile_in(book))) (*defaults)[name] = *profile;
    }
  }
}

Result<Duration> parse_retention(std::string_view text) {
  return duration_in(units::day, 36'525 * units::day)(text);
}

void read_agent_table(const TomlTable& table, AgentConfig& agent) {
  table.update("interval", duration_in(0.05 * units::s, units::h), agent.interval);
  table.update("grace", duration_in(0.05 * units::s, units::day), agent.grace);
  table.update("retention", parse_retention, agent.retention);
  agent.run_users = table.list("run_users");
  agent.listen = table.get("listen", parse_listen_address);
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

void read_server_table(const TomlTable& table, ServerConfig& server) {
  server.url = table.get("url", parse_safe_url);
  table.update("user", parse_text, server.user);
  for (const auto& [key, path] : {std::pair{"ca_file", &server.ca_file},
                                  {"token_file", &server.token_file},
                                  {"munge_socket", &server.munge_socket},
                                  {"tls_certificate", &server.tls_certificate},
                                  {"tls_key", &server.tls_key}}) {
    *path = table.get(key, path_in(table));
  }
  if (server.tls_certificate) table.require("tls_key");
  if (server.tls_key) table.require("tls_certificate");
  table.update("name", parse_text, server.name);
  table.update("listen", parse_listen_address, server.listen);
  table.update("state_dir", path_in(table), server.state_dir);
  table.update("munge", parse_bool, server.munge);
  server.administrators = table.list("administrators");
  server.viewers = table.list("viewers");
  table.update("report_interval", duration_in(0.1 * units::s, units::min), server.report_interval);
  server.retention = table.get("retention", parse_retention);
}

Result<std::string> parse_license_name(std::string_view text) {
  const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  return bad_input("use letters, digits and underscores, such as watts");
}

void read_budget_table(const TomlTable& table, BudgetConfig& budget) {
  budget.protected_partitions = table.list("protected_partitions");
  budget.max_slowdown = table.get("max_slowdown", share_in(0, 10));
  table.update("least_slowdown", share_in(0, 10), budget.least_slowdown);
  budget.host_power = table.get("host_power", parse_power);
  table.update("other_power", parse_power, budget.other_power);
  table.update("confirm_within", duration_in(0.5 * units::s, 10 * units::min),
               budget.confirm_within);
  table.update("lease", duration_in(units::s, units::day), budget.lease);
  budget.license = table.get("license", parse_license_name);
}

void read_starts_table(const TomlTable& table, StartsConfig& starts) {
  table.update("enabled", parse_bool, starts.enabled);
  table.update("interval", duration_in(0.2 * units::s, 10 * units::min), starts.interval);
  table.update("most_share", share_in(0.01, 1), starts.most_share);
}

Result<void> read_config_file(Config& config) {
  const TomlTable file = TRY(TomlTable::read(config.path));
  config.profiles = ProfileBook::read(file);
  read_node_table(file, config);
  read_slurm_table(file.table("slurm"), config.profiles, config.slurm);
  read_agent_table(file.table("agent"), config.agent);
  read_server_table(file.table("server"), config.server);
  read_budget_table(file.table("budget"), config.budget);
  read_starts_table(file.table("starts"), config.starts);
  config.accounting = read_accounting_config(file);
  config.meter.bucket = std::min(config.meter.bucket, config.accounting.grid_step);
  read_meter_table(file.table("meter"), config.meter);
  return file.finish();
}

std::pair<Config, Result<void>> assemble_config(const NodeSettings& settings) {
  const auto slurm_name = environment("SLURMD_NODENAME");
  Config config{.node_name = slurm_name.value_or(short_host_name()),
                .host_name = short_host_name(),
                .named_by_host = !slurm_name,
                .state_dir = paths::state,
                .nvml_library = system_nvml_library};
  // As in slurm.conf, %n is the node's name.
  const auto for_node = [&](const std::string& path) {
    return replace_all(path, "%n", config.node_name);
  };
  if (settings.config || file_exists(paths::config)) {
    config.path = settings.config ? for_node(settings.config->text) : paths::config;
  }
  Result<void> outcome = config.path.empty() ? Result<void>{} : read_config_file(config);
  config.broken = !outcome;
  config.state_dir = for_node(settings.state_dir ? settings.state_dir->text : config.state_dir);
  config.nvml_library =
      for_node(settings.nvml_library ? settings.nvml_library->text : config.nvml_library);
  config.slurm.jobs_directory = for_node(config.slurm.named_jobs_directory.value_or(
      can_write_folder(job_folder::usual_parent) ? job_folder::usual_parent
                                                 : config.state_dir + "/jobs"));
  add_saved_profiles(config.profiles, saved_profile_folders(config.path, config.state_dir));
  return {std::move(config), std::move(outcome)};
}

}  // namespace

std::string Config::runtime_dir() const { return runtime_folder_for(state_dir); }

std::optional<ClockRange> Config::site_lock_of(std::string_view device_name) const {
  const SiteLock* closest = closest_to_device(site_locks, device_name);
  return closest == nullptr ? std::nullopt : std::optional(closest->clock);
}

Result<Config> load_config(const NodeSettings& settings) {
  auto [config, outcome] = assemble_config(settings);
  TRY(std::move(outcome));
  return std::move(config);
}

Config config_despite_errors(const NodeSettings& settings) {
  return assemble_config(settings).first;
}

}  // namespace joulepod
