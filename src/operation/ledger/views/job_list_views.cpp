#include "operation/ledger/views/job_list_views.hpp"

#include "base/formats/csv.hpp"
#include "base/formats/human.hpp"
#include "operation/ledger/views/ledger_views.hpp"
#include "operation/ledger/views/receipt_activity.hpp"
#include "operation/ledger/views/receipt_progress.hpp"
#include "operation/ledger/views/receipt_views.hpp"
#include "operation/ledger/views/saving_views.hpp"

namespace joulepod {
namespace {

/// A table's columns are as wide as its cells, so a long one is written in parts.
constexpr std::size_t rows_in_a_table = 5000;

bool has_own_column(const JobOrder& order) {
  return order.key == "facility_energy_kwh" || order.key == "carbon_kg" ||
         order.key == "duration_s" || order.key == "gpus" || order.key == "start";
}

std::string last_cell_of(const Receipt& receipt, const std::optional<JobOrder>& order) {
  if (!order) return format_known_share(receipt.tally.share_of_it(Tally::measured_mj));
  const std::optional<double> figure = order->figure(receipt);
  return figure ? format_number(*figure) : "unknown";
}

std::vector<std::string> table_row_of(const Receipt& receipt,
                                      const std::optional<JobOrder>& order) {
  const Tally& tally = receipt.tally;

  return {printable(receipt.alias.value_or(receipt.job_id)),
          printable(receipt.owner.user),
          receipt.period ? format_time(receipt.period->begin).substr(4) : "unknown",
          format(duration_of(receipt)),
          fmt::format("{:.5g}", receipt.gpus),
          printable(main_profile(receipt).value_or(receipt.has_no_gpus() ? "" : "unknown")),
          format(receipt.period ? tally.energy(Tally::facility_mj) : tally.it_energy()),
          format(tally.mass(Tally::carbon_kg)),

          last_cell_of(receipt, order),
          energy_per_work_words(receipt)};
}

/// The last column is left out unless a job has reported progress.
std::string job_table_text(Sheet sheet) {
  const auto has_last_cell = [](const std::vector<std::string>& row) {
    return !row.back().empty();
  };
  if (std::ranges::none_of(sheet.rows, has_last_cell)) {
    sheet.header.pop_back();
    sheet.align.remove_suffix(1);
    for (std::vector<std::string>& row : sheet.rows) row.pop_back();
  }
  return to_text(sheet);
}

struct JobTotal {
  std::size_t jobs = 0;
  std::size_t running = 0;
  /// Jobs that are in no sum, since another has their energy.
  std::size_t inside_others = 0;
  Tally tally;
  std::vector<FactorSources> sources;
  std::set<std::string> gpu_models;
  double most_gpus = 0;

