#pragma once

#include <list>

#include "operation/schedulers/kubernetes/node_pods.hpp"
#include "operation/schedulers/kubernetes/resource_watch.hpp"

namespace joulepod {

/// Finds what the jobs of this node's pods ask for, and which nodes they have. It watches the
/// annotations of Jobs, and the other pods of each job that has a whole board here.
class JobPods {
 public:
  /// `changed` is called on other threads.
  JobPods(const KubernetesConfig& config, std::function<void()> changed);
  ~JobPods();

  /// Fills in `annotations` and `nodes`.
  void complete(std::vector<PodOnNode>& holders);
  [[nodiscard]] bool was_tried() const;
  [[nodiscard]] std::string problem() const;

 private:
  void watch_only(const std::set<Owner>& owners);
  [[nodiscard]] PowerAnnotations annotations_with_jobs(const Pod& pod) const;

  const KubernetesConfig& config_;
  std::function<void()> changed_;
  Watched<PowerAnnotations> jobs_;
  std::map<Owner, std::unique_ptr<Watched<Pod>>> gangs_;
  /// They are kept until their threads end, so that nobody waits for that.
  std::list<std::unique_ptr<Watched<Pod>>> stopping_;
};

}  // namespace joulepod
