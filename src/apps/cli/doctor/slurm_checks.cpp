#include "apps/cli/doctor/slurm_checks.hpp"

#include "base/os/process.hpp"
#include "operation/schedulers/slurm/gres.hpp"
#include "operation/schedulers/slurm/setup/hook_lines.hpp"
#include "operation/schedulers/slurm/setup/operators.hpp"
#include "operation/schedulers/slurm/setup/plugstack.hpp"

namespace joulepod {
namespace {

constexpr const char* setup_remedy = "joulepod slurm setup --install, and follow what it prints";

class SlurmDoctor {
 public:
  SlurmDoctor(const Config& config, std::string path, std::vector<ConfLine> conf,
              Checkups& checkups)
      : config_(config), path_(std::move(path)), conf_(std::move(conf)), checkups_(checkups) {}

  void run() {
    const auto release = installed_slurm_release(path_);
    for (const char* hook : {"prolog", "epilog"})
      check_hook(hook, hook_lines(path_, conf_, hook, release));
    check_settings();
    check_plugin();
    check_gres();
    if (config_.server.url) check_operator();
  }

 private:
  void add(CheckLevel severity, std::string message, std::string remedy = "") {
    checkups_.add("slurm", severity, std::move(message), std::move(remedy));
  }

  void check_hook(const std::string& hook, const std::vector<HookLine>& lines) {
    checkups_.expect("slurm", std::ranges::any_of(lines, &HookLine::calls_joulepod),
                     "the " + hook + " calls joulepod", CheckLevel::error,
                     "no " + hook + " calls joulepod", setup_remedy);
    for (const HookLine& each : lines) {
      if (each.has_files) continue;
      add(CheckLevel::error,
          fmt::format("{}: there is no {} here, so a job would drain this node", each.line.where(),
                      each.path),
          "copy it from the host where it was set up");
    }
  }

  void check_settings() {
    checkups_.expect(
        "slurm", prolog_runs_at_allocation(conf_), "PrologFlags has Alloc", CheckLevel::error,
        "without PrologFlags=Alloc, the prolog runs late or never on a job's other nodes",
        "add Alloc to PrologFlags in " + path_);
    if (const ConfLine* line = line_with(conf_, "gpufreqdef")) {
      add(CheckLevel::warning,
          line->where() + ": GpuFreqDef sets clocks for every step, which undoes a clock ceiling",
          "remove GpuFreqDef, and ask users not to combine --gpu-freq with a profile");
    }
    if (config_.budget.license) {
      checkups_.expect("slurm", conf_lists(conf_, "schedulerparameters", "bf_licenses"),
                       "SchedulerParameters has bf_licenses", CheckLevel::warning,
                       "without bf_licenses, small jobs can starve a large one of watts",
                       "add bf_licenses to SchedulerParameters in " + path_);
    }
    checkups_.expect("slurm", find_program("squeue").has_value(), "squeue is on PATH",
                     CheckLevel::warning,
                     "without squeue, the agent cannot close a job whose epilog never ran",
                     "add Slurm's folder to PATH in the agent's unit");
  }

  void check_plugin() {
    const auto line = plugin_line_in(plugstack_path(path_, conf_));
    if (!line)
      return add(CheckLevel::warning, "there is no --power-profile, only the comment",
                 setup_remedy);
    if (!line->optional) {
      add(CheckLevel::warning,
          "the plugin is required, so a Slurm upgrade would stop all submissions",
          "make its line in plugstack.conf optional");
    }
    const std::string build =
        "build it for this Slurm with scripts/package --plugin, and install it";
    if (line->path.starts_with('/') && !file_exists(line->path))
      return add(CheckLevel::warning, "there is no plugin " + line->path, build);
    const auto trial = try_plugin(path_);
    if (!trial) {
      return add(CheckLevel::warning,
                 "cannot tell whether Slurm loads the plugin: " + trial.error().message,
                 "see that sbatch --help works here, and lists --power-profile");
    }
    checkups_.expect("slurm", trial->loaded, "sbatch has --power-profile", CheckLevel::error,
                     "Slurm refuses the plugin, so --power-profile fails: " + trial->complaint,
                     build);
  }

  void check_gres() {
    const std::string gres = config_.slurm.gres_conf.value_or(path_beside(path_, "gres.conf"));
    if (const auto devices = read_gres(gres, config_.node_name); !devices && file_exists(gres)) {
      add(CheckLevel::error, devices.error().message,
          "correct it; joulepod cannot tell which GPUs a job has");
    }
  }

  void check_operator() {
    const std::string& user = config_.server.user;
    const auto rights = slurm_rights_of(user, path_, conf_);
    if (!rights) {
      return add(CheckLevel::warning,
                 "cannot tell whether the server is a Slurm operator: " + rights.error().message,
                 "see that scontrol ping works here");
    }
    const std::string fault = fmt::format(
        "the server's user {} is no Slurm operator, so it cannot extend the time limit of a job "
        "that a power limit slows",
        user);
    const std::string name = shell_word(user);
    switch (*rights) {
      case SlurmRights::operates:
        return add(CheckLevel::ok, "the server may extend the time limits of capped jobs");
      case SlurmRights::ordinary:
        return add(CheckLevel::warning, fault,
                   fmt::format("sacctmgr modify user {} set adminlevel=operator", name));
      case SlurmRights::not_in_database:
        return add(CheckLevel::warning, fault,
                   fmt::format("sacctmgr add user {} account=root adminlevel=operator", name));
      case SlurmRights::no_database:
        return add(CheckLevel::warning, fault,
                   fmt::format("operators need slurmdbd; without it, run the server as Slurm's own "
                               "user {}, and name that as [server] user on every host",
                               printable(conf_value(conf_, "slurmuser").value_or("root"))));
    }
  }

  const Config& config_;
  std::string path_;
  std::vector<ConfLine> conf_;
  Checkups& checkups_;
};

}  // namespace

void check_slurm(const Config& config, Checkups& checkups) {
  const auto path = find_slurm_conf();
  if (!path)
    return checkups.add("slurm", CheckLevel::ok,
                        "no slurm.conf here; set SLURM_CONF if there is one");
  auto conf = read_conf(*path);
  if (!conf) {
    return checkups.add("slurm", CheckLevel::error, conf.error().message,
                        "set SLURM_CONF to the right file");
  }
  SlurmDoctor(config, *path, std::move(*conf), checkups).run();
}

}  // namespace joulepod