  void add(const Receipt& receipt) {
    ++jobs;
    running += receipt.running ? 1 : 0;
    tally.add(receipt.tally);
    for (const FactorSources& each : receipt.sources) {
      if (!add_sources(sources, each)) tally.forget_carbon();
    }
    gpu_models.insert(receipt.gpu_models.begin(), receipt.gpu_models.end());
    most_gpus = std::max(most_gpus, receipt.gpus);
  }
};

/// Whether it ran inside the other, which then has the same energy.
bool ran_inside(const Receipt& inner, const Receipt& outer) {
  return !outer.nested && outer.period && !outer.period->clipped_to(inner.period.value()).empty() &&
         std::ranges::includes(outer.nodes, inner.nodes);
}

/// What ran inside another of these jobs counts once.
Result<JobTotal> total_of(Receipts& receipts) {
  JobTotal total;
  std::vector<Receipt> nested;
  TRY(receipts.for_each([&](const Receipt& receipt) -> Result<void> {
    if (receipt.nested && receipt.metered && receipt.period) {
      nested.push_back(receipt);
    } else {
      total.add(receipt);
    }
    return {};
  }));
  if (nested.empty()) return total;
  TRY(receipts.for_each([&](const Receipt& outer) -> Result<void> {
    total.inside_others +=
        std::erase_if(nested, [&](const Receipt& inner) { return ran_inside(inner, outer); });
    return {};
  }));
  for (const Receipt& receipt : nested) total.add(receipt);
  return total;
}

std::string caveats_of(const JobTotal& total) {
  std::string text;
  if (total.running > 0)
    text += "; unfinished: a job is still running, and this is its usage so far";
  if (const double unseen_s = total.tally[Tally::unseen_gpu_s]; unseen_s > 0)
    text += fmt::format("; {} GPU-hours were not seen, and are estimated",
                        format_number(unseen_s / 3600));
  if (const double unknown_s = total.tally[Tally::unknown_gpu_s]; unknown_s > 0)
    text += fmt::format("; {} GPU-hours of unknown energy are left out",
                        format_number(unknown_s / 3600));
  return text;
}

}  // namespace

Result<void> write_job_table(Receipts& receipts, std::optional<JobOrder> order,
                             const TextSink& sink) {
  if (order && has_own_column(*order)) order.reset();
  Sheet sheet{{"Job", "User", "Start (UTC)", "Time", "GPUs", "Profile", "Energy", "Carbon",
               order ? order->key : "Measured", "Per unit"},
              "lllrrlrrrr"};
  JobTotal total;
  TRY(receipts.for_each([&](const Receipt& receipt) -> Result<void> {
    if (sheet.rows.size() == rows_in_a_table) {
      TRY(sink(job_table_text(sheet)));
      sheet.rows.clear();
    }
    sheet.rows.push_back(table_row_of(receipt, order));
    total.add(receipt);
    return {};
  }));
  if (total.jobs == 0) return sink("No jobs.\n");
  const Sheet factors = factor_sheet(total.sources, FactorRows::grid_and_cooling);
  return sink(
      job_table_text(sheet) +
      "\nEnergy includes host and cooling, where a job has dates. What is not measured is "
      "estimated.\n" +
      to_text(factors) +
      (total.running > 0 ? "Jobs that are still running have their usage so far.\n" : "") +
      (total.tally[Tally::simulated_rows] > 0 ? "Some of these GPUs are simulated.\n" : ""));
}

Result<void> write_receipts(Receipts& receipts, const TextSink& sink) {
  std::size_t written = 0;
  TRY(receipts.for_each([&](const Receipt& receipt) {
    ++written;
    return sink((written > 1 ? "\n" : "") + receipt_text(receipt));
  }));
  if (written < 2) return {};
  const JobTotal total = TRY(total_of(receipts));
  const auto carbon = total.tally.mass(Tally::carbon_kg);
  const auto facility = total.tally.energy(Tally::facility_mj);
  return sink('\n' + wrapped(fmt::format("All {} together: {} {}{}; {}{}.", written,
                                         format(facility ? facility : total.tally.it_energy()),
                                         facility ? "with cooling" : "of IT energy",
                                         carbon ? ", " + format(carbon) + " CO2e" : "",
                                         name_of(total.tally.evidence()), caveats_of(total))));
}

Result<void> write_jobs_csv(Receipts& receipts, const TextSink& sink) {
  Json header{"job_id", "cluster", "name",       "user", "account", "partition", "state",
              "start",  "end",     "duration_s", "gpus", "nodes",   "profile"};
  const Json sums = tally_json({});
  for (auto each = sums.begin(); each != sums.end(); ++each) header.push_back(each.key());
  header.push_back("basis");
  header.push_back("array_id");
  header.push_back("unseen_gpu_hours");
  for (const Json& more : {wasted_json({}), activity_json({})}) {
    for (auto each = more.begin(); each != more.end(); ++each) header.push_back(each.key());
  }
  header.push_back("advice");
  const Json saving = job_saving_json({});
  for (auto each = saving.begin(); each != saving.end(); ++each)
    header.push_back("saving_" + each.key());
  const Json progress = progress_json({});
  for (auto each = progress.begin(); each != progress.end(); ++each) header.push_back(each.key());
  TRY(sink(csv_line(header)));
  return receipts.for_each([&](const Receipt& receipt) {
    Json json = receipt_json(receipt);
    json.update(Json(json["activity"]));
    json.update(Json(json["progress"]));
    for (auto each = saving.begin(); each != saving.end(); ++each)
      json["saving_" + each.key()] = Json(json["saving"][each.key()]);
    Json cells = Json::array();
    for (const Json& key : header) cells.push_back(json.at(key.get<std::string>()));
    return sink(csv_line(cells));
  });
}

Result<Json> job_total_json(Receipts& receipts) {
  const JobTotal total = TRY(total_of(receipts));
  Json json = tally_json(total.tally);
  json.update(wasted_json(total.tally));
  json["unseen_gpu_hours"] = total.tally[Tally::unseen_gpu_s] / 3600;
  json["jobs"] = total.jobs + total.inside_others;
  return json;
}

Result<void> write_jobs_json(Receipts& receipts, const Json& total, const Warnings& warnings,
                             const TextSink& sink) {
  TRY(sink("{\n  \"jobs\": ["));
  bool is_first = true;
  TRY(receipts.for_each([&](const Receipt& receipt) {
    const std::string separator = is_first ? "\n    " : ",\n    ";
    is_first = false;
    return sink(separator + replace_all(trim(to_text(receipt_json(receipt))), "\n", "\n    "));
  }));
  Json after_list{{"more", receipts.search().more}, {"warnings", warnings}};
  if (!total.is_null()) after_list["total"] = total;
  const std::string rest = to_text(after_list);
  return sink((is_first ? "]," : "\n  ],") + rest.substr(1));
}

Result<std::string> hugging_face_block(Receipts& receipts, const std::string& training_type) {
  const JobTotal total = TRY(total_of(receipts));
  if (total.jobs == 0) return bad_input("no job matches");
  if (total.running > 0 && !total.tally.it_energy())
    return bad_input("these jobs are unfinished, and nothing of their energy is known yet");
  const auto carbon = total.tally.mass(Tally::carbon_kg);
  if (!carbon || total.sources.empty())
    return bad_input("the carbon of these jobs is unknown; give --site or --grid");
  // A JSON string is also a YAML one.
  const auto line = [](std::string_view key, const std::string& value) {
    return value.empty() ? "" : fmt::format("  {}: {}\n", key, compact(value));
  };
  const std::string models =
      join(std::vector(total.gpu_models.begin(), total.gpu_models.end()), ", ");
  const std::string gpus =
      fmt::format("{:g} x {}", total.most_gpus, models.empty() ? "GPU" : models);
  return fmt::format("co2_eq_emissions:\n  emissions: {:.3f}\n", *carbon / units::g) +
         line("source",
              fmt::format("joulepod{}; {}, {} of IT energy measured, cooling included; grid: {}",
                          caveats_of(total), name_of(total.tally.evidence()),
                          format_known_share(total.tally.share_of_it(Tally::measured_mj)),
                          printable(grid_words(total.sources.front())))) +
         line("training_type", training_type) +
         line("geographical_location", total.sources.front().site) +
         line("hardware_used", total.most_gpus > 0 ? gpus : "CPUs");
}

}  // namespace joulepod
