#pragma once

#include "operation/node/node.hpp"
#include "operation/schedulers/kubernetes/node_pods.hpp"

namespace joulepod {

/// Makes the node's jobs match its pods. The pods that one owner has here are one job. When the
/// GPUs that they hold change, its stay ends and another begins, in the same attempt.
class PodJobs {
 public:
  /// Both must outlive it.
  PodJobs(const KubernetesConfig& config, const Scheduler& scheduler)
      : config_(config), scheduler_(scheduler) {}

  /// Returns Events for the pods whose annotations are newly refused.
  std::vector<KubernetesEvent> follow(NodeView& view, const NodePods& pods);

 private:
  /// What one owner's pods have here.
  struct Gang {
    Owner owner;
    std::vector<const PodOnNode*> pods;
    NodeJob job;
  };
  using Gangs = std::map<std::string, Gang>;

  Result<Claim> find_device(const NodeView& view, const PodOnNode& pod, const std::string& device);
  void add_claims(const NodeView& view, const PodOnNode& pod, NodeJob& job);
  Gangs gangs_of(const NodeView& view, const NodePods& pods);
  void describe_job(const NodeView& view, Gang& gang) const;
  void end_stays(NodeView& view, const NodePods& pods, const Gangs& gangs) const;
  void begin_stay(NodeView& view, const Gang& gang) const;
  /// Returns why annotations are not followed.
  Warnings ask_for(NodeView& view, NodeJob& job, const PowerAnnotations& annotations) const;
  void follow_annotations(NodeView& view, NodeJob& job, const Gang& gang,
                          std::vector<KubernetesEvent>& events);

  /// What was last asked for a job, so that a later `profile set --job` stands.
  struct Followed {
    std::string stay;
    PowerAnnotations annotations;
    Warnings refusals;
    std::set<Owner> told_pods;
  };

  const KubernetesConfig& config_;
  const Scheduler& scheduler_;
  /// By device. To find a slice takes several calls to the driver.
  std::map<std::string, Claim> claims_;
  /// By job id.
  std::map<std::string, Followed> followed_;
  /// The kubelet answered at the last pass, so a change since then was seen when it happened.
  bool was_watching_ = false;
  std::optional<Duration> kubelet_silent_since_;
};

/// For an agent that stops: nothing would restore the pods' GPUs, so their profiles are dropped
/// now. The jobs stay, and the next agent goes on metering them.
void drop_pods_profiles(NodeView& view);
/// For an agent that is removed for good: ends the pods' jobs, and drops every profile and cap.
void leave_node(NodeView& view);

}  // namespace joulepod
