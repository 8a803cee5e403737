#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "operation/governor/governed_job.hpp"
#include "operation/node/node.hpp"

namespace joulepod {

/// Governs the jobs of one node between its passes, for the agent or for a `run`. Each change of
/// setting is a pass of `Node::update`.
class NodeGovernor {
 public:
  struct Sources {
    /// Which of the node's jobs are this governor's.
    std::function<bool(const NodeJob&)> is_own;
    std::function<std::optional<ProgressMark>(const NodeJob&)> progress;
    /// Empty where there is no server.
    std::function<std::vector<JobPlan>()> plans;
  };

  /// `node` and `hardware` must outlive it.
  NodeGovernor(Node& node, Hardware& hardware, GovernorConfig config, Sources sources)
      : node_(node),
        hardware_(hardware),
        config_(std::move(config)),
        sources_(std::move(sources)) {}

  /// Takes up the jobs whose GPUs that pass examined, and drops those that have ended.
  void follow(const NodeReport& report);
  /// As an uptime. Empty while it has nothing to do.
  [[nodiscard]] std::optional<Duration> next_due() const;
  /// Samples, and switches settings, where that is due. Returns true if it made a pass.
  bool act_if_due();
  [[nodiscard]] std::vector<JobPlan> plan_offers() const;

 private:
  void take_up(const NodeReport& report, GovernableJob seen);
  std::vector<Gpu*> gpus_of(const NodeJob& job);

  Node& node_;
  Hardware& hardware_;
  GovernorConfig config_;
  Sources sources_;
  /// By the key of their stays.
  std::map<std::string, GovernedJob> jobs_;
  /// Jobs that it no longer governs, and whose steering is still in the journal.
  std::vector<std::string> to_release_;
};

}  // namespace joulepod
