#include "apps/cli/doctor/doctor.hpp"

#include "apps/cli/doctor/kubernetes_checks.hpp"
#include "apps/cli/doctor/slurm_checks.hpp"
#include "apps/config/accounting.hpp"
#include "base/formats/human.hpp"
#include "base/os/http_client.hpp"
#include "base/os/local_socket.hpp"
#include "inputs/hardware/catalog_file.hpp"
#include "inputs/slurm_conf/conf_file.hpp"
#include "inputs/slurm_conf/private_data.hpp"
#include "operation/activity/waste_config.hpp"
#include "operation/node/file_access.hpp"
#include "operation/node/host_sensors.hpp"
#include "operation/node/privacy.hpp"
#include "operation/schedulers/local/job_requests.hpp"
#include "operation/wire/credentials.hpp"

namespace joulepod {
namespace {

class Doctor {
 public:
  explicit Doctor(Config config) : config_(std::move(config)) {}

  std::vector<Checkup> run() {
    check_config();
    check_machine();
    const bool has_kubernetes = config_.kubernetes.enabled;
    if (has_kubernetes) check_kubernetes(config_.kubernetes, config_.node_name, checkups_);
    if (!has_kubernetes || find_slurm_conf()) check_slurm(config_, checkups_);
    check_privacy();
    if (config_.server.url) {
      check_server(*config_.server.url);
      if (!has_kubernetes) check_server_user();
    }
    return std::move(checkups_.list);
  }

 private:
  void check_config() {
    const auto catalog =
        config_.mistake ? Failure(*config_.mistake) : load_catalog(config_.catalogs);
    if (!catalog) {
      checkups_.add("config", CheckLevel::error, catalog.error().message,
                    "correct it; until then the programs that use that section do not work");
    } else if (const auto map = check_hardware_map(config_.accounting.hardware, *catalog); !map) {
      checkups_.add("config", CheckLevel::error, map.error().message,
                    "name a system of the catalogue");
    } else {
      checkups_.add("config", CheckLevel::ok,
                    config_.path.empty() ? "no file, so the defaults hold" : config_.path);
    }
  }

  void check_machine() {
    const Watchdog watchdog(config_.timeout);
    if (const auto gpus = local_.hardware.gpus()) {
      check_gpus(**gpus);
      check_settings();
    } else {
      checkups_.add("driver", CheckLevel::error, gpus.error().message,
                    "see that nvidia-smi works on this node");
    }
    check_permissions();
    check_host_power();
  }

  void check_gpus(const GpuSet& set) {
    checkups_.expect("driver", !set.gpus.empty(),
                     fmt::format("{}, with {} GPUs", set.driver, set.gpus.size()),
                     CheckLevel::error, "NVML finds no GPU", "see that nvidia-smi lists them");
    for (const std::string& lost : set.unreachable) {
      checkups_.add("driver", CheckLevel::error, lost,
                    "look for Xid errors in dmesg; reset the GPU or reboot");
    }
    if (set.partial) {
      checkups_.add(
          "driver", CheckLevel::warning,
          "NVML hides some of this node's GPUs, so they are not checked",
          "run doctor outside any job or container, and see that nvidia-smi lists them all");
    }
    if (set.gpus.empty()) return;
    const auto all = [&](const auto& holds) {
      return std::ranges::all_of(set.gpus, [&](const auto& gpu) { return holds(*gpu); });
    };
    checkups_.expect(
        "persistence", all([](Gpu& gpu) { return gpu.abilities().persistent != false; }), "on",
        CheckLevel::warning,
        "persistence mode is off, so the driver forgets a profile before the job starts",
        "systemctl enable --now nvidia-persistenced, or nvidia-smi -pm 1");
    const bool native = all([](Gpu& gpu) { return !gpu.abilities().native.empty(); });
    checkups_.expect(
        "profiles", native || all([](Gpu& gpu) { return gpu.abilities().power.has_value(); }),
        native ? "native" : "emulated with power caps and clock ceilings", CheckLevel::warning,
        "the power cap cannot be set", "use a data-centre GPU and driver, or set observe = true");
    checkups_.expect("energy", all([](Gpu& gpu) { return gpu.read().energy_mj.has_value(); }),
                     "every GPU has a counter", CheckLevel::warning, "a GPU has no energy counter",
                     "run the agent, which integrates its power");
    if (config_.waste.enabled) check_activity(set);
  }

