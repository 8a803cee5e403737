#include "operation/node/hidden_jobs.hpp"

namespace joulepod {
namespace {

/// What to write in place of "job ID", by that id.
using JobMentions = std::map<std::string, std::string>;

void replace_mentions(std::string& text, const JobMentions& mentions) {
  for (const auto& [id, replacement] : mentions) {
    const std::string mention = "job " + id;
    std::size_t at = text.find(mention);
    while (at != std::string::npos) {
      const std::size_t end = at + mention.size();
      const bool is_longer_id = end < text.size() && is_digit(text[end]);
      if (!is_longer_id) text.replace(at, mention.size(), replacement);
      at = text.find(mention, is_longer_id ? end : at + replacement.size());
    }
  }
}

void replace_mentions(std::vector<std::string>& texts, const JobMentions& mentions) {
  for (std::string& text : texts) replace_mentions(text, mentions);
}

/// A job's notes may name one that shared its GPU and has ended since, so they are removed.
void replace_mentions(NodeJob& job, const JobMentions& mentions) {
  replace_mentions(job.reasons, mentions);
  job.stay.notes.clear();
  job.slowed_by.reset();
  job.slowed_by_notified.reset();
}

NodeJob anonymous_job(const NodeJob& job, const std::map<std::string, std::string>& new_ids) {
  NodeJob anonymous;
  anonymous.stay.job_id = new_ids.at(job.id());
  anonymous.stay.finished = job.stay.finished;
  anonymous.claims = job.claims;
  if (new_ids.contains(job.parent)) anonymous.parent = new_ids.at(job.parent);
  anonymous.kind = job.kind;
  anonymous.request = job.request;
  anonymous.chose_profile = job.chose_profile;
  anonymous.max_slowdown = job.max_slowdown;
  anonymous.steering = job.steering;
  return anonymous;
}

}  // namespace

void hide_other_jobs(NodeReport& report, uid_t viewer) {
  JobMentions mentions;
  for (const NodeJob& job : report.jobs) {
    if (job.uid != viewer) mentions[job.id()] = "another user's job";
  }
  std::erase_if(report.jobs, [&](const NodeJob& job) { return job.uid != viewer; });
  for (NodeJob& job : report.jobs) replace_mentions(job, mentions);
  for (GpuStatus& gpu : report.gpus) {
    std::erase_if(gpu.jobs, [&](const std::string& id) { return mentions.contains(id); });
    if (mentions.contains(gpu.origin.job_id)) {
      gpu.origin.job_id.clear();
      gpu.origin.job_is_hidden = true;
    }
    replace_mentions(gpu.reasons, mentions);
  }
  replace_mentions(report.failures, mentions);
}

void hide_other_jobs(NodeState& state, uid_t viewer) {
  std::map<std::string, std::string> new_ids;
  JobMentions mentions;
  for (const NodeJob& job : state.jobs) {
    if (job.uid == viewer) continue;
    const std::string new_id = fmt::format("hidden-{}", new_ids.size() + 1);
    const bool is_new = new_ids.try_emplace(job.id(), new_id).second;
    if (is_new) mentions[job.id()] = "job " + new_id;
  }
  for (NodeJob& job : state.jobs) {
    if (job.uid != viewer) job = anonymous_job(job, new_ids);
    replace_mentions(job, mentions);
    for (Claim& claim : job.claims) replace_mentions(claim.gpu, mentions);
  }
  for (auto& [uuid, record] : state.gpus) {
    if (!record.yielded) continue;
    std::string& job_id = record.yielded->origin.job_id;
    if (new_ids.contains(job_id)) job_id = new_ids.at(job_id);
  }
  std::erase_if(state.pending, [&](const std::string& gpu) { return !state.gpus.contains(gpu); });
  state.meter.open.clear();
  state.meter.outbox = {};
  state.waste_actions.clear();
}

}  // namespace joulepod
