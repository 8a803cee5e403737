#include "operation/ledger/unseen.hpp"

#include <set>

#include "base/formats/host_list.hpp"

namespace joulepod {

ImportedJob with_power_of(ImportedJob job, const Amounts& seen, const std::string& gpu_model) {
  if (seen.gpu_ms == 0) return job;
  job.gpu_model = gpu_model;
  job.gpu_power = from_mj(seen.gpu_mj) / from_ms(seen.gpu_ms);
  job.host_power = from_mj(seen.host_mj) / from_ms(seen.gpu_ms);
  return job;
}

std::vector<std::string> silent_nodes(const Attempt& attempt) {
  if (attempt.stays.empty() || attempt.is_elastic()) return {};
  std::set<std::string> with_stay;
  for (const AttemptStay& each : attempt.stays) with_stay.insert({each.node, each.stay.node});
  std::vector<std::string> nodes =
      expand_hosts(attempt.node_list).value_or(std::vector<std::string>{});
  // With as many stays as nodes, some go by other names than Slurm's.
  if (nodes.size() <= attempt.stays.size()) return {};
  const std::size_t missing = nodes.size() - attempt.stays.size();
  std::erase_if(nodes, [&](const std::string& node) { return with_stay.contains(node); });
  nodes.resize(std::min(nodes.size(), missing));
  return nodes;
}

std::vector<UnseenPart> unseen_parts(const Attempt& attempt, const Amounts& seen,
                                     const std::string& gpu_model) {
  if (attempt.stays.empty() || !attempt.period) return {};
  const JobStay& any_stay = attempt.stays.front().stay;
  ImportedJob whole{.job_id = attempt.job_id,
                    .owner = attempt.owner,
                    .period = *attempt.period,
                    .gpu_power = any_stay.usual_gpu_power,
                    .host_power = any_stay.usual_host_power};
  whole = with_power_of(std::move(whole), seen, gpu_model);

  std::vector<UnseenPart> parts;
  double all_gpus = 0;
  for (const AttemptStay& each : attempt.stays) {
    all_gpus += each.stay.gpus;
    const bool is_cut_short = !each.stay.finished && (each.lost || attempt.imported_gpus);
    if (!is_cut_short || attempt.end_of(each.stay) + attempt_slack >= attempt.period->end) continue;
    UnseenPart& rest = parts.emplace_back(UnseenPart{.node = each.node, .job = whole});
    rest.job.period = {each.stay.end, attempt.period->end + attempt.clock_error_of(each.stay)};
    rest.job.gpus = each.stay.gpus;
  }
  if (!attempt.settled || attempt.imported_gpus) return parts;
  whole.gpus = all_gpus / static_cast<double>(attempt.stays.size());
  for (const std::string& node : silent_nodes(attempt))
    parts.push_back({.node = node, .job = whole});
  return parts;
}

}  // namespace joulepod
