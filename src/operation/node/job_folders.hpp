#pragma once

#include "operation/node/node.hpp"

namespace joulepod {

/// While jobs are private, users can reach a folder that they know of, and list none.
constexpr mode_t jobs_directory_mode(bool is_private) { return is_private ? 0711 : 0755; }

/// Makes or updates the job's folder, or removes that of a finished job. The folder is root's, so
/// the job's owner can write in `profiles` but cannot put a link in its place. A private job's
/// files are its owner's, and no other user can read them.
Result<void> publish_job_folder(const std::string& parent, const NodeJob& job, bool is_private);

/// A `run` has one too, with only its `progress` file. That is beside the node's journal.
std::string job_folder_of(const NodeConfig& config, const NodeJob& job);
Result<void> publish_run_folder(const NodeConfig& config, const NodeJob& run);

/// Keeps the job's id in dcgm-exporter's file for each of its GPUs, for as long as it runs.
Result<void> publish_job_mapping(const std::string& directory, const NodeJob& job);

/// Applies what jobs' owners have written in their `profiles` files since those were last read.
void follow_profile_files(NodeView& view);

}  // namespace joulepod
