#include "operation/schedulers/kubernetes/pod_watch.hpp"

#include <poll.h>

#include "base/os/threads.hpp"
#include "operation/schedulers/kubernetes/devices.hpp"
#include "operation/schedulers/kubernetes/gpu_holders.hpp"
#include "operation/schedulers/kubernetes/job_pods.hpp"
#include "operation/schedulers/kubernetes/kubernetes_scheduler.hpp"
#include "operation/schedulers/kubernetes/nri_plugin.hpp"
#include "operation/schedulers/kubernetes/pod_jobs.hpp"

namespace joulepod {
namespace {

/// The kubelet has no watch.
constexpr Duration kubelet_interval = units::s;
/// Keeps a burst of events from becoming a burst of calls to the kubelet.
constexpr Duration least_refresh_pause = 0.05 * units::s;
/// A pod that the kubelet lists waits so long for the API server's word on it.
constexpr Duration longest_wait_for_the_api = 2 * units::s;
/// The runtime drops a plugin that takes 2 s.
constexpr std::chrono::milliseconds longest_hold{1500};
constexpr std::size_t most_waiting_events = 256;

std::optional<bool> unless_deleted(const JsonInput& object) {
  if (member(object, "metadata").contains("deletionTimestamp")) return std::nullopt;
  return true;
}

class PodWatch final : public JobWatch {
 public:
  PodWatch(KubernetesConfig config, std::string node, Callbacks callbacks)
      : config_(std::move(config)), node_(std::move(node)), callbacks_(std::move(callbacks)) {
    if (const std::optional<ObjectName>& own = config_.daemon_set) {
      daemon_set_.emplace(config_,
                          Collection{.path = fmt::format("/apis/apps/v1/namespaces/{}/daemonsets",
                                                         url_escape(own->name_space)),
                                     .selector = field_selector("metadata.name", own->name),
                                     .only_metadata = true},
                          unless_deleted, on_change_);
    }
    nri_.emplace(
        config_.nri_socket,
        NriProtocol::Handlers{.registered = [this] { set_nri_problem(""); },
                              .creating = [this](const ContainerName& each) { hold_start(each); },
                              .stopped = [this](const ContainerName& each) { take_stop(each); }},
        [this](const std::string& problem) { set_nri_problem(problem); });
    refresher_ = std::jthread([this](const std::stop_token& stop) { keep_fresh(stop); });
  }

  ~PodWatch() override {
    refresher_.request_stop();
    changed_.raise();
    events_api_.cancel();
    pods_.stop();
    if (daemon_set_) daemon_set_->stop();
  }

  [[nodiscard]] bool has_news() const override {
    const std::lock_guard lock(published_mutex_);
    return version_ > followed_version_;
  }

  void follow(NodeView& view) override {
    std::unique_lock lock(published_mutex_);
    const std::shared_ptr<const NodePods> pods = published_;
    followed_version_ = version_;
    lock.unlock();
    if (!pods) return;
    for (KubernetesEvent& event : jobs_.follow(view, *pods)) {
      static_cast<void>(event_sender_.submit([this, event = std::move(event)] {
        if (const auto posted = post_event(events_api_, event); !posted)
          callbacks_.log("a pod gets no Event: " + posted.error().message);
      }));
    }
  }

  void finish_pass() override {
    const std::lock_guard lock(published_mutex_);
    applied_version_ = followed_version_;
    progress_.notify_all();
  }

  /// A rolling update also stops the agent, and a power limit must hold through that.
  void leave(NodeView& view) override {
    const bool is_removed = has_seen_daemon_set_ && daemon_set_.value().listing().objects.empty();
    if (!is_removed) return drop_pods_profiles(view);
    callbacks_.log("its DaemonSet is deleted, so the agent restores the node's GPUs");
    leave_node(view);
  }

 private:
  void keep_fresh(const std::stop_token& stop) {
    while (rest_for(stop, least_refresh_pause)) {
      changed_.clear();
      refresh({});
      pollfd watched{changed_.fd(), POLLIN, 0};
      if (!stop.stop_requested()) ::poll(&watched, 1, poll_milliseconds(kubelet_interval));
    }
  }

  /// Returns whether `starting` is a container of a pod that holds GPUs.
  bool refresh(const std::optional<ContainerName>& starting) {
    const std::lock_guard lock(refresh_mutex_);
    // The pods come first, so that the kubelet's list is no older than they are.
    const Listing<Pod> pods = pods_.listing();
    const Result<DevicesByPod> allocations = ask_kubelet(config_);
    log_change("the kubelet", allocations ? "" : allocations.error().message);
    kubelet_answers_ = allocations.has_value();
    kubelet_has_answered_ = kubelet_has_answered_ || kubelet_answers_;
    const bool has_gpus = starting && allocations && allocations->contains(starting->pod);
    holders_.update(allocations ? std::optional(*allocations) : std::nullopt, pods.objects,
                    uptime());
    if (starting) holders_.container_starts(*starting);
    if (daemon_set_ && !daemon_set_->listing().objects.empty()) has_seen_daemon_set_ = true;
    publish(pods);
    return has_gpus;
  }

