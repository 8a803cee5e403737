#include "server/node_accounts.hpp"

#include <numeric>

#include "formats/human.hpp"
#include "slurm/host_list.hpp"

namespace joulepod {

Result<void> NodeAccounts::load() {
  absent_ = TRY(store_.cap_accounts());
  // A node that may hold a ceiling counts until it is forgotten, also if it has sent no usage.
  for (const auto& [name, account] : absent_) fleet_.expect(name);
  for (const auto& [name, account] : absent_) fleet_.send_ceiling(name, account.sent);
  return {};
}

void NodeAccounts::follow_fleet(const std::vector<SeenNode>& fleet) {
  std::map<std::string, std::pair<BudgetNode, Watch>> known;
  for (std::size_t i = 0; i < nodes_.size(); ++i) known[nodes_[i].name] = {nodes_[i], watches_[i]};
  nodes_.clear();
  watches_.clear();
  for (const SeenNode& seen : fleet) {
    auto old = known.extract(seen.name);
    auto stored = absent_.extract(seen.name);
    nodes_.push_back(
        old ? std::move(old.mapped().first)
            : BudgetNode{seen.name, stored ? std::move(stored.mapped()) : CapAccount{}});
    watches_.push_back(old ? std::move(old.mapped().second) : Watch{});
  }
  // A failure leaves a row that the next server counts for a week more.
  for (const auto& [name, gone] : known) static_cast<void>(store_.forget_cap_account(name));
}

void NodeAccounts::index_groups() {
  members_.clear();
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    for (const std::string& group : seen(i).place->groups) members_[group].push_back(i);
  }
}

std::vector<std::size_t> NodeAccounts::members(const std::optional<std::string>& group) const {
  if (group) return members_.contains(*group) ? members_.at(*group) : std::vector<std::size_t>{};
  std::vector<std::size_t> all(nodes_.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

bool NodeAccounts::take_in(SeenNode seen, BudgetNode& node, Watch& watch) {
  CapAccount& account = node.account;
  bool news = false;
  if (seen.report != watch.seen.report) {
    NodeCaps caps = reader_.read(*seen.report);
    const CapAccount before = account;
    if (account.bounds.empty()) account.host = {};
    account.hear(caps);
    watch.unsaved = watch.unsaved || account != before;
    news = news || account != before || caps.gpus != node.gpus;
    watch.host_known = caps.host || account.host > Power{};
    node.gpus = std::move(caps.gpus);
    Power most = account.host;
    for (const BudgetGpu& gpu : node.gpus) most += gpu.highest;
    largest_node_ = std::max(largest_node_, most);
  }
  const Duration now = uptime();
  const bool waits = !account.confirmed && account.lowering();
  watch.lowering_since = waits ? std::optional(watch.lowering_since.value_or(now)) : std::nullopt;
  watch.overdue = waits && now - *watch.lowering_since > config_.confirm_within;
  const bool answered = std::exchange(node.answering, seen.reporting() && !watch.overdue);
  watch.seen = std::move(seen);
  return news || answered != node.answering;
}

bool NodeAccounts::has_unknown_gpus(std::size_t node) const {
  const auto& report = seen(node).report;
  return nodes_[node].account.bounds.empty() && (!report || !report->failures.empty());
}

bool NodeAccounts::refresh() {
  std::vector<SeenNode> fleet = fleet_.nodes();
  const bool regrouped =
      !std::ranges::equal(fleet, watches_, [](const SeenNode& now, const Watch& before) {
        return now.name == before.seen.name && now.place == before.seen.place;
      });
  if (regrouped) follow_fleet(fleet);
  bool news = regrouped;
  for (std::size_t i = 0; i < nodes_.size(); ++i)
    news |= take_in(std::move(fleet[i]), nodes_[i], watches_[i]);
  if (regrouped) index_groups();
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    if (has_unknown_gpus(i)) nodes_[i].account.host = largest_node_;
  }
  return news;
}

Result<void> NodeAccounts::send(const std::vector<std::pair<std::size_t, Ceiling>>& ceilings,
                                bool lowerings_only) {
  std::map<std::string, CapAccount> changed;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    if (watches_[i].unsaved) changed[nodes_[i].name] = nodes_[i].account;
  }
  for (const auto& [index, ceiling] : ceilings) {
    const BudgetNode& node = nodes_[index];
    (changed[node.name] = node.account).send(ceiling, node.gpus);
  }
  Result<void> saved = changed.empty() ? Result<void>{} : store_.save_cap_accounts(changed);
  if (!saved && !lowerings_only) return saved;
  for (const auto& [index, ceiling] : ceilings) {
    BudgetNode& node = nodes_[index];
    node.account = std::move(changed[node.name]);
    watches_[index].unsaved = true;
    fleet_.send_ceiling(node.name, node.account.sent);
  }
  for (Watch& watch : watches_) watch.unsaved = watch.unsaved && !saved;
  return saved;
}

std::vector<Alarm> NodeAccounts::alarms_of(const std::set<std::size_t>& nodes) const {
  std::map<std::pair<AlarmKind, std::string>, std::vector<std::string>> found;
  for (const std::size_t i : nodes) {
    const auto add = [&](AlarmKind kind, const std::string& message) {
      found[{kind, message}].push_back(nodes_[i].name);
    };
    const NodeReport* report = seen(i).report.get();
    const auto refuses = [](const GpuStatus& gpu) {
      return gpu.capped_for && gpu.error && gpu.applied.limit > gpu.wanted.limit;
    };
    const auto is_free = [](const BudgetGpu& gpu) { return gpu.terms.ladder == nullptr; };
    if (overdue(i)) {
      add(AlarmKind::unconfirmed, fmt::format("A lower cap was not confirmed within {}, so the "
                                              "node counts at its old one; check its agent",
                                              format(config_.confirm_within)));
    } else if (report != nullptr && std::ranges::any_of(report->gpus, refuses)) {
      add(AlarmKind::unconfirmed,
          "A GPU did not take a lower cap, and counts at its full limit; see joulepod profile "
          "status there");
    } else if (std::ranges::any_of(nodes_[i].gpus, is_free)) {
      add(AlarmKind::uncapped,
          "GPUs cannot be capped, and count at their full limit: the node only observes, its "
          "ceiling was lifted, its agent is older, or a GPU has failed");
    }
    if (has_unknown_gpus(i))
      add(AlarmKind::unknown_power,
          "The node has never reported its GPUs, and counts as the largest that has");
    if (!watches_[i].host_known)
      add(AlarmKind::unknown_power,
          "The host's power is unknown, and is not counted; set host_power in [budget]");
  }
  std::vector<Alarm> alarms;
  alarms.reserve(found.size());
  for (const auto& [what, names] : found)
    alarms.push_back(
        {what.first, what.first == AlarmKind::unconfirmed ? AlarmLevel::error : AlarmLevel::warning,
         what.second, "", compress_hosts(names)});
  return alarms;
}

}  // namespace joulepod
