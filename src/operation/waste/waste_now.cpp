#include <algorithm>

#include "operation/waste/waste.hpp"

namespace joulepod {
namespace {

bool is_admitted(const LiveJob::Part& part, const UsageFilter& filter) {
  const JobStay& stay = part.job->stay;
  const bool is_on_the_nodes = !filter.nodes || filter.nodes->contains(part.report->node) ||
                               filter.nodes->contains(stay.node);
  return is_on_the_nodes && filter.admits({.kind = {.use = Use::job, .profile = part.job->applied},
                                           .owner = stay.owner});
}

/// From its sampled power, and the catalogue's for its share of the host.
Tally tally_of_spell(const HeldGpu& gpu, const LiveJob::Part& part, Instant now,
                     const FactorIndex& factors) {
  const Duration gpu_time = gpu.share * gpu.activity.lasted;
  const Amounts amounts{.gpu_ms = to_ms(gpu_time),
                        .gpu_mj = to_mj(gpu.activity.power * gpu_time),
                        .host_mj = to_mj(part.job->stay.usual_host_power * gpu_time)};
  const UsageGroup usage{.amounts = amounts,
                         .segments = {{.start_ms = to_ms(now - gpu.activity.lasted) - 1,
                                       .end_ms = to_ms(now),
                                       .it_mj = amounts.gpu_mj + amounts.host_mj}}};
  const UsageKind kind{.use = Use::job,
                       .gpu_method = Method::integrated,
                       .host_method = amounts.host_mj > 0 ? Method::estimated : Method::unknown,
                       .simulated = part.report->simulated,
                       .activity = gpu.activity.activity};
  return Tally::of(usage, kind, factors, NAN);
}

WastefulJob row_of_live_job(const LiveJob& job, const WasteQuery& query, const FactorIndex& factors,
                            WasteReport& report) {
  const JobStay& stay = job.stay();
  WastefulJob row{.job_id = stay.job_id,
                  .job_name = stay.name,
                  .owner = stay.owner,
                  .state = reported_as(JobState::running).text};
  row.name = stay.alias.value_or(stay.job_id);
  for (const LiveJob::Part& part : job.parts) {
    if (!is_admitted(part, query.filter)) continue;
    report.simulated = report.simulated || part.report->simulated;
    for (const HeldGpu& gpu : part.job->claims) {
      const Activity activity = gpu.activity.activity;
      row.current.add(gpu.activity);
      if (!is_waste(activity)) continue;
      const Tally tally = tally_of_spell(gpu, part, query.now, factors);
      row.gpu_time[activity] += gpu.share * gpu.activity.lasted;
      row.wasted.add(tally);
      row.wasted_power += gpu.share * gpu.activity.power;
      report.causes[activity].add(tally);
    }
  }
  return row;
}

void count_unheld_gpus(const AgentReports& reports, const UsageFilter& filter,
                       WasteReport& report) {
  if (filter.user || filter.account || filter.partition || filter.profile) return;
  bool knows_power = true;
  Power power;
  for (const auto& node : reports) {
    if (node->gpus.empty() || (filter.nodes && !filter.nodes->contains(node->node))) continue;
    report.unheld_gpus = report.unheld_gpus.value_or(0);
    for (const ReportedGpu& gpu : node->gpus) {
      if (!gpu.jobs.empty()) continue;
      ++*report.unheld_gpus;
      knows_power = knows_power && gpu.power;
      power += gpu.power.value_or(Power{});
    }
  }
  if (report.unheld_gpus && knows_power) report.unheld_power = power;
}

}  // namespace

Result<WasteReport> waste_now(const AgentReports& reports, const WasteQuery& query,
                              const FactorSource& source) {
  const std::vector<LiveJob> jobs = live_jobs(reports);
  Duration longest;
  for (const LiveJob& job : jobs) longest = std::max(longest, job.activity.longest_waste);
  // A node's report must not make the server price decades.
  const Instant begin =
      floor_to(query.now - std::min(longest, 366 * units::day), units::s) - units::s;
  const FactorIndex factors(TRY(source({begin, query.now + units::s}, {})));

  WasteReport report{.is_now = true, .order = query.order, .sources = {factors.factors().sources}};
  OwnerSums owners;
  for (const LiveJob& job : jobs) {
    WastefulJob row = row_of_live_job(job, query, factors, report);
    if (row.current.all_gpus() == 0) continue;
    if (const auto straggler = job.straggler())
      report.stragglers.push_back({.job_id = row.job_id, .straggler = *straggler});
    report.total.add(row);
    owners.add(row.owner, row);
    if (row.current.wasted_gpus() > 0) report.jobs.push_back(std::move(row));
  }
  report.period = {query.now - report.total.current.longest_waste, query.now};
  report.wasteful_jobs = report.jobs.size();
  rank_rows(report.jobs, query);
  owners.rank_into(report, query);
  count_unheld_gpus(reports, query.filter, report);
  return report;
}

}  // namespace joulepod