  void publish(const Listing<Pod>& pods) {
    // The journal's jobs are left alone until each witness has had its say.
    if (!pods.was_tried() || !job_pods_.was_tried() || !nri_problem_) return;
    log_change("the watch of pods", pods.problem);
    log_change("the watch of Jobs", job_pods_.problem());
    NodePods now{.kubelet_answers = kubelet_answers_, .has_nri = nri_problem_->empty()};
    if (kubelet_has_answered_) {
      std::optional<std::vector<PodOnNode>> holders = described_holders(pods);
      if (!holders) return;
      now.holders = std::move(holders);
    }
    if (pods.was_listed) {
      now.scheduled_jobs.emplace();
      for (const auto& [uid, pod] : pods.objects) {
        if (!pod.has_finished && !now.holders) now.scheduled_jobs->insert(pod.owner.job_id());
      }
    }
    const std::lock_guard lock(published_mutex_);
    if (published_ && *published_ == now) return;
    published_ = std::make_shared<const NodePods>(std::move(now));
    ++version_;
    progress_.notify_all();
    callbacks_.wake();
  }

  /// Empty while DRA's devices are first being listed.
  std::optional<std::vector<PodOnNode>> described_holders(const Listing<Pod>& pods) {
    std::vector<PodOnNode> described;
    for (GpuHolder& holder : holders_.current()) {
      const bool is_new = uptime() - holder.first_seen < longest_wait_for_the_api;
      if (!holder.pod && is_new && pods.was_listed) continue;
      PodOnNode each{.name = holder.name,
                     .pod = std::move(holder.pod),
                     .devices = std::move(holder.allocation.devices)};
      if (!holder.allocation.dra_devices.empty() && !add_uuids(holder.allocation.dra_devices, each))
        return std::nullopt;
      described.push_back(std::move(each));
    }
    job_pods_.complete(described);
    return described;
  }

  /// False until the node's ResourceSlices have been asked for. A cluster without DRA has none, so
  /// they are watched only from the first pod that needs them.
  bool add_uuids(const std::set<std::string>& dra_devices, PodOnNode& pod) {
    if (!slices_) {
      slices_.emplace(config_,
                      Collection{.path = "/apis/resource.k8s.io/v1/resourceslices",
                                 .selector = field_selector("spec.nodeName", node_)},
                      parse_resource_slice, on_change_);
    }
    const Listing<DraDevices> slices = slices_->listing();
    log_change("the watch of ResourceSlices", slices.problem);
    for (const std::string& device : dra_devices) {
      for (const auto& [uid, uuids] : slices.objects) {
        if (uuids.contains(device)) pod.uuids[device] = uuids.at(device);
      }
      pod.devices.insert(device);
    }
    return slices.was_tried();
  }

  /// Keeps the container from starting until a pass has set its pod's GPUs.
  void hold_start(const ContainerName& container) {
    const auto deadline = std::chrono::steady_clock::now() + longest_hold;
    if (!refresh(container)) return;
    std::unique_lock lock(published_mutex_);
    const auto is_applied = [&] {
      return applied_version_ == version_ && published_ && published_->holders &&
             std::ranges::count(*published_->holders, container.pod, &PodOnNode::name) > 0;
    };
    if (progress_.wait_until(lock, deadline, is_applied)) return;
    lock.unlock();
    callbacks_.log(fmt::format("a container of {}/{} starts before its GPUs are set",
                               container.pod.name_space, container.pod.name));
  }

  void take_stop(const ContainerName& container) {
    const std::lock_guard lock(refresh_mutex_);
    holders_.container_stopped(container);
    publish(pods_.listing());
  }

  void set_nri_problem(const std::string& problem) {
    const std::lock_guard lock(refresh_mutex_);
    if (nri_problem_ == problem) return;
    nri_problem_ = problem;
    holders_.forget_containers();
    callbacks_.log(problem.empty() ? "NRI is on, so profiles land before containers start"
                                   : "NRI is off, so pods are seen within 2 s: " + problem);
    changed_.raise();
  }

  void log_change(const std::string& witness, const std::string& problem) {
    if (problems_[witness] == problem) return;
    problems_[witness] = problem;
    callbacks_.log(witness + (problem.empty() ? " is back" : " fails: " + problem));
  }

  const KubernetesConfig config_;
  const std::string node_;
  const Callbacks callbacks_;
  const Wakeup changed_;
  const std::function<void()> on_change_ = [this] { changed_.raise(); };

  // The agent's thread has these.
  KubernetesScheduler scheduler_{config_};
  PodJobs jobs_{config_, scheduler_};

  mutable std::mutex published_mutex_;
  std::condition_variable progress_;
  std::shared_ptr<const NodePods> published_;
  /// Of `published_`, of what the latest pass took, and of what the GPUs have.
  std::int64_t version_ = 0;
  std::int64_t followed_version_ = 0;
  std::int64_t applied_version_ = 0;

  std::mutex refresh_mutex_;
  GpuHolders holders_;
  bool kubelet_answers_ = false;
  bool kubelet_has_answered_ = false;
  /// Not set until the first attempt to connect has ended.
  std::optional<std::string> nri_problem_;
  std::map<std::string, std::string> problems_;
  std::atomic<bool> has_seen_daemon_set_ = false;

  // These have threads. Those that use the others are last, and so end first.
  Watched<Pod> pods_{config_, pods_on_node(node_), parse_gpu_pod, on_change_};
  std::optional<Watched<DraDevices>> slices_;
  std::optional<Watched<bool>> daemon_set_;
  JobPods job_pods_{config_, on_change_};
  KubernetesApi events_api_{config_};
  Workers event_sender_{1, most_waiting_events};
  std::optional<NriPlugin> nri_;
  std::jthread refresher_;
};

}  // namespace

std::unique_ptr<JobWatch> watch_pods(const KubernetesConfig& config, const std::string& node,
                                     JobWatch::Callbacks callbacks) {
  return std::make_unique<PodWatch>(config, node, std::move(callbacks));
}

}  // namespace joulepod