  void check_activity(const GpuSet& set) {
    for (const auto& gpu : set.gpus) gpu->counters(GpmWindow::activity);
    pause_for(shortest_sample_interval);
    bool has_utilisation = true;
    bool has_gpm = true;
    for (const auto& gpu : set.gpus) {
      const GpuCounters counters = gpu->counters(GpmWindow::activity);
      has_utilisation = has_utilisation && counters.utilisation;
      has_gpm = has_gpm && counters.dram;
    }
    std::string seen = has_gpm ? "by utilisation, power and GPM's counters"
                               : "by utilisation and power, without GPM";
    if (!has_utilisation) seen = "unknown on a GPU that gives no utilisation, as under MIG";
    checkups_.add("activity", CheckLevel::ok, seen);
  }

  void check_settings() {
    const auto report = local_.node.update({.all_gpus = true, .dry_run = true});
    if (!report && sees_only_own_jobs(config_))
      return checkups_.add("journal", CheckLevel::warning, report.error().message, "use sudo");
    if (!report)
      return checkups_.add("journal", CheckLevel::error, report.error().message,
                           "do as the message says");
    for (const GpuStatus& gpu : report->gpus) {
      const std::string name = fmt::format("GPU {}", gpu.identity.index);
      if (gpu.error) {
        checkups_.add("settings", CheckLevel::error, name + ": " + *gpu.error,
                      "reset the GPU or reboot");
      } else if (gpu.applied != (config_.observe ? gpu.baseline : gpu.wanted)) {
        checkups_.add("settings", CheckLevel::warning,
                      fmt::format("{} has {}, but should have {}", name, describe(gpu.applied),
                                  describe(gpu.wanted)),
                      "start the agent, or run joulepod profile restore");
      }
    }
    check_baselines(*report);
    is_capped_ = std::ranges::any_of(
        report->gpus, [](const GpuStatus& gpu) { return gpu.capped_for.has_value(); });
    const std::size_t waiting =
        local_.storage.load().value_or(NodeState{}).meter.outbox.rows.size();
    checkups_.expect("journal", waiting < 200, "readable", CheckLevel::warning,
                     fmt::format("{} rows of usage are waiting for the ledger", waiting),
                     "see what joulepod jobs says about the ledger");
  }

  /// Warns of low baselines, since a cap that another tool left behind looks like the site's own.
  void check_baselines(const NodeReport& report) {
    std::map<std::string, std::vector<std::string>> indices_by_finding;
    for (const GpuStatus& gpu : report.gpus) {
      if (!gpu.has_low_baseline()) continue;
      const std::string finding =
          fmt::format("the baseline cap is {}, under the default of {}",
                      format(*gpu.baseline.limit), format(gpu.range->factory));
      indices_by_finding[finding].push_back(std::to_string(gpu.identity.index));
    }
    for (const auto& [finding, indices] : indices_by_finding) {
      checkups_.add("baseline", CheckLevel::warning,
                    fmt::format("GPU {}: {}", join(indices, ","), finding),
                    "if the site did not set that, run joulepod profile restore --to-default");
    }
  }

