#include "apps/server/routes.hpp"
#include "base/formats/metrics.hpp"
#include "operation/allowance/views/allowance_views.hpp"

// From assets.S.
extern "C" const char joulepod_index_html[], joulepod_console_js[], joulepod_console_css[],
    joulepod_icon_svg[], joulepod_openapi_json[];

namespace joulepod {
namespace {

void add_budget_metrics(const BudgetStatus& budget, Metrics& metrics) {
  for (const LimitStatus& each : budget.limits) {
    if (!each.floor) continue;
    const Metrics::Labels labels{{"limit", each.name},
                                 {"shadow", each.limit.shadow ? "true" : "false"}};
    metrics.add_watts("budget_limit_watts", "The IT power that a limit in force allows.",
                      each.it_limit, labels);
    metrics.add_watts("budget_bound_watts", "The most IT power that the caps under a limit allow.",
                      each.worst_case, labels);
    metrics.add_watts("budget_draw_watts", "The IT power under a limit in force.", each.drawn,
                      labels);
    metrics.add_watts("budget_mean_watts", "The mean IT power over an averaged limit's last span.",
                      each.mean, labels);
    metrics.add("budget_capped_gpus", "Busy GPUs that a limit holds back, or would.",
                each.capped_gpus, labels);
  }
  for (const auto& named : alarm_kind_names) {
    for (const auto& level : alarm_level_names) {
      const auto is_it = [&](const Alarm& alarm) {
        return alarm.kind == named.value && alarm.severity == level.value;
      };
      metrics.add("budget_alarms", "Alarms of the power budget.",
                  std::ranges::count_if(budget.alarms, is_it),
                  {{"kind", named.name}, {"severity", level.name}});
    }
  }
  metrics.add("budget_suspended_jobs", "Jobs that are suspended for a forced limit.",
              budget.suspended.size());
  metrics.add("deferred_jobs", "Jobs that wait for a cleaner grid.", budget.deferred.size());
}

/// Anyone may read the metrics, so they name no job or user.
void add_waste_metrics(const AgentReports& reports, Metrics& metrics) {
  ByActivity<double> gpus;
  ByActivity<Power> power;
  int hung_jobs = 0;
  int straggling_jobs = 0;
  for (const LiveJob& job : live_jobs(reports)) {
    hung_jobs += job.activity.gpus[Activity::hung] > 0 ? 1 : 0;
    straggling_jobs += job.straggler() ? 1 : 0;
    for (const LiveJob::Part& part : job.parts) {
      for (const HeldGpu& gpu : part.job->claims) {
        gpus[gpu.activity.activity] += gpu.share;
        power[gpu.activity.activity] += gpu.share * gpu.activity.power;
      }
    }
  }
  for (const auto& [name, activity] : activity_names) {
    metrics.add("held_gpus", "GPUs that jobs hold, by what they are doing.", gpus[activity],
                {{"activity", name}});
    if (is_waste(activity)) {
      metrics.add_watts("wasted_gpu_power_watts",
                        "Mean power of jobs' GPUs since they became idle, empty or hung.",
                        power[activity], {{"activity", name}});
    }
  }
  metrics.add("hung_jobs", "Jobs that have a hung GPU.", hung_jobs);
  metrics.add("straggling_jobs", "Jobs of which heat or a limit holds a GPU back.",
              straggling_jobs);
}

}  // namespace

Answer get_asset(const Call& call) {
  const std::string& path = call.request.path;
  if (path.ends_with(".json")) return HttpResponse{200, joulepod_openapi_json};
  if (path.ends_with(".js"))
    return HttpResponse{200, joulepod_console_js, "text/javascript; charset=utf-8"};
  if (path.ends_with(".css"))
    return HttpResponse{200, joulepod_console_css, "text/css; charset=utf-8"};
  if (path.ends_with(".svg")) return HttpResponse{200, joulepod_icon_svg, "image/svg+xml"};
  return HttpResponse{200, joulepod_index_html, "text/html; charset=utf-8"};
}

Answer get_health(const Call& call) {
  return json_response({{"status", "ok"}, {"simulated", call.service.simulated}});
}

Answer get_metrics(const Call& call) {
  const ClusterService& service = call.service;
  const std::vector<SeenNode> nodes = service.fleet.nodes();
  Metrics metrics;
  std::map<std::string, int> profiles;
  int busy = 0;
  bool simulated = service.simulated;
  for (const SeenNode& node : nodes) {
    metrics.add("node_up", "1 if the node's agent is reporting.", node.reporting(),
                {{"node", node.name}});
    metrics.add("node_asleep", "1 if power saving has the node off, or is switching it.",
                node.sleep.has_value(), {{"node", node.name}});
    metrics.add("node_in_sync", "1 if the node has applied its policy.",
                node.health == Health::applied, {{"node", node.name}});
    metrics.add_watts("node_gpu_power_watts", "Measured power of the node's GPUs.",
                      node.gpu_power(), {{"node", node.name}});
    if (!node.reporting()) continue;
    for (const ReportedGpu& gpu : node.report->gpus) ++profiles[gpu.profile.text()];
    busy += node.busy_gpus();
    simulated = simulated || node.report->simulated;
  }
  for (const auto& [name, health] : health_names) {
    metrics.add("nodes", "Nodes in each state.",
                std::ranges::count(nodes, health, &SeenNode::health), {{"state", name}});
  }
  for (const auto& [name, count] : profiles)
    metrics.add("gpus", "GPUs of reporting nodes under each profile.", count, {{"profile", name}});
  metrics.add("busy_gpus", "GPUs that a job holds.", busy);
  metrics.add("simulated", "1 if any GPU is simulated.", simulated);
  metrics.add("server_problems",
              "Faults of the server itself, such as a ledger that cannot be written.",
              service.problems().size());
  metrics.add("usage_rows_stored_total", "Rows of usage stored since the server started.",
              service.intake.rows_stored());

  const SleepStatus sleep = service.sleep_status();
  metrics.add("nodes_failed_to_wake", "Nodes that did not boot when they were woken.",
              sleep.nodes_in(SleepState::failed_to_wake).size());

  add_budget_metrics(service.budget_status(), metrics);
  add_waste_metrics(reports_of(nodes), metrics);
  add_allowance_metrics(service.allowances.latest(), metrics);

  const FleetPower power = power_of(nodes);
  const Instant now = wall_clock();
  const auto factors = service.recent_factors();
  const Multipliers each = factors->mean_over({now, now});
  metrics.add_watts("cluster_gpu_power_watts", "Measured power of the reporting nodes' GPUs.",
                    power.gpus);
  metrics.add_watts("cluster_it_power_watts",
                    "GPUs and hosts of the reporting nodes; hosts may be estimated.", power.it);
  metrics.add("pue_ratio", "Estimated facility power over IT power.", each.facility);
  if (power.it)
    metrics.add("cluster_facility_power_watts", "Estimated power with cooling and losses.",
                *power.it / units::W * each.facility);
  if (const auto basis = factors->factors().sources.basis) {
    metrics.add("grid_carbon_grams_per_joule", "Carbon intensity of the grid.",
                each.carbon_kg * 1000 / each.facility, {{"basis", name_of(*basis)}});
  }
  return HttpResponse{200, metrics.text(), Metrics::content_type};
}

}  // namespace joulepod
