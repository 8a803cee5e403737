#pragma once

#include <map>
#include <string>
#include <vector>

#include "operation/waste/live_jobs.hpp"

namespace joulepod {

/// By node: the first node's plan for each job that all its nodes have offered to govern under one
/// profile.
std::map<std::string, std::vector<JobPlan>> agreed_plans(const AgentReports& reports);

}  // namespace joulepod
