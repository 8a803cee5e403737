#pragma once

#include <string>
#include <vector>

#include "base/core/quantity.hpp"
#include "operation/schedulers/slurm/setup/job_submit.hpp"
#include "operation/schedulers/slurm/setup/release.hpp"
#include "operation/schedulers/slurm/setup/setup_step.hpp"

namespace joulepod {

struct PowerSaveSettings {
  /// The site's own. Where one is empty, it is the one that slurm.conf names.
  std::optional<std::string> suspend_program;
  std::optional<std::string> resume_program;
  /// The least that Slurm must allow.
  Duration suspend_timeout;
  Duration resume_timeout;
  /// The plan is to be carried out, so the programs must be there.
  bool installs = false;
};

struct MailSettings {
  /// The site's own. Where it is empty, it is the one that Slurm uses now.
  std::optional<std::string> program;
  /// Added to `slurm mail`.
  std::vector<std::string> flags;
  /// The plan is to be carried out, so the program must be there.
  bool installs = false;
};

struct SetupOptions {
  /// The file need not exist, unless the changes are installed.
  std::string slurm_conf;
  std::optional<SlurmRelease> release;
  std::string program;
  std::string plugin;
  /// Added to both hooks' commands, and to the plugin's line.
  std::vector<std::string> hook_flags;
  std::vector<std::string> plugin_arguments;
  /// For the controller, if it is to attach licenses and record deadlines.
  std::optional<JobSubmitSettings> job_submit;
  /// For the controller, if idle nodes are to sleep.
  std::optional<PowerSaveSettings> power_save;
  /// For the controller, if the mail at a job's end is to carry its receipt.
  std::optional<MailSettings> mail;
  /// The administrator says that every node has the hooks' scripts.
  bool activate = false;
};

/// What is still to do for Slurm to call joulepod. A site's own hooks go on running.
struct SetupPlan {
  /// These do no harm on any host, in any order.
  std::vector<SetupStep> steps;
  /// These make Slurm call joulepod: lines of slurm.conf, and scripts that a pattern there matches.
  std::vector<SetupStep> activating_steps;
  /// The scripts that those lines name. Slurm drains a node that lacks one.
  std::vector<std::string> needed_on_nodes;
  /// Configless nodes get them from the controller.
  bool slurm_sends_scripts = false;
  /// `activating_steps` are held back, since other hosts may lack those scripts.
  bool awaits_activation = false;
  Warnings warnings;

  /// The steps that may be taken now.
  [[nodiscard]] std::vector<SetupStep> due_steps() const;
};

/// Whether the cluster may have nodes besides this host.
bool may_have_other_hosts(const std::vector<ConfLine>& conf);

Result<SetupPlan> plan_setup(const SetupOptions& options, const std::vector<ConfLine>& conf);

}  // namespace joulepod
