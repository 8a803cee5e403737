#pragma once

#include "base/formats/json.hpp"
#include "operation/node/profile_list.hpp"

namespace joulepod {

Json gpu_json(const ReportedGpu& gpu);
Json node_job_json(const ReportedJob& job);
Json node_json(const NodeReport& report);
/// Every GPU: what it has, who asked, and why others lost.
std::string node_status_text(const NodeReport& report);
/// What a command did, or would do.
std::string node_change_text(const NodeReport& report);

Json profiles_json(const std::vector<ListedProfile>& profiles);
std::string profiles_text(const std::vector<ListedProfile>& profiles);

}  // namespace joulepod
