#include "operation/ledger/report_groups.hpp"

#include "operation/ledger/node_names.hpp"

namespace joulepod {

ReportGroups::ReportGroups(LedgerSnapshot& ledger, const ReportQuery& query,
                           const UsageSelection& selection, Report& report)
    : ledger_(ledger),
      query_(query),
      selection_(selection),
      report_(report),
      clusters_(ledger.node_clusters()),
      steps_{{.period = report.period}} {
  for (const Grouping by : query.by) {
    if (const auto unit = calendar_unit_of(by)) steps_ = query.calendar.steps(report.period, *unit);
    numbers_.push_back(numbers_for(by));
  }
}

std::size_t ReportGroups::KeyHash::operator()(const Key& key) const {
  std::size_t hash = 0;
  for (const std::uint32_t number : key) hash = hash * 1'000'003 + number;
  return hash;
}

std::uint32_t ReportGroups::number_of(const Name& name) {
  const auto [entry, is_new] = numbers_of_names_.try_emplace(name, names_.size());
  if (is_new) names_.push_back(name);
  return entry->second;
}

std::uint32_t ReportGroups::number_of_text(const std::string& text) {
  return number_of({.text = text.empty() ? "(none)" : text,
                    .is_remainder = text.empty() || text == unknown_node});
}

std::uint32_t ReportGroups::number_of_label(const Label& label, Grouping by) {
  if (by == Grouping::profile) return number_of_text(label.kind.profile);
  if (!belongs_to_job(label.kind.use))
    return number_of(
        {.text = fmt::format("({})", name_in(use_names, label.kind.use)), .is_remainder = true});
  if (by == Grouping::user) return number_of_text(label.owner.user);
  return number_of_text(by == Grouping::account ? label.owner.account : label.owner.partition);
}

/// Where two clusters have a node of one name, both are shown with their cluster's.
std::vector<std::string> ReportGroups::shown_node_names() const {
  std::vector<std::string> names = selection_.nodes;
  std::set<std::string> shared;
  for (std::size_t node = 0; node < names.size(); ++node) {
    if (clusters_[node].empty()) continue;
    const std::string plain = without_cluster(clusters_[node].front(), names[node]);
    if (plain != names[node]) shared.insert(plain);
  }
  for (std::size_t node = 0; node < names.size(); ++node) {
    if (clusters_[node].size() == 1 && shared.contains(names[node]))
      names[node] = with_cluster(clusters_[node].front(), names[node]);
  }
  return names;
}

std::vector<std::uint32_t> ReportGroups::group_numbers(const NodeGroupings& groupings) {
  const auto of_kind = groupings.find(query_.group_kind);
  std::vector<std::uint32_t> numbers;
  for (const std::string& node : selection_.nodes) {
    const bool has_group = of_kind != groupings.end() && of_kind->second.contains(node);
    numbers.push_back(number_of_text(has_group ? of_kind->second.at(node) : ""));
  }
  return numbers;
}

void ReportGroups::begin_piece(const std::optional<Closure>& closure) {
  for (std::size_t i = 0; i < query_.by.size(); ++i) {
    if (query_.by[i] != Grouping::group) continue;
    const std::optional<NodeGroupings> frozen =
        closure ? ledger_.groupings_of(*closure) : std::nullopt;
    numbers_[i] = group_numbers(frozen ? *frozen : query_.groupings);
  }
}

std::vector<std::uint32_t> ReportGroups::numbers_for(Grouping by) {
  std::vector<std::uint32_t> numbers;
  if (calendar_unit_of(by)) {
    for (const CalendarStep& step : steps_) numbers.push_back(number_of_text(step.name));
  } else if (by == Grouping::node) {
    for (const std::string& node : shown_node_names()) numbers.push_back(number_of_text(node));
  } else if (by == Grouping::group) {
    numbers = group_numbers(query_.groupings);
  } else if (by == Grouping::cluster) {
    for (const auto& clusters : clusters_)
      numbers.push_back(number_of_text(clusters.size() == 1 ? clusters.front() : ""));
  } else {
    for (const Label& label : selection_.labels) numbers.push_back(number_of_label(label, by));
  }
  return numbers;
}

/// All usage on a node of one cluster is that cluster's, idling too. Elsewhere only jobs can tell.
std::uint32_t ReportGroups::cluster_of(const UsageGroup& usage, std::uint32_t of_node) {
  const bool only_job_knows =
      clusters_[usage.node].size() > 1 || selection_.nodes[usage.node] == unknown_node;
  return only_job_knows && usage.attempt ? number_of_text(ledger_.cluster_of(*usage.attempt))
                                         : of_node;
}

std::uint32_t ReportGroups::row_of(const UsageGroup& usage, std::size_t step) {
  const std::size_t keys = query_.by.size();
  Key key{};
  for (std::size_t i = 0; i < keys; ++i) {
    const Grouping by = query_.by[i];
    if (calendar_unit_of(by)) {
      key[i] = numbers_[i][step];
    } else if (by == Grouping::cluster) {
      key[i] = cluster_of(usage, numbers_[i][usage.node]);
    } else {
      key[i] = numbers_[i][is_of_owner(by) || by == Grouping::profile ? usage.label : usage.node];
    }
  }
  const auto [entry, is_new] = rows_.try_emplace(key, report_.rows.size());
  if (!is_new) return entry->second;
  ReportRow& row = report_.rows.emplace_back();
  for (std::size_t i = 0; i < keys; ++i) {
    row.keys.push_back(names_[key[i]].text);
    row.is_remainder = row.is_remainder || names_[key[i]].is_remainder;
  }
  row.name = join(row.keys, " / ");
  row.start = steps_[step].period.begin;
  return entry->second;
}

}  // namespace joulepod
