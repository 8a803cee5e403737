#include "operation/schedulers/kubernetes/gpu_holders.hpp"

namespace joulepod {
namespace {

/// The kubelet forgets a force-deleted pod at once, and its containers may run on for their grace
/// period. A container that fails to start never stops, so the wait has an end.
constexpr Duration longest_wait_for_a_stop = units::min;

}  // namespace

void GpuHolders::take_pods(const std::map<std::string, Pod>& pods) {
  for (auto& [name, record] : records_) record.is_in_api = false;
  for (const auto& [uid, pod] : pods) {
    const auto found = records_.find(pod.itself.object);
    if (found == records_.end()) continue;
    Record& record = found->second;
    const bool is_its_successor = record.pod && record.pod->itself.uid != uid;
    if (is_its_successor) {
      record.running.clear();
      record.stopped.clear();
    }
    record.pod = pod;
    record.is_in_api = true;
  }
}

void GpuHolders::update(const std::optional<DevicesByPod>& allocations,
                        const std::map<std::string, Pod>& pods, Duration now) {
  for (const auto& [name, allocation] : allocations.value_or(DevicesByPod{})) {
    const auto [record, is_new] = records_.try_emplace(name);
    record->second.name = name;
    record->second.allocation = allocation;
    record->second.gone_since.reset();
    if (is_new) record->second.first_seen = now;
  }
  take_pods(pods);
  for (auto& [name, record] : records_) {
    const bool is_gone =
        allocations ? !allocations->contains(name) : record.pod && !record.is_in_api;
    if (is_gone && !record.gone_since) record.gone_since = now;
  }
  std::erase_if(records_, [&](const auto& entry) {
    const Record& record = entry.second;
    return record.gone_since &&
           (record.running.empty() || now - *record.gone_since > longest_wait_for_a_stop);
  });
}

void GpuHolders::container_starts(const ContainerName& container) {
  const auto found = records_.find(container.pod);
  if (found == records_.end() || !found->second.allocation.containers.contains(container.name))
    return;
  found->second.running.insert(container.name);
  found->second.stopped.erase(container.name);
}

void GpuHolders::container_stopped(const ContainerName& container) {
  const auto found = records_.find(container.pod);
  if (found == records_.end()) return;
  found->second.running.erase(container.name);
  found->second.stopped.insert(container.name);
}

void GpuHolders::forget_containers() {
  for (auto& [name, record] : records_) {
    record.running.clear();
    record.stopped.clear();
  }
}

std::vector<GpuHolder> GpuHolders::current() const {
  std::vector<GpuHolder> holders;
  for (const auto& [name, record] : records_) {
    // Older kubelets go on listing finished pods.
    if (record.pod && record.pod->has_finished) continue;
    const bool restarts = record.pod && record.pod->restarts_containers && !record.gone_since;
    if (!restarts && std::ranges::includes(record.stopped, record.allocation.containers)) continue;
    holders.push_back(static_cast<const GpuHolder&>(record));
  }
  return holders;
}

}  // namespace joulepod
