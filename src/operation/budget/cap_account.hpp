#pragma once

#include "operation/budget/policy.hpp"
#include "operation/wire/policy.hpp"

// What the server knows of each node's caps. Messages may be late, lost or out of order, so it
// counts each GPU at the highest cap that the GPU might hold.

namespace joulepod {

/// One GPU as its node last reported it.
struct BudgetGpu {
  std::string uuid;
  /// The limit that it has. Empty if it cannot be read.
  std::optional<Power> holds;
  /// The most that it might take with no ceiling.
  Power highest;
  /// Its one GPU's terms. There is no ladder if it cannot be capped.
  BudgetJob terms;
  /// Empty for an idle GPU.
  std::string job;

  bool operator==(const BudgetGpu&) const = default;
};

struct ReportedCaps {
  BudgetCaps budget_caps;
  std::vector<BudgetGpu> gpus;
  /// Empty where nothing says what the rest of the node draws.
  std::optional<Power> host;
  /// Some GPUs may be missing from the list.
  bool incomplete = false;
};

/// The lowest of the shares that hold for the whole period, in percent. Empty if none does.
std::optional<int> share_throughout(const Fallback& fallback, Period period);

/// It is stored before a raise is sent, so that it also holds after a restart.
struct CapAccount {
  /// The latest, and whether the node has reported it.
  BudgetCaps sent;
  bool confirmed = true;
  /// By UUID, the highest cap that each GPU might hold.
  std::map<std::string, Power> highest_caps;
  Power host;
  /// By UUID, between which each GPU's share lies.
  std::map<std::string, PowerRange> ranges;
  /// Besides the latest, those that the node might hold.
  std::vector<Fallback> earlier_fallbacks;
  /// False if it is from a backup, and the node has not reported since.
  bool trusted = true;
  /// The node has GPUs, and has never been able to report them.
  bool has_unknown_gpus = false;
  KnownBaselines baselines;

  [[nodiscard]] Power worst_case() const;
  /// The bound if each GPU might also rise to this share.
  [[nodiscard]] Power worst_case_at(int percent) const;
  /// The highest share that the node might hold in the period, once it is alone.
  [[nodiscard]] int highest_share(Period period) const;
  /// The highest share that the node might rise to unasked in the period; 0 for none.
  [[nodiscard]] int highest_rise(Period period, bool may_be_alone) const;
  /// Of those that the node might hold.
  [[nodiscard]] std::optional<Duration> shortest_lease() const;
  /// Whether a GPU may be above the latest ceiling.
  [[nodiscard]] bool lowering() const;
  /// By how much `next` would add to the bound.
  [[nodiscard]] Power rise_to(const BudgetCaps& next) const;

  /// Only a report of the latest ceiling brings a bound down.
  void record_report(const ReportedCaps& report);
  /// Gives `next` its serial, by the clock so that a restored server's are still the highest.
  /// `gpus` are the node's.
  void send(BudgetCaps next, std::span<const BudgetGpu> gpus, Instant now);
  /// From here until the node reports, its GPUs might hold anything.
  void distrust();

  bool operator==(const CapAccount&) const = default;
};

void fields(auto& field, Like<CapAccount> auto& account) {
  field("sent", account.sent);
  field("confirmed", account.confirmed);
  field("bounds_w", account.highest_caps);
  field("host_w", account.host);
  field("ranges", account.ranges);
  field("earlier_fallbacks", account.earlier_fallbacks);
  field("trusted", account.trusted);
  field("has_unknown_gpus", account.has_unknown_gpus);
  field("baselines", account.baselines);
}

struct BudgetNode {
  std::string name;
  CapAccount account;
  std::vector<BudgetGpu> gpus;
  /// It reports, and confirms in time. Any other node counts at its worst case.
  bool answering = false;
  bool keeps_leases = false;
  /// It may take its even share before a lease that is renewed now runs out.
  bool may_be_alone = false;
  /// What it counts for besides its account: for GPUs that it has not reported.
  Power reserved;

  /// The most that it might draw in the period, with nothing more sent to it.
  [[nodiscard]] Power worst_case(Period period) const;
};

/// One limit on the IT power of some nodes.
struct Scope {
  /// In words, for receipts.
  std::string reason;
  Power limit;
  /// What it covers besides its nodes.
  Power other;
  /// Indices into the list of nodes.
  std::vector<std::size_t> nodes;
  /// What is left of its time.
  Period period;

  [[nodiscard]] Power worst_case(std::span<const BudgetNode> all) const;
  /// The bound with every cap that can be set at its lowest.
  [[nodiscard]] Power floor(std::span<const BudgetNode> all) const;
};

}  // namespace joulepod
