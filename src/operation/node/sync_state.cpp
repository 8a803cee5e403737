#include "operation/node/sync_state.hpp"

namespace joulepod {
namespace {

bool same_to_a_budget(const NodeReport& one, const NodeReport& other) {
  const auto same = [](const GpuStatus& a, const GpuStatus& b) {
    return a.jobs == b.jobs && a.demand == b.demand && a.applied == b.applied;
  };
  return one.ceiling_lifted == other.ceiling_lifted && one.tracked_since == other.tracked_since &&
         std::ranges::equal(one.gpus, other.gpus, same);
}

}  // namespace

bool SyncState::show(NodeReport report) {
  if (wanted_ == report.policy) wanted_.reset();
  if (report.uptime >= heard_at_) recheck_ = false;
  const bool urgent = told_ && !same_to_a_budget(*told_, report);
  report_ = std::move(report);
  return urgent;
}

SyncRequest SyncState::next_request() {
  told_ = report_;
  SyncRequest request{.report = report_.value()};
  const bool knows_caps = report_->uptime >= alone_until_ && report_->lease != LeaseState::alone;
  if (knows_caps) request.heard = stamp_;
  return request;
}

void SyncState::take_lease(const LeaseGrant& grant, Duration asked_at, const Moment& now,
                           const std::function<Result<void>(const Contact&)>& keep) {
  // The reply left the server no sooner than this.
  const Duration sent_at = std::min(asked_at + grant.waited, now.uptime);
  if (!keep({.boot_id = now.boot_id,
             .heard_at = now.uptime,
             .leased_until = sent_at + grant.left,
             .server_time = grant.server_time,
             .asked_at = sent_at})) {
    return;
  }
  const std::optional<Duration>& lease = report_.value().policy.ceiling.fallback.lease;
  const bool was_cut_off = lease && (!stamp_ || now.uptime - heard_at_ >= *lease);
  if (was_cut_off) alone_until_ = now.uptime;
  recheck_ = was_cut_off || report_->lease != LeaseState::leased;
  stamp_ = grant.stamp;
  heard_at_ = now.uptime;
}

void SyncState::take_reply(const SyncReply& reply, Duration asked_at, const Moment& now,
                           const std::function<Result<void>(const Contact&)>& keep) {
  if (reply.lease) take_lease(*reply.lease, asked_at, now, keep);
  wanted_ = reply.policy == report_.value().policy ? std::nullopt : std::optional(reply.policy);
}

}  // namespace joulepod
