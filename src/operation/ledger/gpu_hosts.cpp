#include "operation/ledger/gpu_hosts.hpp"

#include "base/core/text.hpp"

namespace joulepod {
namespace {

/// Entries that differ only in their times are one if they are this close.
constexpr Duration longest_gap_in_an_entry = units::h;

bool is_loopback_name(std::string_view name) {
  return name == "localhost" || name.starts_with("127.") || name == "[::1]" || name == "0.0.0.0";
}

bool is_address(std::string_view name) {
  return name.starts_with('[') ||
         (contains(name, ".") && name.find_first_not_of("0123456789.") == std::string::npos);
}

/// Docker names a container's host by 12 digits of its id. Compose and Kubernetes name the service.
bool is_container_name(std::string_view name) {
  const bool is_id = (name.size() == 12 || name.size() == 64) &&
                     name.find_first_not_of("0123456789abcdef") == std::string::npos;
  return is_id || contains(name, "exporter") || contains(name, "dcgm");
}

template <class Index>
auto indices_under(const Index& index, const typename Index::key_type& key) {
  std::vector<std::size_t> indices;
  for (auto [entry, end] = index.equal_range(key); entry != end; ++entry)
    indices.push_back(entry->second);
  return indices;
}

}  // namespace

void GpuHosts::add(const GpuHost& host) {
  for (const std::size_t i : indices_under(by_place_, host.place)) {
    GpuHost& known = hosts_[i];
    if (known.uuid != host.uuid || known.place != host.place || known.instance != host.instance ||
        time_between(known.period, host.period) > longest_gap_in_an_entry) {
      continue;
    }
    known.period = known.period.extended_to(host.period);
    return;
  }
  if (!host.uuid.empty()) by_uuid_.emplace(host.uuid, hosts_.size());
  by_place_.emplace(host.place, hosts_.size());
  if (!host.instance.empty() && host.instance != host.place.node)
    by_place_.emplace(GpuPlace{.node = host.instance, .gpu = host.place.gpu}, hosts_.size());
  hosts_.push_back(host);
}

GpuHosts::NameRank GpuHosts::rank_of(const std::string& name) const {
  if (name.empty()) return NameRank::none;
  if (name == chosen_) return NameRank::chosen;
  if (cluster_nodes_.contains(name)) return NameRank::cluster_node;
  if (is_loopback_name(name)) return NameRank::none;
  if (is_container_name(name)) return NameRank::container;
  return is_address(name) ? NameRank::address : NameRank::host_name;
}

bool GpuHosts::names_node(const std::string& name) const {
  return rank_of(name) >= NameRank::host_name;
}

bool GpuHosts::has_another_gpu(const GpuPlace& place, const GpuHost& host) const {
  return std::ranges::any_of(indices_under(by_place_, place), [&](std::size_t i) {
    const GpuHost& other = hosts_[i];
    return !other.uuid.empty() && !host.uuid.empty() && other.uuid != host.uuid &&
           time_between(other.period, host.period) < Duration{};
  });
}

/// The nearest in time first. A GPU can be moved, so a node's name holds only for its own time.
std::vector<const GpuHost*> GpuHosts::same_gpu(const GpuHost& host) const {
  const auto distance = [&](const GpuHost* other) {
    return time_between(other->period, host.period);
  };
  const bool has_node = names_node(host.place.node) || names_node(host.instance);
  std::vector<const GpuHost*> same;
  for (const std::size_t i : indices_under(by_uuid_, host.uuid)) {
    if (!has_node || distance(&hosts_[i]) < Duration{}) same.push_back(&hosts_[i]);
  }
  same.push_back(&host);
  std::ranges::stable_sort(
      same, {}, [&](const GpuHost* other) { return std::max(distance(other), Duration{}); });
  return same;
}

GpuPlace GpuHosts::place_of(const GpuHost& host) const {
  std::vector<GpuPlace> places;
  const std::vector<const GpuHost*> same = same_gpu(host);
  places.reserve(2 * same.size());
  for (const GpuHost* each : same) {
    // A host name that several instances' GPUs share is that of a service, not of a node.
    const bool is_shared = names_node(each->instance) && has_another_gpu(each->place, *each);
    const std::string& node = is_shared ? each->instance : each->place.node;
    places.push_back({.node = node, .gpu = each->place.gpu});
  }
  for (const GpuHost* each : same) {
    const GpuPlace scraped{.node = each->instance, .gpu = each->place.gpu};
    // An instance that several nodes' GPUs share is a proxy.
    if (!names_node(each->place.node) || !has_another_gpu(scraped, *each))
      places.push_back(scraped);
  }
  const auto rank = [&](const GpuPlace& place) { return rank_of(place.node); };
  GpuPlace best = *std::ranges::max_element(places, {}, rank);
  if (rank(best) == NameRank::none) best = host.place;
  if (rank(best) < NameRank::cluster_node && cluster_nodes_.contains(lower(best.node)))
    best.node = lower(best.node);
  // Containers that each see some of a node's GPUs all count them from 0.
  if (has_another_gpu(best, host)) best.gpu = host.uuid;
  return best;
}

}  // namespace joulepod
