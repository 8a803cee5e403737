#pragma once

#include "base/os/descriptor.hpp"
#include "operation/node/node_config.hpp"
#include "operation/node/state.hpp"

// The journal is kept twice. The state folder's outlives a reboot. The runtime folder's lives as
// long as the GPUs' settings do, and is out of reach of image syncs and of a full or failing disk.

namespace joulepod {

/// Whether to go on from the runtime folder's journal, and not from the state folder's.
bool runtime_journal_is_later(const NodeState& runtime, const std::optional<NodeState>& on_disk,
                              const std::string& boot_id);

/// Whether this process may change the node itself, and need not ask the agent.
bool may_change_node(const NodeConfig& config);

class JournalFiles {
 public:
  static constexpr const char* name = "journal.json";

  explicit JournalFiles(const NodeConfig& config) : config_(config) {}

  Result<std::vector<Descriptor>> lock();
  Result<NodeState> load();
  /// Fails only if neither can be written. Otherwise a fault with one is added to `problems`.
  Result<void> save(const NodeState& state, Warnings& problems);
  /// Writes one copy, unsynced. `save` then leaves the other as it is until something else changes.
  Result<void> save_steering(const NodeState& state);
  /// Records the job's end in an empty file, which works on a full disk where `save` has failed.
  /// The next `load` ends the job.
  void mark_ended(const NodeJob& job) const;

 private:
  struct Copy {
    /// Only while it is loaded, and empty where there is no such file.
    std::optional<NodeState> state;
    std::int64_t revision = 0;
    /// What it holds, so that the same is not written again.
    std::string text;
  };

  static Result<Copy> read_copy(const std::string& folder);
  /// Gives the state a new revision, unless one of the copies has it already.
  [[nodiscard]] Copy copy_of(const NodeState& state, std::int64_t steered_since) const;
  Result<void> write(const Copy& copy, Copy& to, const std::string& folder, bool durable) const;
  void end_marked_jobs(NodeState& state);

  const NodeConfig& config_;
  Copy on_disk_;
  Copy runtime_;
  /// The state folder's cannot be read, and the runtime folder's stands in for it.
  bool replaces_damaged_ = false;
  std::vector<std::string> marks_;
};

}  // namespace joulepod
