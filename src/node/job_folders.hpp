#pragma once

#include "node/node.hpp"

namespace joulepod {

/// Makes or updates the job's folder, or removes that of a finished job. The folder is root's, so
/// the job's owner can write in `profiles` but cannot put a link in its place.
Result<void> publish_job_folder(const std::string& parent, const NodeJob& job);

/// Keeps the job's id in dcgm-exporter's file for each of its GPUs, for as long as it runs.
Result<void> publish_job_mapping(const std::string& directory, const NodeJob& job);

/// Takes up what jobs' owners have written in their `profiles` files since the last look.
void follow_profile_files(NodeView& view);

}  // namespace joulepod
