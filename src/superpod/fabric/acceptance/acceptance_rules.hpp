#pragma once

#include "inputs/logs/nccl_output.hpp"
#include "model/pod/collective.hpp"
#include "superpod/fabric/acceptance/acceptance.hpp"
#include "superpod/fabric/acceptance/dcgm_diag.hpp"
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
    return share < error_below ? Grade::fail : share < warning_below ? Grade::warning : Grade::pass;
  }
};

Result<AcceptanceRules> load_acceptance_rules();

/// Sets the verdict's grade, unless it has a worse one, and adds a finding unless it is a pass.
void record_grade(Grade grade, Verdict& verdict, Finding finding, Findings& findings);

Verdict judge_nccl(const NcclRun& run, const TestedHardware& hardware, const AcceptanceRules& rules,
                   Findings& findings);
Verdict judge_osu(const OsuRun& run, const TestedHardware& hardware, const AcceptanceRules& rules,
                  Findings& findings);
Verdict judge_diag(const DiagRun& run, Findings& findings);

}  // namespace joulepod
