#include "operation/schedulers/kubernetes/job_pods.hpp"

#include "operation/schedulers/kubernetes/devices.hpp"

namespace joulepod {

JobPods::JobPods(const KubernetesConfig& config, std::function<void()> changed)
    : config_(config),
      changed_(std::move(changed)),
      jobs_(config, {.path = "/apis/batch/v1/jobs", .only_metadata = true}, annotations_of_job,
            changed_) {}

/// All stop together, rather than one after another.
JobPods::~JobPods() {
  jobs_.stop();
  for (const auto& [owner, watch] : gangs_) watch->stop();
}

bool JobPods::was_tried() const {
  return jobs_.read(std::mem_fn(&Listing<PowerAnnotations>::was_tried));
}

std::string JobPods::problem() const {
  return jobs_.read([](const auto& jobs) { return jobs.problem; });
}

void JobPods::watch_only(const std::set<Owner>& owners) {
  for (auto& [owner, watch] : gangs_) {
    if (owners.contains(owner)) continue;
    watch->stop();
    stopping_.push_back(std::move(watch));
  }
  std::erase_if(gangs_, [](const auto& entry) { return entry.second == nullptr; });
  std::erase_if(stopping_, [](const auto& watch) { return watch->has_stopped(); });
  for (const Owner& owner : owners) {
    if (!gangs_.contains(owner))
      gangs_[owner] =
          std::make_unique<Watched<Pod>>(config_, owner.pods(), parse_gpu_pod, changed_);
  }
}

PowerAnnotations JobPods::annotations_with_jobs(const Pod& pod) const {
  PowerAnnotations annotations = pod.annotations;
  jobs_.read([&](const Listing<PowerAnnotations>& jobs) {
    const auto job = jobs.objects.find(pod.job_uid);
    if (job != jobs.objects.end()) annotations.merge(job->second);
  });
  return annotations;
}

void JobPods::complete(std::vector<PodOnNode>& holders) {
  std::map<Owner, PowerAnnotations> annotations;
  // A job with only parts of boards is not governed, and a node may have a hundred of those.
  std::set<Owner> with_whole_boards;
  for (const PodOnNode& holder : holders) {
    if (!holder.pod) continue;
    const Owner& owner = holder.pod->owner;
    annotations[owner].merge(annotations_with_jobs(*holder.pod));
    const auto is_whole = [&](const std::string& device) {
      return is_whole_board(holder.id_of(device));
    };
    if (owner.kind != OwnerKind::pod && std::ranges::any_of(holder.devices, is_whole))
      with_whole_boards.insert(owner);
  }
  watch_only(with_whole_boards);

  std::map<Owner, std::set<std::string>> nodes;
  for (const auto& [owner, watch] : gangs_) {
    for (const auto& [uid, pod] : watch->listing().objects) {
      if (pod.owner != owner) continue;
      annotations[owner].merge(annotations_with_jobs(pod));
      if (!pod.has_finished && !pod.node.empty()) nodes[owner].insert(pod.node);
    }
  }
  for (PodOnNode& holder : holders) {
    if (!holder.pod) continue;
    holder.annotations = annotations[holder.pod->owner];
    holder.nodes = nodes[holder.pod->owner];
  }
}

}  // namespace joulepod
