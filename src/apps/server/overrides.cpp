#include "apps/server/overrides.hpp"

#include <algorithm>

#include "base/formats/host_list.hpp"

namespace joulepod {
namespace {

std::string override_cause(const ProfileRequest& winner) {
  const Origin& origin = winner.origin;
  if (origin.is_a_jobs()) return "the profiles that jobs asked for";
  const std::string profile = winner.profile.text() + (winner.locked ? ", locked" : ", set");
  if (origin.kind == OriginKind::group) return profile + " on group " + origin.group;
  if (origin.kind == OriginKind::server) return profile + " on the node";
  if (origin.kind == OriginKind::node_config) return profile + " in the node's config";
  return profile + " locally, on the machine itself";
}

}  // namespace

ProfileRequest expected_winner(const ReportedGpu& gpu, const AgentReport& report,
                               const NodePlace& place) {
  const std::optional<ProfileRequest> servers = place.strongest();
  ProfileRequest winner = servers.value_or(ProfileRequest{});
  const ProfileRequest present{.profile = gpu.profile, .origin = gpu.origin, .locked = gpu.locked};
  if (gpu.origin.is_a_jobs()) return winner.locked ? winner : present;
  if (gpu.was_read() && !gpu.follows_server()) {
    const bool servers_is_first =
        gpu.origin.kind == OriginKind::node_config && winner.origin.kind == OriginKind::server;
    const bool servers_wins = winner.locked == present.locked ? servers_is_first : winner.locked;
    if (!servers_wins) winner = present;
  }
  if (winner.locked || !gpu.locked) return winner;
  // A lock that goes lets in the request that it has kept out.
  for (const ReportedJob& job : report.jobs) {
    if (job.has(gpu.identity.uuid) && !job.asked.empty())
      return {.profile = ProfileName::from_text(job.asked), .origin = {.job_id = job.id()}};
  }
  return winner;
}

std::optional<std::string> Overrides::add(const SeenNode& node, const NodePlace& place,
                                          const ProfileName& wanted) {
  std::optional<std::string> cause;
  const auto count = [&](const ProfileRequest& winner, int gpus) {
    cause = override_cause(winner);
    Extent& extent = causes_[*cause];
    extent.nodes.insert(node.name);
    extent.gpus += gpus;
    extent.by_jobs = winner.origin.is_a_jobs();
  };
  // This cause outlasts any job's, so it is the one to give.
  if (const auto strongest = place.strongest(); strongest && strongest->profile != wanted) {
    count(*strongest, node.gpus());
    return cause;
  }
  if (!node.reporting()) return std::nullopt;
  bool any_takes_it = false;
  for (const ReportedGpu& gpu : node.report->gpus) {
    const ProfileRequest winner = expected_winner(gpu, *node.report, place);
    const bool nothing_is_set = winner.origin == Origin{};
    if (winner.profile == wanted || nothing_is_set) {
      any_takes_it = true;
    } else {
      count(winner, 1);
    }
  }
  return any_takes_it ? std::nullopt : cause;
}

Json Overrides::json() const {
  Json list = Json::array();
  for (const auto& [cause, extent] : causes_) {
    list.push_back({{"by", cause},
                    {"by_jobs", extent.by_jobs},
                    {"nodes", compress_hosts({extent.nodes.begin(), extent.nodes.end()})},
                    {"gpus", extent.gpus}});
  }
  return list;
}

}  // namespace joulepod
