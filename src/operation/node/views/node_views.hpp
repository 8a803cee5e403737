#pragma once

#include "operation/node/doctor.hpp"
#include "operation/node/node.hpp"

namespace joulepod {

Json gpu_json(const GpuStatus& gpu);
Json node_job_json(const NodeJob& job);
Json node_json(const NodeReport& report);
/// Every GPU: what it has, who asked, and why others lost.
std::string node_status_text(const NodeReport& report);
/// What a command did, or would do.
std::string node_change_text(const NodeReport& report);

struct ListedProfile {
  std::string name;
  std::string description;
  /// By model of GPU on this node.
  std::vector<std::pair<std::string, Realised>> made;
};

/// The built-in profiles, then the config's. `hardware` may have no GPUs.
std::vector<ListedProfile> list_profiles(const Config& config, Hardware* hardware,
                                         const NodeReport& status);
Json profiles_json(const std::vector<ListedProfile>& profiles);
std::string profiles_text(const std::vector<ListedProfile>& profiles);

std::string checkups_text(const std::vector<Checkup>& checkups);

}  // namespace joulepod
