#pragma once

#include "inputs/logs/nccl_output.hpp"
#include "model/pod/collective.hpp"
#include "superpod/fabric/acceptance/acceptance.hpp"
#include "superpod/fabric/acceptance/dcgm_output.hpp"
#include "superpod/fabric/acceptance/osu_output.hpp"

namespace joulepod {

/// catalog/acceptance.toml gives each with its source.
struct AcceptanceRules {
  double warning_below = 0;
  double error_below = 0;
  Bytes nccl_least_size, nccl_least_size_per_rank;
  double nccl_pair_share = 0;
  double osu_link_share = 0;
  Bytes osu_least_size;
  Duration host_latency, device_latency;
  FabricConstants fabric;

  /// `share` is how much of the expected speed was reached.
  [[nodiscard]] Grade grade(double share) const {
    if (share < error_below) return Grade::fail;
    return share < warning_below ? Grade::warning : Grade::pass;
  }
};

Result<AcceptanceRules> load_acceptance_rules();

Verdict judge_nccl(const NcclResult& result, const TestedHardware& hardware,
                   const AcceptanceRules& rules);
Verdict judge_osu(const OsuResult& result, const TestedHardware& hardware,
                  const AcceptanceRules& rules);
Verdict judge_diag(const DiagReport& report);

}  // namespace joulepod
