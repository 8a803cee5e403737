#include "planning/plan/launch.hpp"

#include <cmath>

#include "planning/plan/layouts.hpp"

namespace joulepod {
namespace {

/// One job in ten runs past the slow end of its range, and Slurm would kill it there.
constexpr double time_limit_margin = 1.1;

std::string slurm_time(Duration duration) {
  const auto minutes = std::llround(std::ceil(duration / units::min));
  const std::string clock = fmt::format("{:02}:{:02}:00", minutes / 60 % 24, minutes % 60);
  return minutes >= 1440 ? fmt::format("{}-{}", minutes / 1440, clock) : clock;
}

std::vector<std::string> precision_flags(Precision precision) {
  switch (precision) {
    case Precision::fp16:
      return {"--fp16"};
    case Precision::fp8:
      return {"--bf16", "--fp8-format hybrid"};
    case Precision::mxfp8:
      return {"--bf16", "--fp8-format e4m3", "--fp8-recipe mxfp8"};
    case Precision::nvfp4:
      return {"--bf16", "--fp4-format e2m1", "--fp4-recipe nvfp4"};
    case Precision::bf16:
      break;
  }
  return {"--bf16"};
}

std::vector<std::string> sharding_flags(Sharding sharding) {
  if (sharding == Sharding::none) return {"--overlap-grad-reduce"};
  std::vector<std::string> flags{"--use-distributed-optimizer", "--overlap-grad-reduce",
                                 "--overlap-param-gather"};
  if (sharding == Sharding::zero1) return flags;
  flags.insert(
      flags.end(),
      {"--use-megatron-fsdp", "--no-gradient-accumulation-fusion", "--ckpt-format fsdp_dtensor",
       sharding == Sharding::fsdp ? "--data-parallel-sharding-strategy optim_grads_params"
                                  : "--data-parallel-sharding-strategy optim_grads"});
  return flags;
}

std::vector<std::string> recompute_flags(Recompute recompute) {
  if (recompute == Recompute::none) return {};
  if (recompute == Recompute::selective) return {"--recompute-granularity selective"};
  return {"--recompute-granularity full", "--recompute-method uniform", "--recompute-num-layers 1"};
}

}  // namespace

std::vector<std::string> sbatch_options(const Contender& job, Instant start, const Cluster& cluster,
                                        Instant now) {
  const int nodes = cluster.nodes_for(job.gpus);
  std::vector<std::string> options{fmt::format("--nodes={}", nodes),
                                   fmt::format("--gres=gpu:{}", job.gpus / nodes),
                                   "--time=" + slurm_time(time_limit_margin * job.longest)};
  if (start != now) options.push_back("--begin=" + replace_all(format_rfc3339(start), "Z", ""));
  if (job.profile != Profile::standard) {
    options.push_back(fmt::format("--power-profile={}", name_of(job.profile)));
  }
  return options;
}

std::vector<std::string> sbatch_options(const PlanOutcome& outcome, const Cluster& cluster,
                                        Instant now) {
  return sbatch_options(outcome.option.contender(), outcome.period.begin, cluster, now);
}

double steps_to_run(const Job& job, double steps_factor) {
  return std::ceil(job.steps * steps_factor * (1 - 1e-12));
}

std::vector<std::string> megatron_flags(const Job& job, const Layout& layout, double steps_factor) {
  const int separate_replicas = layout.sync_interval > 1 ? layout.dp : 1;
  const Training& training = std::get<ModelledStep>(job.step).training;
  std::vector<std::string> flags{fmt::format("--tensor-model-parallel-size {}", layout.tp),
                                 fmt::format("--pipeline-model-parallel-size {}", layout.pp)};
  const auto add = [&](const std::vector<std::string>& more) {
    flags.insert(flags.end(), more.begin(), more.end());
  };
  if (layout.vp > 1) {
    add({fmt::format("--num-layers-per-virtual-pipeline-stage {}",
                     stage_layers(training.model, layout.pp).value() / layout.vp)});
  }
  if (training.model.layers % layout.pp != 0) {
    add({"--account-for-embedding-in-pipeline-split", "--account-for-loss-in-pipeline-split"});
  }
  if (layout.cp > 1) add({fmt::format("--context-parallel-size {}", layout.cp)});
  if (layout.ep > 1) add({fmt::format("--expert-model-parallel-size {}", layout.ep)});
  if (layout.tp > 1) add({"--sequence-parallel", "--tp-comm-overlap"});
  add({fmt::format("--micro-batch-size {}", layout.micro_batch),
       fmt::format("--global-batch-size {}", training.global_batch / separate_replicas),
       fmt::format("--seq-length {}", training.seq_len),
       fmt::format("--train-iters {:.0f}", steps_to_run(job, steps_factor))});
  add(precision_flags(training.precision));
  // Local steps reduce no gradients across replicas, so there is nothing to overlap.
  if (layout.sync_interval == 1) add(sharding_flags(layout.sharding));
  add(recompute_flags(layout.recompute));
  return flags;
}

}  // namespace joulepod
