#include "operation/agent/agent_metrics.hpp"

#include "base/formats/metrics.hpp"
#include "operation/node/logged_activity.hpp"

namespace joulepod {
namespace {

void add_counters(const GpuCounters& counters, Metrics::Labels labels, Metrics& metrics) {
  const auto in_base_units = [](const auto& amount) {
    return amount ? std::optional(amount->base()) : std::nullopt;
  };
  metrics.add("gpu_utilisation_ratio", "The share of the time in which a kernel ran.",
              counters.utilisation, labels);
  metrics.add("gpu_sm_active_ratio", "The share of the SMs that were busy.", counters.sm, labels);
  metrics.add("gpu_tensor_active_ratio", "The share of the time with tensor operations.",
              counters.tensor, labels);
  metrics.add("gpu_dram_active_ratio", "The share of the memory bandwidth in use.", counters.dram,
              labels);
  metrics.add("gpu_sm_clock_hertz", "The SM clock.", in_base_units(counters.sm_clock), labels);
  metrics.add("gpu_memory_used_bytes", "Memory in use.", in_base_units(counters.memory_used),
              labels);
  metrics.add("gpu_nvlink_bytes_per_second", "NVLink traffic, both ways.",
              in_base_units(counters.nvlink), labels);
  metrics.add("gpu_pcie_bytes_per_second", "PCIe traffic, both ways.", in_base_units(counters.pcie),
              labels);
}

}  // namespace

Result<void> AgentMetrics::listen(const std::optional<ListenAddress>& address) {
  if (address == address_) return {};
  // On the same port, the old listener would be in the new one's way.
  const bool must_close = !address || (address_ && address_->port == address->port);
  if (must_close) server_.reset();
  Result<void> started = address ? start_server(*address) : Result<void>{};
  if (started) {
    address_ = address;
  } else if (must_close) {
    TRY(start_server(address_.value()));
  }
  return started;
}

Result<void> AgentMetrics::start_server(const ListenAddress& address) {
  server_ = TRY(HttpServer::start(
      {.listen = address,
       .handle = [this](const HttpRequest& request, const HttpServer::Respond& respond) {
         const std::lock_guard lock(mutex_);
         if (request.path == "/metrics") {
           respond({.body = text_, .content_type = Metrics::content_type});
         } else if (request.path == "/healthz") {
           respond({.body = R"({"status": "ok"})"});
         } else {
           respond({.status = 404, .body = R"({"error": "try /metrics"})"});
         }
       }}));
  return {};
}

void AgentMetrics::update(const NodeReport& report, std::span<const HeldSample> samples,
                          std::optional<bool> server_connected) {
  if (!server_) return;
  Metrics metrics;
  metrics.add("agent_simulated", "1 if the GPUs are simulated.", report.simulated);
  metrics.add("agent_jobs", "Jobs on the node.", report.jobs.size());
  metrics.add("agent_failures", "What failed in the last pass.", report.failures.size());
  metrics.add("agent_readings_left_out_total", "Readings that could not be true.",
              report.readings_left_out);
  metrics.add("agent_last_pass_timestamp_seconds", "When the GPUs were last looked at.",
              wall_clock().since_epoch / units::s);
  metrics.add("agent_server_connected", "1 if the last exchange with the server worked.",
              server_connected);
  for (const GpuStatus& gpu : report.gpus) {
    const std::string index = std::to_string(gpu.identity.index);
    const Metrics::Labels labels{{"gpu", index}, {"uuid", gpu.identity.uuid}};
    metrics.add_watts("gpu_power_watts", "Measured power.", gpu.power, labels);
    metrics.add_watts("gpu_power_limit_watts", "The power limit that is set.", gpu.applied.limit,
                      labels);
    metrics.add_watts("gpu_enforced_power_limit_watts", "The power limit in force.",
                      gpu.enforced_limit, labels);
    metrics.add_watts("gpu_baseline_power_limit_watts", "The power limit that joulepod returns to.",
                      gpu.baseline.limit, labels);
    metrics.add("gpu_held_from_outside", "1 if the BMC or the board holds it below its limit.",
                gpu.is_held_from_outside(), labels);
    metrics.add("gpu_in_sync", "1 if the GPU has what it should.", gpu.in_sync(), labels);
    metrics.add("gpu_profile_info", "The profile that wins.", 1,
                {{"gpu", index},
                 {"uuid", gpu.identity.uuid},
                 {"profile", gpu.profile.text()},
                 {"method", name_in(profile_method_names, gpu.method)}});
    if (gpu.jobs.empty()) continue;
    const CurrentActivity now =
        current_activity(gpu.identity.uuid, report.jobs, report.activity, report.uptime);
    metrics.add("gpu_activity_info", "What a GPU that a job holds is doing.", 1,
                {{"gpu", index},
                 {"uuid", gpu.identity.uuid},
                 {"activity", name_in(activity_names, now.activity)}});
    metrics.add("gpu_clock_lowered", "1 while its clock is lowered because it is idle.",
                gpu.is_clock_lowered, labels);
    const auto sample = std::ranges::find(samples, gpu.identity.uuid, &HeldSample::uuid);
    if (sample != samples.end()) add_counters(sample->counters, labels, metrics);
  }
  const std::lock_guard lock(mutex_);
  text_ = metrics.text();
}

}  // namespace joulepod
