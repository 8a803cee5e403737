#include "operation/wire/origin.hpp"

namespace joulepod {
namespace {

std::string describe_kind(const Origin& origin) {
  switch (origin.kind) {
    case OriginKind::adopted_change:
      return "a change that was adopted";
    case OriginKind::node_config:
      return "the node's config";
    case OriginKind::profile_set:
      return "profile set";
    case OriginKind::server:
      return "the server";
    case OriginKind::group:
      return "group " + origin.group;
    case OriginKind::account_default:
      return "its account's default";
    case OriginKind::partition_default:
      return "its partition's default";
    case OriginKind::job_option:
      return "--power-profile";
    case OriginKind::job_comment:
      return "the comment";
    case OriginKind::profiles_file:
      return "the profiles file";
    case OriginKind::run:
      return "run";
    case OriginKind::annotation:
      return "joulepod/power-profile";
    case OriginKind::baseline:
      break;
  }
  return "the baseline";
}

}  // namespace

std::string describe(const Origin& origin) {
  if (!origin.is_a_jobs()) return describe_kind(origin);
  const std::string job = origin.job_is_hidden ? "another user's job" : "job " + origin.job_id;
  return fmt::format("{} ({})", job, describe_kind(origin));
}

}  // namespace joulepod
