#include "server/fleet.hpp"

#include "formats/human.hpp"

namespace joulepod {
namespace {

constexpr double intervals_until_stale = 3;
constexpr double intervals_until_silent = 30;

/// For a node that holds its policy: why its GPUs do not follow it, if they do not.
std::pair<Health, std::string> judge_report(const NodeReport& report, const NodePlace& place) {
  const std::optional<ProfileRequest> wanted = place.strongest();
  if (!wanted) return {Health::applied, ""};
  if (report.observing) return {Health::failed, "it only observes, so no profile is applied"};
  int others = 0;
  std::string origin;
  for (const GpuStatus& gpu : report.gpus) {
    const bool unmade = gpu.method == "baseline" && !gpu.reasons.empty() &&
                        gpu.profile == wanted->profile && gpu.profile != "default";
    if (unmade) return {Health::failed, gpu.reasons.front()};
    if (gpu.profile == wanted->profile) continue;
    ++others;
    // Only `profile restore` on the node puts the baseline before the server's profile.
    if (gpu.has_no_request() && !gpu.reasons.empty()) return {Health::failed, gpu.reasons.back()};
    origin = gpu.profile + " from " + gpu.origin;
  }
  return {Health::applied, others == 0 ? "" : fmt::format("{} GPUs have {}", others, origin)};
}

}  // namespace

Json health_counts(const std::map<Health, int>& counts) {
  Json json = Json::object();
  for (const auto& [name, health] : health_names)
    json[std::string(name)] = counts.contains(health) ? counts.at(health) : 0;
  return json;
}

std::optional<Power> SeenNode::gpu_power() const {
  if (!reporting() || report->gpus.empty()) return std::nullopt;
  Power total;
  for (const GpuStatus& gpu : report->gpus) {
    if (!gpu.power) return std::nullopt;
    total += *gpu.power;
  }
  return total;
}

std::optional<Power> SeenNode::it_power() const {
  const std::optional<Power> gpus = gpu_power();
  return gpus && report->host_power ? std::optional(*gpus + *report->host_power) : std::nullopt;
}

int SeenNode::busy_gpus() const {
  return reporting() ? static_cast<int>(std::ranges::count_if(
                           report->gpus, [](const GpuStatus& gpu) { return !gpu.jobs.empty(); }))
                     : 0;
}

NodePolicy Fleet::Entry::policy() const {
  const bool keeps_own =
      report && (report->ceiling_lifted || report->policy.ceiling.serial >= ceiling.serial);
  return {place->policy.node, place->policy.group, keeps_own ? report->policy.ceiling : ceiling};
}

void Fleet::release(Entry& entry) {
  if (entry.waiting) std::exchange(entry.waiting, nullptr)(entry.policy());
}

void Fleet::send_ceiling(const std::string& node, const Ceiling& ceiling) {
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_[node];
  entry.ceiling = ceiling;
  if (entry.has_news()) release(entry);
}

NodePolicy Fleet::policy_of(const std::string& node) const {
  const std::lock_guard lock(mutex_);
  return entries_.at(node).policy();
}

void Fleet::adopt(const ClusterSettings& settings) {
  std::map<std::string, NodePlace> places = places_of(settings);
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [&](const auto& each) {
    return !each.second.expected && !places.contains(each.first);
  });
  for (const auto& [name, place] : places) entries_.try_emplace(name);
  for (auto& [name, entry] : entries_) {
    entry.place = std::make_shared<NodePlace>(std::move(places[name]));
    if (entry.has_news()) release(entry);
  }
}

void Fleet::expect(const std::string& node) {
  const std::lock_guard lock(mutex_);
  entries_[node].expected = true;
  entries_[node].seen_at = uptime();
}

void Fleet::take_report(const std::string& node, NodeReport report, bool wait, Reply reply) {
  auto shared = std::make_shared<const NodeReport>(std::move(report));
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_[node];
  release(entry);
  // Each node has its own moment in the interval, so that one change does not put them all in step.
  const Duration phase =
      interval_ * static_cast<double>(std::hash<std::string>()(node) % 1000) / 1000;
  const Duration now = uptime();
  const Duration reply_at = floor_to({now - phase}, interval_).since_epoch + phase + interval_;
  entry = {entry.place,      std::move(shared), std::move(entry.ceiling), true, wall_clock(), now,
           std::move(reply), reply_at};
  if (!wait || entry.has_news()) release(entry);
}

void Fleet::tick() {
  const Duration now = uptime();
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [&](const auto& each) {
    const NodePlace& place = *each.second.place;
    return now - each.second.seen_at > forgotten_after && place.groups.empty() &&
           !place.policy.node;
  });
  for (auto& [name, entry] : entries_) {
    if (now >= entry.reply_at) release(entry);
  }
}

SeenNode Fleet::seen(const std::string& name, const Entry& entry, Duration now) const {
  SeenNode node{name, entry.place,    entry.report,
                {},   Health::silent, "its agent has not reported since the server started"};
  if (!entry.report) return node;
  node.last_seen = entry.last_seen;
  const Duration silence = now - entry.seen_at;
  if (silence > intervals_until_stale * interval_ + units::s) {
    node.health = silence > intervals_until_silent * interval_ ? Health::silent : Health::stale;
    node.message = "its agent last reported " + format(silence) + " ago";
  } else if (!entry.report->failures.empty()) {
    std::tie(node.health, node.message) = std::pair{Health::failed, entry.report->failures.front()};
  } else if (!entry.report->policy.same_profiles(entry.place->policy)) {
    std::tie(node.health, node.message) =
        std::pair{Health::pending, "its agent has not confirmed the change yet"};
  } else {
    std::tie(node.health, node.message) = judge_report(*entry.report, *entry.place);
  }
  return node;
}

std::vector<SeenNode> Fleet::nodes() const {
  const Duration now = uptime();
  std::vector<SeenNode> all;
  const std::lock_guard lock(mutex_);
  all.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) all.push_back(seen(name, entry, now));
  return all;
}

std::optional<SeenNode> Fleet::node(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(name);
  return found == entries_.end() ? std::nullopt
                                 : std::optional(seen(name, found->second, uptime()));
}

}  // namespace joulepod
