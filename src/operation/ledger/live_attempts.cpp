#include "operation/ledger/live_attempts.hpp"

namespace joulepod {
namespace {

bool is_asked_for(const LiveAttempt& live, const JobQuery& query, const std::vector<Label>& labels,
                  Instant now) {
  const UsageFilter& filter = query.filter;
  const Attempt& attempt = live.attempt;
  const auto is_named = [&](const std::string& id) { return attempt.has_id(id); };
  const auto is_on_the_nodes = [&](const AttemptStay& each) {
    return !filter.nodes || filter.nodes->contains(each.node) ||
           filter.nodes->contains(each.stay.node);
  };
  const auto is_admitted = [&](const UsageGroup& row) { return filter.admits(labels[row.label]); };
  return (query.ids.empty() || std::ranges::any_of(query.ids, is_named)) &&
         filter.from.value_or(now) <= now &&
         (!filter.to || attempt.period.value().begin < *filter.to) &&
         std::ranges::any_of(attempt.stays, is_on_the_nodes) &&
         (std::ranges::any_of(live.open_rows, is_admitted) ||
          std::ranges::any_of(live.estimate, is_admitted));
}

UsageGroup row_of(std::size_t label, std::size_t node, Period period, const Amounts& amounts) {
  const std::int64_t start_ms = to_ms(period.begin);
  return {.label = static_cast<std::int64_t>(label),
          .node = static_cast<std::int64_t>(node),
          .amounts = amounts,
          .segments = {{.start_ms = start_ms,
                        .end_ms = std::max(to_ms(period.end), start_ms + 1),
                        .it_mj = amounts.gpu_mj + amounts.host_mj}}};
}

void widen_to(const JobStay& stay, Attempt& attempt) {
  Period& period = attempt.period.value();
  if (!is_elastic(stay.attempt) && are_far_apart(period, {stay.start, stay.end})) return;
  period = period.extended_to({stay.start, stay.end});
}

Attempt attempt_from(const JobStay& stay) {
  return {.job_id = stay.job_id,
          .alias = stay.alias,
          .cluster = stay.cluster,
          .name = stay.name,
          .owner = stay.owner,
          .period = Period{stay.start, stay.end},
          .node_list = stay.node_list};
}

}  // namespace

std::vector<LiveAttempt> live_attempts(const LiveUsage& live, const JobQuery& query,
                                       std::vector<Label>& labels,
                                       std::vector<std::string>& nodes) {
  const auto number_of = [&](Label label) {
    labels.push_back(std::move(label));
    return labels.size() - 1;
  };
  std::map<std::pair<std::string, std::string>, LiveAttempt> by_job;
  for (const UsageBatch& batch : live.batches) {
    const std::size_t node = nodes.size();
    nodes.push_back(batch.node);
    for (const JobStay& stay : batch.stays) {
      LiveAttempt& job = by_job[{stay.cluster, stay.job_id}];
      if (job.attempt.stays.empty()) job.attempt = attempt_from(stay);
      job.attempt.stays.push_back({.node = batch.node, .stay = stay});
      widen_to(stay, job.attempt);
      const auto add_own = [&](const std::vector<UsageRow>& rows, std::vector<UsageGroup>& own) {
        for (const UsageRow& row : rows) {
          if (row.stay == stay.key())
            own.push_back(row_of(number_of({row.kind, stay.owner}), node, row.period, row.amounts));
        }
      };
      add_own(batch.rows, job.open_rows);
      add_own(live.held_rows, job.held_rows);
      const Period so_far{stay.start, std::max(stay.end, live.now)};
      const Duration gpu_time = stay.gpus * so_far.length();
      const auto method_for = [](Power usual) {
        return usual > Power{} ? Method::estimated : Method::unknown;
      };
      const UsageKind kind{.use = Use::job,
                           .profile = unknown_profile,
                           .gpu_method = method_for(stay.usual_gpu_power),
                           .host_method = method_for(stay.usual_host_power)};
      job.estimate.push_back(row_of(number_of({kind, stay.owner}), node, so_far,
                                    {.gpu_ms = to_ms(gpu_time),
                                     .gpu_mj = to_mj(stay.usual_gpu_power * gpu_time),
                                     .host_mj = to_mj(stay.usual_host_power * gpu_time)}));
    }
  }
  std::vector<LiveAttempt> attempts;
  for (auto& [key, job] : by_job) {
    if (is_asked_for(job, query, labels, live.now)) attempts.push_back(std::move(job));
  }
  std::ranges::sort(attempts, std::greater{},
                    [](const LiveAttempt& each) { return each.attempt.period.value().begin; });
  return attempts;
}

bool is_same_attempt(const Attempt& stored, const Attempt& live) {
  if (stored.job_id != live.job_id || stored.cluster != live.cluster || !stored.period)
    return false;
  const JobStay& stay = live.stays.front().stay;
  if (is_elastic(stay.attempt)) return true;
  const auto is_that_stay = [&](const AttemptStay& each) {
    return to_ms(each.stay.start) == to_ms(stay.start);
  };
  const bool same_restart_count =
      stored.stays.empty() || stored.stays[0].stay.attempt == stay.attempt;
  return std::ranges::any_of(stored.stays, is_that_stay) ||
         (same_restart_count && stored.period->end > live.period.value().begin + attempt_slack) ||
         (same_restart_count && stored.is_running() &&
          stored.period->end + attempt_slack > stay.start);
}

void add_live_stays(Attempt& stored, const Attempt& live) {
  const auto key_of = [](const std::string& node, const JobStay& stay) {
    return std::pair(node, is_elastic(stay.attempt) ? to_ms(stay.start) : 0);
  };
  std::map<std::pair<std::string, std::int64_t>, std::size_t> by_name;
  for (std::size_t i = 0; i < stored.stays.size(); ++i) {
    by_name[key_of(stored.stays[i].stay.node, stored.stays[i].stay)] = i;
    by_name[key_of(stored.stays[i].node, stored.stays[i].stay)] = i;
  }
  by_name.erase({"", 0});
  for (const AttemptStay& fresh : live.stays) {
    auto known = by_name.find(key_of(fresh.node, fresh.stay));
    if (known == by_name.end()) known = by_name.find(key_of(fresh.stay.node, fresh.stay));
    if (known == by_name.end()) {
      stored.stays.push_back(fresh);
    } else if (AttemptStay& old = stored.stays[known->second];
               !old.stay.finished && old.stay.end <= fresh.stay.end) {
      const std::vector<GpuUse> stored_use = std::move(old.stay.gpu_use);
      old = fresh;
      if (old.stay.gpu_use.empty()) old.stay.gpu_use = stored_use;
    }
    widen_to(fresh.stay, stored);
  }
}

}  // namespace joulepod
