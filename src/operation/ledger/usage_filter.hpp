#pragma once

#include <functional>
#include <set>

#include "operation/ledger/usage_group.hpp"

namespace joulepod {

/// Which usage counts. What is empty lets everything through.
struct UsageFilter {
  std::optional<Instant> from, to;
  std::optional<std::string> user, account, partition, profile;
  std::optional<std::set<std::string>> nodes;

  [[nodiscard]] bool admits_all_labels() const {
    return !user && !account && !partition && !profile;
  }
  [[nodiscard]] bool admits_all_usage() const { return admits_all_labels() && !nodes; }
  [[nodiscard]] bool admits(const Label& label) const {
    const auto fits = [](const std::optional<std::string>& wanted, const std::string& value) {
      return !wanted || *wanted == value;
    };
    const bool wants_jobs = user || account || partition;
    return (!wants_jobs || belongs_to_job(label.kind.use)) && fits(user, label.owner.user) &&
           fits(account, label.owner.account) && fits(partition, label.owner.partition) &&
           fits(profile, label.kind.profile);
  }
};

struct Receipt;

struct JobOrder {
  /// Empty where it is unknown.
  std::function<std::optional<double>(const Receipt&)> figure;
  /// Its key in a receipt's JSON.
  std::string key;
  bool ascending = false;
};

struct JobQuery {
  UsageFilter filter;
  /// An array's or a heterogeneous job's id brings its parts. Empty for all jobs.
  std::vector<std::string> ids;
  std::int64_t limit = 50;
  std::int64_t offset = 0;
  bool with_power = false;
  /// Without it, the latest come first.
  std::optional<JobOrder> order;
  /// Polled during the work, which fails once it returns true.
  std::function<bool()> abandoned;
};

}  // namespace joulepod
