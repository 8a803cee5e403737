#pragma once

#include "operation/node/node_config.hpp"

// Where Slurm has PrivateData=jobs, a node's files are closed to its users, who then ask the agent
// for what is their own. docs/node.md says what is hidden.

namespace joulepod {

/// Reads slurm.conf, and closes or opens the node's files to match. While that cannot be read, they
/// stay as they were. `slurmd_conf` is the path that slurmd gives a hook; it is remembered for the
/// agent and commands, which do not get it from slurmd. The caller must not hold the journal's
/// lock.
Result<void> follow_private_data(const NodeConfig& config, const std::string& slurmd_conf = "");

/// As `follow_private_data` last found it.
bool jobs_are_private(const NodeConfig& config);

/// Whether this process may see only its own user's jobs, and so not read the node's files.
bool sees_only_own_jobs(const NodeConfig& config);

/// For a new file that names jobs.
mode_t job_data_mode(const NodeConfig& config);

/// Call it before the node's ledger is opened to write. SQLite would let everyone read a new one,
/// and gives its -wal and -shm files the ledger's own mode.
void create_ledger_if_private(const NodeConfig& config);

}  // namespace joulepod
