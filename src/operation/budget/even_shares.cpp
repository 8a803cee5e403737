#include "operation/budget/even_shares.hpp"

namespace joulepod {
namespace {

bool takes_shares(const BudgetNode& node) {
  return node.answering && node.keeps_leases &&
         std::ranges::any_of(node.gpus, [](const BudgetGpu& gpu) { return gpu.terms.ladder; });
}

/// The highest share of each GPU's range that fits the limit, in percent. It is negative if not
/// even the lowest caps fit.
int even_percent(std::span<const BudgetNode> nodes, const SharedLimit& limit) {
  Power spare = limit.shared - limit.scope.other;
  Power ranges;
  for (const std::size_t index : limit.scope.nodes) {
    const BudgetNode& node = nodes[index];
    if (!takes_shares(node)) {
      // A silent node's agent may be dead, and its caps then stay above its share. An older agent
      // without leases keeps whatever caps it is sent.
      const int percent =
          node.answering ? 100
                         : node.account.highest_rise(limit.scope.period, /*may_be_alone=*/true);
      spare -= node.reserved + node.account.worst_case_at(percent);
      continue;
    }
    spare -= node.account.host;
    for (const auto& [uuid, range] : node.account.ranges) {
      spare -= range.lowest;
      ranges += range.highest - range.lowest;
    }
  }
  if (spare < Power{}) return -1;
  return spare >= ranges ? 100 : static_cast<int>(100 * (spare / ranges));
}

/// Whether the budget caps already enforce the limit. For a window that is so only once every node
/// has lowered its caps; until then a node must not count on the others.
bool is_kept_by_caps(const SharedLimit& limit, bool is_met, const Fallback& sent) {
  if (!limit.in_force) return false;
  const auto already_does = [&](const LimitShare& share) {
    return share.kept_by_caps && share.reason == limit.scope.reason && share.from == limit.from;
  };
  return !limit.from || is_met || std::ranges::any_of(sent.shares, already_does);
}

void set_ends_of_caps(std::span<const SharedLimit> limits, std::vector<Fallback>& fallbacks) {
  std::vector<bool> is_endless(fallbacks.size());
  for (const SharedLimit& limit : limits) {
    for (const std::size_t i : limit.scope.nodes) {
      if (!limit.in_force || !fallbacks[i].lease || is_endless[i]) continue;
      is_endless[i] = !limit.until;
      std::optional<Instant>& end = fallbacks[i].caps_until;
      end = limit.until ? std::max(end, limit.until) : std::nullopt;
    }
  }
}

}  // namespace

EvenShares share_evenly(std::span<const BudgetNode> nodes, std::span<const SharedLimit> limits,
                        Duration lease) {
  EvenShares shares{.fallbacks = std::vector<Fallback>(nodes.size())};
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (takes_shares(nodes[i])) shares.fallbacks[i].lease = lease;
  }
  for (const SharedLimit& limit : limits) {
    const Scope& scope = limit.scope;
    const int fitting = even_percent(nodes, limit);
    const int percent = std::max(fitting, 0);
    const bool confirmed = std::ranges::all_of(scope.nodes, [&](std::size_t i) {
      return !shares.fallbacks[i].lease || nodes[i].account.highest_share(scope.period) <= percent;
    });
    shares.outlooks.push_back({.confirmed = confirmed, .kept_alone = confirmed && fitting >= 0});
    const bool is_met = limit.from && limit.in_force && scope.worst_case(nodes) <= scope.limit;

    for (const std::size_t i : scope.nodes) {
      if (!shares.fallbacks[i].lease) continue;
      const Fallback& sent = nodes[i].account.sent.fallback;
      const int present = share_throughout(sent, scope.period).value_or(100);
      shares.fallbacks[i].shares.push_back(
          {.reason = scope.reason,
           .from = limit.from,
           .until = limit.until,
           .percent = confirmed ? percent : std::min(percent, present),
           .kept_by_caps = is_kept_by_caps(limit, is_met, sent)});
    }
  }
  set_ends_of_caps(limits, shares.fallbacks);
  return shares;
}

}  // namespace joulepod
