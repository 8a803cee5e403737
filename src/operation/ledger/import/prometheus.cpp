#include "base/formats/json.hpp"
#include "inputs/site/prometheus_api.hpp"
#include "operation/ledger/import/pod_labels.hpp"
#include "operation/ledger/import/telemetry.hpp"

namespace joulepod {
namespace {

constexpr std::string_view dcgm_metrics = "DCGM_FI_DEV_(POWER_USAGE|TOTAL_ENERGY_CONSUMPTION)";
constexpr Duration query_window = 4 * units::h;

constexpr std::array<CounterName, 15> dcgm_activity_metrics{{
    {"DCGM_FI_DEV_GPU_UTIL", LoggedCounter::utilisation, 0.01},
    {"DCGM_FI_DEV_MEM_COPY_UTIL", LoggedCounter::memory_utilisation, 0.01},
    {"DCGM_FI_DEV_FB_USED", LoggedCounter::memory_used, units::MiB.base()},
    {"DCGM_FI_DEV_SM_CLOCK", LoggedCounter::sm_clock, units::MHz.base()},
    {"DCGM_FI_PROF_GR_ENGINE_ACTIVE", LoggedCounter::engine},
    {"DCGM_FI_PROF_SM_ACTIVE", LoggedCounter::sm},
    {"DCGM_FI_PROF_PIPE_TENSOR_ACTIVE", LoggedCounter::tensor},
    {"DCGM_FI_PROF_PIPE_FP16_ACTIVE", LoggedCounter::fp16},
    {"DCGM_FI_PROF_PIPE_FP32_ACTIVE", LoggedCounter::fp32},
    {"DCGM_FI_PROF_PIPE_FP64_ACTIVE", LoggedCounter::fp64},
    {"DCGM_FI_PROF_DRAM_ACTIVE", LoggedCounter::dram},
    {"DCGM_FI_PROF_NVLINK_TX_BYTES", LoggedCounter::nvlink_sent},
    {"DCGM_FI_PROF_NVLINK_RX_BYTES", LoggedCounter::nvlink_received},
    {"DCGM_FI_PROF_PCIE_TX_BYTES", LoggedCounter::pcie_sent},
    {"DCGM_FI_PROF_PCIE_RX_BYTES", LoggedCounter::pcie_received},
}};

/// Slurm knows a node by its name without the domain.
std::string short_host_name(std::string name) {
  if (const std::size_t scheme = name.find("://"); scheme != std::string::npos)
    name.erase(0, scheme + 3);
  if (!name.ends_with(']')) name = name.substr(0, name.rfind(':'));
  const bool is_address =
      name.starts_with('[') || name.find_first_not_of("0123456789.") == std::string::npos;
  return is_address ? name : name.substr(0, name.find('.'));
}

GpuSeries series_with(const JsonInput& labels) {
  const auto label = [&](std::string_view key) { return json_text(member(labels, key)); };
  // The label was Hostname until 2026.
  const std::string host = label("hostname").empty() ? label("Hostname") : label("hostname");
  GpuSeries series{.node = short_host_name(host.empty() ? label("instance") : host),
                   .gpu = label("gpu"),
                   .model = label("modelName"),
                   .uuid = label("UUID").empty() ? label("uuid") : label("UUID"),
                   .instance = short_host_name(label("instance"))};
  if (series.gpu.empty()) series.gpu = series.uuid;
  return series;
}

/// A MIG profile such as 3g.40gb counts sevenths of a board, as in Slurm's types.
double size_of_slice(const std::string& profile) {
  const std::size_t unit = profile.find("g.");
  if (unit == std::string::npos || unit == 0) return 1.0 / 7;
  return std::clamp(profile[unit - 1] - '0', 1, 7) / 7.0;
}

}  // namespace

Result<std::vector<GpuSeries>> read_prometheus_answer(const TextFile& file) {
  const JsonInput data = TRY(prometheus_data(file));
  std::map<std::array<std::string, 4>, GpuSeries> gpus;
  const PodLabels pod_labels(member(data, "result"));
  for (const JsonInput& result : member(data, "result")) {
    const JsonInput& labels = member(result, "metric");
    const auto label = [&](std::string_view key) { return json_text(member(labels, key)); };
    const bool counter = label("__name__") == "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION";
    const auto* activity =
        std::ranges::find(dcgm_activity_metrics, label("__name__"), &CounterName::name);
    // A MIG slice's counters say nothing of its board.
    const bool is_activity = activity != dcgm_activity_metrics.end() && label("GPU_I_ID").empty();
    if (!counter && !is_activity && label("__name__") != "DCGM_FI_DEV_POWER_USAGE") continue;
    const GpuSeries named = series_with(labels);
    GpuSeries& series =
        gpus.try_emplace({named.node, named.gpu, named.uuid, named.instance}, named).first->second;
    std::vector<GpuSeries::Point>& points = counter ? series.counter : series.power;
    // Where Slurm runs in pods, the job is the finer owner.
    GpuSeries::Pod pod{.job_id = label("hpc_job").empty() ? pod_labels.job_id(labels) : "",
                       .slice = label("GPU_I_ID")};
    if (!pod.slice.empty()) pod.slice_size = size_of_slice(label("GPU_I_PROFILE"));
    const std::string job = pod.job_id.empty() ? label("hpc_job") : pod.job_id;
    const auto add = [&](const JsonInput& sample) {
      if (!sample.is_array() || sample.size() != 2) return;
      const auto seconds = json_number(sample[0]);
      if (!(seconds > 0 && seconds < 7e9)) return;
      const Instant time{*seconds * units::s};
      const double value = json_number(sample[1]).value_or(NAN);
      if (is_activity) return series.activity.add(*activity, time, value);
      points.push_back({.time = time, .value = value, .job_id = job});
      if (!pod.job_id.empty()) pod.times.push_back(time);
    };
    add(member(result, "value"));
    for (const JsonInput& sample : member(result, "values")) add(sample);
    if (!pod.times.empty()) series.pods.push_back(std::move(pod));
  }
  std::vector<GpuSeries> all;
  all.reserve(gpus.size());
  for (auto& [key, series] : gpus) {
    if (!series.power.empty() || !series.counter.empty()) all.push_back(std::move(series));
  }
  return all;
}

Result<void> ask_prometheus(
    const std::string& url, Period period, Duration bucket, Duration margin,
    const std::function<Result<void>(std::vector<GpuSeries>, Period)>& visit) {
  PrometheusClient prometheus(url);
  const std::string names = fmt::format("__name__=~\"{}\"", dcgm_metrics);
  const TextFile listed =
      TRY(prometheus.get("label/instance/values", {{"match[]", '{' + names + '}'},
                                                   {"start", format_rfc3339(period.begin)},
                                                   {"end", format_rfc3339(period.end)}}));
  const JsonInput instances = TRY(prometheus_data(listed));
  std::string all_metrics(dcgm_metrics);
  for (const CounterName& metric : dcgm_activity_metrics)
    all_metrics += fmt::format("|{}", metric.name);
  // A range selector gives the samples as they were scraped, where query_range would repeat them.
  for (const JsonInput& instance : instances) {
    for (Instant begin = period.begin; begin < period.end;) {
      const Period window{begin, std::min(period.end, floor_to(begin + query_window, bucket))};

      const std::string query =
          fmt::format("{{__name__=~\"{}\",instance={}}}[{:.0f}s]", all_metrics, instance.dump(),
                      (window.length() + 2 * margin) / units::s);
      const TextFile answer = TRY(prometheus.get(
          "query", {{"query", query}, {"time", format_rfc3339(window.end + margin)}}));
      TRY(visit(TRY(read_prometheus_answer(answer)), window));
      begin = window.end;
    }
  }
  return {};
}

}  // namespace joulepod
