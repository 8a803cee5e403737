#include "apps/server/node_warnings.hpp"
#include "apps/server/routes.hpp"
#include "base/formats/host_list.hpp"
#include "operation/activity/views/activity_views.hpp"
#include "operation/sleep/views/sleep_views.hpp"

namespace joulepod {
namespace {

constexpr std::size_t most_attention_items = 20;

/// Those with the most hung GPUs come first, and then those with a straggler.
Json job_attention_json(const std::vector<SeenNode>& nodes) {
  const AgentReports reports = reports_of(nodes);
  std::vector<LiveJob> jobs = live_jobs(reports);
  std::ranges::stable_sort(jobs, std::greater{},
                           [](const LiveJob& job) { return job.activity.gpus[Activity::hung]; });
  Json list = Json::array();
  for (const LiveJob& job : jobs) {
    const bool is_hung = job.activity.gpus[Activity::hung] > 0;
    if (list.size() >= most_attention_items / 2) break;
    const std::optional<Straggler> straggler = is_hung ? std::nullopt : job.straggler();
    if (!is_hung && !straggler) continue;
    const JobStay& stay = job.stay();
    const std::string what = is_hung ? "is hung: " + describe_waste(job.activity)
                                     : "has a straggler: " + describe(straggler.value());
    list.push_back({{"severity", to_record(is_hung ? AlarmLevel::error : AlarmLevel::warning)},
                    {"message", fmt::format("Job {} of {} {}", stay.alias.value_or(stay.job_id),
                                            stay.owner.user, what)},
                    {"nodes", is_hung ? compress_hosts(job.nodes()) : straggler.value().node},
                    {"job_id", stay.job_id}});
  }
  return list;
}

Json attention_json(const ClusterService& service, const std::vector<SeenNode>& nodes) {
  std::map<std::pair<AlarmLevel, std::string>, std::vector<std::string>> concerns;
  for (const std::string& problem : service.problems())
    concerns.try_emplace({AlarmLevel::warning, problem});
  for (const Alarm& alarm : service.budget_status().alarms)
    concerns[{alarm.severity, alarm.message}] =
        expand_hosts(alarm.nodes).value_or(std::vector<std::string>{});
  for (const SleepConcern& concern : sleep_concerns(service.sleep_status()))
    concerns[{AlarmLevel::warning, concern.message}] = concern.nodes;
  for (const SeenNode& node : nodes) {
    if (node.health == Health::failed)
      concerns[{AlarmLevel::error, node.message}].push_back(node.name);
    if (!node.known && !node.place->reserved)
      concerns[{AlarmLevel::warning, "Only a name: no agent has reported as this node"}].push_back(
          node.name);
    if (node.known && node.health == Health::silent)
      concerns[{AlarmLevel::error, "Silent: its state and power are unknown"}].push_back(node.name);
    if (node.health == Health::stale)
      concerns[{AlarmLevel::warning, "Stale: its agent has stopped reporting"}].push_back(
          node.name);
    std::set<std::string> summaries;
    for (const NodeWarning& warning : warnings_of(node)) summaries.insert(warning.summary);
    for (const std::string& summary : summaries)
      concerns[{AlarmLevel::warning, summary}].push_back(node.name);
  }
  Json list = Json::array();
  for (const auto& [concern, names] : concerns) {
    if (list.size() < most_attention_items)
      list.push_back({{"severity", to_record(concern.first)},
                      {"message", concern.second},
                      {"nodes", compress_hosts(names)},
                      {"job_id", nullptr}});
  }
  for (const Json& item : job_attention_json(nodes)) {
    const auto is_milder = [&](const Json& other) { return other["severity"] != item["severity"]; };
    const bool is_error = item["severity"] == to_record(AlarmLevel::error);
    list.insert(is_error ? std::ranges::find_if(list, is_milder) : list.end(), item);
  }
  return list;
}

Json power_point(const FactorIndex& factors, Period period, std::optional<Power> it) {
  const Multipliers each = factors.mean_over(period);
  const auto known = [](double value) { return std::isnan(value) ? Json() : Json(value); };
  const double watts = it ? *it / units::W : NAN;
  return {{"time", format_rfc3339(period.begin)},
          {"it_power_kw", known(watts / 1000)},
          {"facility_power_kw", known(watts * each.facility / 1000)},
          {"pue", each.facility},
          {"carbon_g_per_kwh", known(each.carbon_kg / each.facility * 3.6e9)},
          {"carbon_kg_per_h", known(watts * each.carbon_kg * 3600)}};
}

}  // namespace

Answer get_overview(const Call& call) {
  Duration span = units::day;
  TRY(update(call.parameter("span"), duration_in(10 * units::min, 7 * units::day), span));
  ClusterService& service = call.service;
  const std::vector<SeenNode> nodes = service.fleet.nodes();
  const FleetPower power = power_of(nodes);
  const auto factors = service.recent_factors();
  const Instant now = wall_clock();

  int gpus = 0;
  int busy = 0;
  std::set<std::string> jobs;
  std::map<Health, int> states;
  for (const SeenNode& node : nodes) {
    ++states[node.health];
    if (!node.reporting()) continue;
    gpus += node.gpus();
    busy += node.busy_gpus();
    for (const ReportedJob& job : node.report->jobs) jobs.insert(job.id());
  }
  Json json = power_point(*factors, {now, now}, power.it);
  json["nodes"] = health_counts(states);
  json["nodes"]["total"] = nodes.size();
  json.update({{"gpus", gpus},
               {"busy_gpus", busy},
               {"jobs_running", jobs.size()},
               {"gpu_power_kw", or_null(power.gpus, units::kW)},
               {"grid_source", or_null(factors->factors().sources.grid)},
               {"basis", to_record(factors->factors().sources.basis)},
               {"attention", attention_json(service, nodes)},
               {"history", Json::array()}});

  const Duration step = ceil_to(span / 336, units::min);
  const Instant first = floor_to(now - span, step);
  std::map<Instant, Power> samples = TRY(service.store->power_since(first, step));
  if (power.it) samples.try_emplace(floor_to(now, step), *power.it);
  for (Instant t = first; t <= now; t = t + step) {
    json["history"].push_back(power_point(
        *factors, {t, t + step}, samples.contains(t) ? std::optional(samples[t]) : std::nullopt));
  }
  return json_response(json);
}

}  // namespace joulepod
