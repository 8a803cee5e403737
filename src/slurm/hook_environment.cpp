#include "slurm/hook_environment.hpp"

#include <algorithm>
#include <cmath>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "formats/values.hpp"
#include "os/process.hpp"

namespace joulepod {
namespace {

std::optional<JobEstimate> estimate_in(const std::string& text) {
  if (text.empty() || text.size() > limits::estimate_bytes) return std::nullopt;
  const auto estimate = parse_record<JobEstimate>("the estimate", text);
  const bool sound =
      estimate && estimate->duration >= units::s && estimate->longest <= limits::planning_window &&
      estimate->duration <= estimate->longest && estimate->shortest <= estimate->duration &&
      estimate->shortest >= Duration{} && estimate->it_energy >= units::J;
  return sound ? std::optional(*estimate) : std::nullopt;
}

}  // namespace

Result<HookEnvironment> read_hook_environment() {
  const auto text = [](const char* name) { return environment(name).value_or(""); };
  HookEnvironment hook{.job_id = environment("SLURM_JOB_ID").value_or(text("SLURM_JOBID")),
                       .cluster = text("SLURM_CLUSTER_NAME"),
                       .user = text("SLURM_JOB_USER"),
                       .account = text("SLURM_JOB_ACCOUNT"),
                       .partition = text("SLURM_JOB_PARTITION"),
                       .nodes = environment("SLURM_JOB_NODELIST").value_or(text("SLURM_NODELIST")),
                       .restart_count = text("SLURM_JOB_RESTART_COUNT"),
                       .comment = text("SLURM_JOB_COMMENT"),
                       .profile = environment("SPANK_POWER_PROFILE"),
                       .gpus = text("SLURM_JOB_GPUS"),
                       .slurm_conf = text("SLURM_CONF")};
  if (hook.job_id.empty() || hook.job_id.size() > 20 ||
      !std::ranges::all_of(hook.job_id, is_digit)) {
    return bad_input("SLURM_JOB_ID is {}; slurmd runs this command, see joulepod slurm setup",
                     hook.job_id.empty() ? "not set" : quote(hook.job_id));
  }
  if (const auto uid = number_in(0, 4294967294)(text("SLURM_JOB_UID"))) {
    hook.uid = static_cast<uid_t>(*uid);
  }
  if (const auto share = share_in(0, 10)(text("SPANK_MAX_SLOWDOWN"))) hook.max_slowdown = *share;
  hook.estimate = estimate_in(text("SPANK_JOULEPOD_ESTIMATE"));
  const std::string visible = text("CUDA_VISIBLE_DEVICES");
  if (contains(visible, "GPU-") || contains(visible, "MIG-") ||
      (hook.gpus.empty() && !visible.empty() && is_digit(visible.front()))) {
    hook.gpus = visible;
  }
  if (const std::string sluid = text("SLURM_JOB_SLUID"); fold(sluid) == lower(sluid))
    hook.sluid = sluid;
  // A hook is not told Slurm's release, but 22.05 gives it no start time.
  hook.slices_come_last = environment("SLURM_JOB_START_TIME").has_value();
  hook.shares_gpus =
      environment("SLURM_SHARDS_ON_NODE") || environment("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE");
  return hook;
}

}  // namespace joulepod
