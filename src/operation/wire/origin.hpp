#pragma once

#include <string>

#include "base/core/fields.hpp"
#include "base/core/named.hpp"

namespace joulepod {

enum class OriginKind {
  baseline,
  /// Something else set the GPU, and on_drift is "adopt".
  adopted_change,
  node_config,
  profile_set,
  server,
  group,
  account_default,
  partition_default,
  job_option,
  job_comment,
  profiles_file,
  run,
  annotation,
};

inline constexpr std::array<Named<OriginKind>, 13> origin_names{
    {{"baseline", OriginKind::baseline},
     {"adopted_change", OriginKind::adopted_change},
     {"node_config", OriginKind::node_config},
     {"profile_set", OriginKind::profile_set},
     {"server", OriginKind::server},
     {"group", OriginKind::group},
     {"account_default", OriginKind::account_default},
     {"partition_default", OriginKind::partition_default},
     {"job_option", OriginKind::job_option},
     {"job_comment", OriginKind::job_comment},
     {"profiles_file", OriginKind::profiles_file},
     {"run", OriginKind::run},
     {"annotation", OriginKind::annotation}}};
constexpr const auto& names_of(OriginKind /*value*/) { return origin_names; }

/// Who or what asked for a profile.
struct Origin {
  OriginKind kind = OriginKind::baseline;
  /// Set only for `OriginKind::group`.
  std::string group;
  /// Set where a job's request competes for a GPU.
  std::string job_id;
  /// The job is another user's, whose id is left out.
  bool job_is_hidden = false;

  [[nodiscard]] bool is_a_jobs() const { return !job_id.empty() || job_is_hidden; }
  bool operator==(const Origin&) const = default;
};

void fields(auto& field, Like<Origin> auto& origin) {
  field("kind", origin.kind);
  field("group", origin.group);
  field("job_id", origin.job_id);
  field("job_is_hidden", origin.job_is_hidden);
}

/// "group rack-3", "job 4711 (--power-profile)".
std::string describe(const Origin& origin);

}  // namespace joulepod
