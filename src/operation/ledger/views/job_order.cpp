#include "operation/ledger/views/job_order.hpp"

#include "operation/ledger/views/ledger_views.hpp"
#include "operation/ledger/views/receipt_activity.hpp"
#include "operation/ledger/views/receipt_progress.hpp"
#include "operation/ledger/views/receipt_views.hpp"
#include "operation/ledger/views/saving_views.hpp"

namespace joulepod {
namespace {

constexpr std::array<Named<std::string_view>, 9> short_figure_names{
    {{"energy", "facility_energy_kwh"},
     {"carbon", "carbon_kg"},
     {"water", "water_l"},
     {"time", "duration_s"},
     {"duration", "duration_s"},
     {"waste", "wasted_gpu_hours"},
     {"saving", "saving_it_energy_kwh"},
     {"idle", "idle_share"},
     {"hung", "hung_share"}}};

Json sortable_figures(const Receipt& receipt) {
  Json json = tally_json(receipt.tally);
  json.erase("evidence");
  json["duration_s"] = or_null(duration_of(receipt), units::s);
  json["start"] = receipt.period ? Json(to_ms(receipt.period->begin)) : Json();
  json["gpus"] = receipt.gpus;
  json["unseen_gpu_hours"] = receipt.tally[Tally::unseen_gpu_s] / 3600;
  json.update(wasted_json(receipt.tally));
  json.update(activity_json(receipt));
  json.update(progress_json(receipt));
  const Json saving = job_saving_json(receipt.saving);
  json["saving_it_energy_kwh"] = saving["it_energy_kwh"];
  json["slowdown"] = saving["slowdown"];
  return json;
}

}  // namespace

Result<JobOrder> parse_job_order(std::string_view text) {
  const std::string name = replace_all(lower(trim(text)), "-", "_");
  const std::vector<std::string_view> parts = split(name, ':');
  const std::string_view direction = parts.size() > 1 ? parts.back() : "desc";
  if (parts.empty() || parts.size() > 2 || (direction != "asc" && direction != "desc"))
    return bad_input("{} is no order; write a figure, with :asc after it for the smallest first",
                     quote(text));
  const std::string key(value_named(short_figure_names, parts.front()).value_or(parts.front()));
  const Json known = sortable_figures({});
  if (!known.contains(key)) {
    std::vector<std::string> names;
    for (auto each = known.begin(); each != known.end(); ++each) names.push_back(each.key());
    return bad_input("{} is no figure of a job; write energy, carbon, time, waste, or one of {}",
                     quote(parts.front()), join(names, ", "));
  }
  const auto figure = [key](const Receipt& receipt) {
    const Json value = sortable_figures(receipt).at(key);
    return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
  };
  return JobOrder{.figure = figure, .key = key, .ascending = direction == "asc"};
}

}  // namespace joulepod