  void check_permissions() {
    const auto state = Folder::open(config_.state_dir, Folder::Missing::fail);
    const bool agent = state && ask_local_server(*state, agent_socket_name, "", units::s);
    checkups_.expect("permissions", ::geteuid() == 0, "root", CheckLevel::warning,
                     "only root can set a GPU; you can observe, or go through the agent",
                     "use sudo");
    const auto status = state ? state->status_of(".") : std::nullopt;
    if (status && (status->st_mode & (S_IWGRP | S_IWOTH)) != 0) {
      checkups_.add("permissions", CheckLevel::error,
                    "other users can write in " + config_.state_dir,
                    "chmod go-w " + shell_word(config_.state_dir));
    }
    checkups_.expect(
        "agent", agent, "running", CheckLevel::warning,
        "not running: hooks work, but nothing repairs drift or changes a profile mid-job",
        "systemctl enable --now joulepod-agent");
    if (is_capped_ && !agent) {
      checkups_.add("agent", CheckLevel::error,
                    "a power budget caps the GPUs, and with no agent that outlasts its limit",
                    "start the agent, or run joulepod profile restore --lift-ceiling");
    }
  }

  void check_privacy() {
    const auto slurm_conf = find_slurm_conf();
    const auto hides_jobs = slurm_conf ? slurm_hides_jobs(*slurm_conf) : std::nullopt;
    if (!hides_jobs.value_or(jobs_are_private(config_))) return;
    checkups_.expect(
        "privacy", files_to_close(config_).empty(),
        "Slurm has PrivateData=jobs, so users see only their own, through the agent",
        CheckLevel::warning,
        "Slurm has PrivateData=jobs, but users can still read this node's files",
        "start the agent, or run sudo joulepod jobs --local; the next hook also closes them");
  }

  void check_host_power() {
    const HostReading reading = read_host_sensors(config_.meter);
    std::string source = "estimated, as no sensor can be read";
    if (read_bmc(config_.meter)) {
      source = "measured by the BMC, while the agent runs";
    } else if (reading.node_power) {
      source = "measured by hwmon";
    } else if (!reading.rapl.empty()) {
      source = "CPUs and memory measured by RAPL; the rest estimated";
    }
    checkups_.add("host power", CheckLevel::ok, std::move(source));
  }

  void check_server(const std::string& url) {
    const auto answer = HttpClient().call(
        {.url = url + "/healthz", .ca_file = config_.server.ca_file, .timeout = 3 * units::s});
    checkups_.expect(
        "server", answer && answer->status == 200,
        "it answers; the agent's log says if it refuses the agent", CheckLevel::warning,
        "it does not answer, so the node keeps its profiles and its shares of the limits: " +
            (answer ? url : answer.error().message),
        "start it, or correct [server] url and ca_file");
  }

  /// A MUNGE credential is restricted to the uid that may decode it, so this host must know the
  /// server's uid.
  void check_server_user() {
    if (!config_.server.munge || server_uid(config_.server)) return;
    if (!environment("JOULEPOD_TOKEN").value_or("").empty()) return;
    // The config's token is the agent's alone.
    const bool agent_has_token = config_.server.token_file.has_value();
    checkups_.add(
        "server", agent_has_token ? CheckLevel::warning : CheckLevel::error,
        fmt::format("this host has no user {}, so {} cannot sign in to the server with MUNGE",
                    quote(config_.server.user),
                    agent_has_token ? "commands" : "commands and the agent"),
        fmt::format("set [server] user to the number that id -u {} prints on the server's host",
                    shell_word(config_.server.user)));
  }

  Config config_;
  LocalNode local_{config_};
  Checkups checkups_;
  bool is_capped_ = false;
};

}  // namespace

void Checkups::add(std::string check, CheckLevel severity, std::string message,
                   std::string remedy) {
  list.push_back({.check = std::move(check),
                  .severity = severity,
                  .message = std::move(message),
                  .remedy = std::move(remedy)});
}

void Checkups::expect(const char* check, bool holds, std::string good, CheckLevel severity,
                      std::string bad, std::string remedy) {
  if (holds) return add(check, CheckLevel::ok, std::move(good));
  add(check, severity, std::move(bad), std::move(remedy));
}

std::vector<Checkup> check_node(const NodeSettings& settings) {
  return Doctor(config_despite_errors(settings, whole_config)).run();
}

}  // namespace joulepod
