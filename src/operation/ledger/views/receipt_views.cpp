#include "operation/ledger/views/receipt_views.hpp"

#include "base/formats/host_list.hpp"
#include "base/formats/human.hpp"
#include "operation/activity/views/activity_views.hpp"
#include "operation/ledger/views/ledger_views.hpp"
#include "operation/ledger/views/receipt_activity.hpp"
#include "operation/ledger/views/receipt_progress.hpp"
#include "operation/ledger/views/saving_views.hpp"

namespace joulepod {
namespace {

std::string profile_words(const Receipt& receipt) {
  if (receipt.profiles.size() < 2 || receipt.tally[Tally::gpu_s] <= 0)
    return main_profile(receipt).value_or("unknown");
  std::vector<std::string> parts;
  parts.reserve(receipt.profiles.size());
  for (const auto& [name, time] : receipt.profiles) {
    parts.push_back(fmt::format("{} for {}", name,
                                format_share(time / units::s / receipt.tally[Tally::gpu_s])));
  }
  return join(parts, ", ");
}

std::string methods_words(const std::set<Method>& methods) {
  std::vector<std::string> words;
  words.reserve(methods.size());
  for (const Method method : methods)
    words.push_back((words.empty() ? "" : "in part ") + method_words(method));
  return join(words, "; ");
}

std::string listed(const std::set<std::string>& names) {
  return join(std::vector(names.begin(), names.end()), ", ");
}
std::string host_list_of(const Receipt& receipt) {
  return compress_hosts({receipt.nodes.begin(), receipt.nodes.end()});
}

std::vector<std::string> receipt_notes(const Receipt& receipt) {
  std::vector<std::string> notes = tally_notes(receipt.tally, receipt.sources);
  if (receipt.running) notes.emplace_back("It is still running, so this is only its usage so far.");
  if (!receipt.lost_nodes.empty()) {
    notes.push_back(
        fmt::format("Its usage on {} is missing in whole or in part, as when a node is re-imaged, "
                    "or its ledger is not merged yet.",
                    compress_hosts(receipt.lost_nodes)));
  }
  if (!receipt.missing_nodes.empty()) {
    notes.push_back(
        fmt::format("It also ran on {}, of which this ledger has nothing, so that is left out.",
                    compress_hosts(receipt.missing_nodes)));
  }
  if (receipt.end_estimated) notes.emplace_back("Its end was not reported, and is estimated.");
  if (!receipt.period)
    notes.emplace_back("It was imported without dates, so it has no carbon and is in no report.");
  if (receipt.nested && receipt.period)
    notes.emplace_back(
        "Another job or its node has counted this energy, so reports leave it out here.");
  for (const auto& [node, error] : receipt.clock_errors) {
    notes.push_back(
        fmt::format("{}: its clock differs from the job's by {}, and its usage is dated by it",
                    node, format(std::max(error, -1 * error))));
  }
  notes.insert(notes.end(), receipt.notes.begin(), receipt.notes.end());
  return notes;
}

std::string estimate_words(const Receipt& receipt) {
  if (!receipt.estimate) return "";
  const JobEstimate& estimate = *receipt.estimate;
  std::string text =
      fmt::format("{} (80% range: {} to {}), {} of IT energy{}", format(estimate.duration),
                  format(estimate.shortest), format(estimate.longest), format(estimate.it_energy),
                  estimate.carbon ? ", " + format(estimate.carbon) + " CO2e" : "");
  const auto duration = duration_of(receipt);
  const auto energy = receipt.tally.it_energy();
  if (receipt.running || !duration || !energy) return text;
  return text + fmt::format("; it took {} of that time and {} of that energy",
                            format_share(*duration / estimate.duration),
                            format_share(*energy / estimate.it_energy));
}

/// What it ran on, and how it used that.
std::vector<std::pair<const char*, std::string>> resource_facts(const Receipt& receipt) {
  if (receipt.has_no_gpus()) return {{"On", "CPUs of " + host_list_of(receipt) + ", with no GPU"}};
  const double watched_s = receipt.tally[Tally::throttle_known_s];
  const std::optional<double> clock = receipt.findings.clock_share;
  return {
      {"On", fmt::format("{:.3g} x {} of {}", receipt.gpus,
                         receipt.gpu_models.empty() ? "GPU" : listed(receipt.gpu_models),
                         host_list_of(receipt))},
      {"Profile", profile_words(receipt)},
      {"Predicted", estimate_words(receipt)},
      {"GPU time", activity_words(receipt)},
      {"Wasted", wasted_words(receipt)},
      {"Throttled", watched_s > 0 ? format_share(receipt.tally[Tally::throttled_s] / watched_s) +
                                        " of GPU time, by the power limit or by heat"
                                  : "unknown"},
      {"Clock", clock ? format_share(*clock) + " of the top clock, on average while busy" : ""}};
}

}  // namespace

std::optional<std::string> main_profile(const Receipt& receipt) {
  if (receipt.has_no_gpus()) return std::nullopt;
  const auto longest = std::ranges::max_element(receipt.profiles, {},
                                                [](const auto& entry) { return entry.second; });
  if (longest == receipt.profiles.end() || longest->first == unknown_profile) return std::nullopt;
  return longest->first;
}

std::optional<Duration> duration_of(const Receipt& receipt) {
  if (receipt.period) return receipt.period->length();
  const double gpu_s = receipt.tally[Tally::gpu_s];
  return gpu_s > 0 && receipt.gpus > 0 ? std::optional(gpu_s / receipt.gpus * units::s)
                                       : std::nullopt;
}

Json receipt_json(const Receipt& receipt) {
  const auto named = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json json{{"job_id", receipt.job_id},
            {"array_id", or_null(receipt.alias)},
            {"cluster", named(receipt.cluster)},
            {"name", named(receipt.name)},
            {"user", named(receipt.owner.user)},
            {"account", named(receipt.owner.account)},
            {"partition", named(receipt.owner.partition)},
            {"state", receipt.state.text},
            {"start", receipt.period ? Json(format_rfc3339(receipt.period->begin)) : Json()},
            {"end", receipt.period && !receipt.running ? Json(format_rfc3339(receipt.period->end))
                                                       : Json()},
            {"end_estimated", receipt.end_estimated},
            {"duration_s", or_null(duration_of(receipt), units::s)},
            {"gpus", receipt.gpus},
            {"gpu_models", receipt.gpu_models},
            {"nodes", host_list_of(receipt)},
            {"profile", or_null(main_profile(receipt))},
            {"profiles_gpu_s", to_record(receipt.profiles)},
            {"metered", receipt.metered},
            {"imported", receipt.imported},
            {"complete", receipt.is_complete()}};
  json.update(tally_json(receipt.tally));
  json["unseen_gpu_hours"] = receipt.tally[Tally::unseen_gpu_s] / 3600;
  json["measured_pue_share"] = or_null(receipt.tally.share_of_it(Tally::measured_pue_mj));
  json.update(wasted_json(receipt.tally));
  json["activity"] = activity_json(receipt);
  json["straggler"] = straggler_json(receipt.findings.straggler);
  json["advice"] = or_null(advice_for(receipt));
  json["saving"] = job_saving_json(receipt.saving);
  json["progress"] = progress_json(receipt);
  // The catalogue has it only for GPUs.
  if (receipt.has_no_gpus()) json["embodied_carbon_kg"] = nullptr;
  json["gpu_methods"] = to_record(receipt.gpu_methods);
  json["host_methods"] = to_record(receipt.host_methods);
  json["basis"] = receipt.sources.empty() ? Json() : to_record(receipt.sources.front().basis);
  json["sources"] = to_record(receipt.sources);
  json["predicted"] = to_record(receipt.estimate);
  json["notes"] = receipt_notes(receipt);
  for (const PowerStep& step : receipt.power) {
    json["power"].push_back({{"start", format_precise(step.period.begin)},
                             {"end", format_precise(step.period.end)},
                             {"gpu_power_w", step.gpu_power / units::W},
                             {"activity", activity_shares_json(step.gpu_time)}});
  }
  return json;
}

std::string receipt_text(const Receipt& receipt) {
  const Tally& tally = receipt.tally;
  const std::string name =
      receipt.name.empty() ? "" : fmt::format(" ({})", printable(receipt.name));
  const auto carbon = tally.mass(Tally::carbon_kg);
  const auto facility = tally.energy(Tally::facility_mj);
  std::string text = wrapped(fmt::format(
      "Job {}{}: {} {}{}; {}.", printable(receipt.alias.value_or(receipt.job_id)), name,
      format(facility ? facility : tally.it_energy()), facility ? "with cooling" : "of IT energy",
      carbon ? ", " + format(carbon) + " CO2e" : "", name_of(tally.evidence())));
  for (const std::string& line : job_saving_lines(receipt)) text += wrapped(line, "", "  ");
  if (const auto advice = advice_for(receipt))
    text += wrapped(printable(*advice), "Advice: ", "  ");
  Sheet facts{{}, "ll"};
  const auto add = [&](const char* what, const std::string& value) {
    if (!value.empty()) facts.rows.push_back({what, printable(value)});
  };
  add("State", receipt.state.text);
  add("User", receipt.owner.user);
  add("Account", receipt.owner.account);
  add("Partition", receipt.owner.partition);
  add("Ran", (receipt.period ? "from " + format_time(receipt.period->begin) + " UTC " : "") +
                 "for " + format(duration_of(receipt)));
  for (const auto& [what, value] : resource_facts(receipt)) add(what, value);
  add("Measured", format_known_share(tally.share_of_it(Tally::measured_mj)) + " of IT energy");

  Sheet costs = cost_sheet(tally, receipt.sources, methods_words(receipt.gpu_methods),
                           methods_words(receipt.host_methods));
  // Embodied carbon is the GPUs' alone.
  if (receipt.has_no_gpus()) {
    std::erase_if(costs.rows, [](const std::vector<std::string>& row) {
      return row.front() == "GPUs" || row.front() == "Embodied carbon";
    });
  }
  text += to_text(facts) + '\n' + to_text(costs) + progress_text(receipt);
  text += '\n' + to_text(factor_sheet(receipt.sources));
  for (const std::string& note : receipt_notes(receipt))
    text += wrapped(printable(note), "- ", "  ");
  return text;
}

}  // namespace joulepod
