#include "operation/schedulers/slurm/hook_environment.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/core/utf8.hpp"
#include "base/formats/values.hpp"
#include "base/os/process.hpp"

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

std::optional<std::int64_t> id_in_variable(const char* name) {
  // Slurm's NO_VAL, which stands for "none", is the next number.
  const auto id = number_in(0, 4294967293)(environment(name).value_or(""));
  return id ? std::optional(static_cast<std::int64_t>(*id)) : std::nullopt;
}

/// Where Slurm gives only the first part's id. It numbers the parts in a row, but in a federation,
/// whose ids have the cluster above their 26th bit, it need not.
std::optional<std::int64_t> het_offset_from_ids(std::int64_t first_part) {
  constexpr std::int64_t most_parts = 128;
  constexpr std::int64_t first_federated_id = std::int64_t{1} << 26;
  const auto id = id_in_variable("SLURM_JOB_ID");
  if (!id || *id >= first_federated_id) return std::nullopt;
  const std::int64_t offset = *id - first_part;
  return offset >= 0 && offset < most_parts ? std::optional(offset) : std::nullopt;
}

std::optional<std::string> alias_in_environment() {
  const auto array = id_in_variable("SLURM_ARRAY_JOB_ID");
  const auto task = id_in_variable("SLURM_ARRAY_TASK_ID");
  if (array > 0 && task) return fmt::format("{}_{}", *array, *task);
  const std::int64_t first_part = id_in_variable("SLURM_HET_JOB_ID").value_or(0);
  if (first_part == 0) return std::nullopt;
  auto offset = id_in_variable("SLURM_HET_JOB_OFFSET");
  if (!offset) offset = het_offset_from_ids(first_part);
  return offset ? std::optional(fmt::format("{}+{}", first_part, *offset)) : std::nullopt;
}

}  // namespace

Result<HookEnvironment> read_hook_environment() {
  const auto text = [](const char* name) { return environment(name).value_or(""); };
  HookEnvironment hook{.job_id = environment("SLURM_JOB_ID").value_or(text("SLURM_JOBID")),
                       .cluster = text("SLURM_CLUSTER_NAME"),
                       .user = text("SLURM_JOB_USER"),
                       .account = text("SLURM_JOB_ACCOUNT"),
                       .partition = text("SLURM_JOB_PARTITION"),
                       .node = text("SLURMD_NODENAME"),
                       .nodes = environment("SLURM_JOB_NODELIST").value_or(text("SLURM_NODELIST")),
                       .restart_count = text("SLURM_JOB_RESTART_COUNT"),
                       .comment = text("SLURM_JOB_COMMENT"),
                       .profile = environment("SPANK_POWER_PROFILE"),
                       .gpus = text("SLURM_JOB_GPUS"),
                       .slurm_conf = text("SLURM_CONF"),
                       .cpus_per_node = text("SLURM_JOB_CPUS_PER_NODE")};
  if (hook.job_id.empty() || hook.job_id.size() > 20 ||
      !std::ranges::all_of(hook.job_id, is_digit)) {
    return bad_input("SLURM_JOB_ID is {}; slurmd runs this command, see joulepod slurm setup",
                     hook.job_id.empty() ? "not set" : quote(hook.job_id));
  }
  hook.alias = alias_in_environment();
  hook.name = cut_text(text("SLURM_JOB_NAME"), limits::name_bytes);
  if (const auto uid = number_in(0, 4294967294)(text("SLURM_JOB_UID"))) {
    hook.uid = static_cast<uid_t>(*uid);
  }
  if (const auto share = share_in(0, 10)(text("SPANK_MAX_SLOWDOWN"))) hook.max_slowdown = *share;
  hook.accepts_idle_clock = text("SPANK_LOWER_IDLE_CLOCK") == "1";
  hook.estimate = estimate_in(text("SPANK_JOULEPOD_ESTIMATE"));
  const std::string visible = text("CUDA_VISIBLE_DEVICES");
  if (contains(visible, "GPU-") || contains(visible, "MIG-") ||
      (hook.gpus.empty() && !visible.empty() && is_digit(visible.front()))) {
    hook.gpus = visible;
  }
  if (const std::string sluid = text("SLURM_JOB_SLUID"); fold(sluid) == lower(sluid))
    hook.sluid = sluid;
  // A hook cannot see Slurm's release, but 22.05 is recognised by not setting this variable.
  hook.slices_come_last = environment("SLURM_JOB_START_TIME").has_value();
  hook.shares_gpus =
      environment("SLURM_SHARDS_ON_NODE") || environment("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE");
  return hook;
}

}  // namespace joulepod
