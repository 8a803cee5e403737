// Samples of GPUs from logs and from Prometheus.

#include "model/hardware/gpu_model.hpp"
#include "operation/ledger/import/importer.hpp"

namespace joulepod {
namespace {

constexpr Period all_time{{}, {1e10 * units::s}};

/// Empty unless it has two samples.
Period sampled_span(const GpuSeries& gpu) {
  Period span{all_time.end, all_time.begin};
  for (const auto* points : {&gpu.power, &gpu.counter}) {
    if (points->size() < 2) continue;
    for (const GpuSeries::Point& point : *points) span = span.extended_to({point.time, point.time});
  }
  return span;
}

Period sampled_span(const std::vector<GpuSeries>& series) {
  Period span{all_time.end, all_time.begin};
  for (const GpuSeries& gpu : series) span = span.extended_to(sampled_span(gpu));
  return span;
}

GpuHost host_of(const GpuSeries& gpu) {
  return {.uuid = gpu.uuid,
          .instance = gpu.instance,
          .place = {.node = gpu.node, .gpu = gpu.gpu},
          .period = sampled_span(gpu)};
}

std::size_t count_nodes(const GpuHosts& hosts) {
  std::set<std::string> nodes;
  for (const GpuHost& host : hosts.all()) nodes.insert(hosts.place_of(host).node);
  return nodes.size();
}

void append_samples(GpuSeries& series, const GpuSeries& more) {
  series.power.insert(series.power.end(), more.power.begin(), more.power.end());
  series.counter.insert(series.counter.end(), more.counter.begin(), more.counter.end());
  series.activity.append(more.activity);
  series.pods.insert(series.pods.end(), more.pods.begin(), more.pods.end());
  if (series.model.empty()) series.model = more.model;
}

/// Adds a reading's time to `given`, and returns the share of it that was not there.
double note_given(std::vector<Period>& given, const Reading& reading) {
  const Period period{instant_at_ms(reading.start_ms), instant_at_ms(reading.end_ms)};
  Duration repeated;
  Period joined = period;
  std::erase_if(given, [&](Period each) {
    const Period common = each.clipped_to(period);
    if (common.length() < Duration{}) return false;
    repeated += common.length();
    joined = joined.extended_to(each);
    return true;
  });
  given.push_back(joined);
  return 1 - repeated / period.length();
}

}  // namespace

Result<Importer::TelemetrySource> Importer::open_telemetry(const std::string& name) {
  TelemetrySource source{.name = name};
  TRY(ledger_.read([&](LedgerSnapshot& snapshot) -> Result<void> {
    source.hosts = GpuHosts(snapshot.cluster_nodes(), options_.node.value_or(""));
    for (const GpuHost& host : snapshot.gpu_hosts()) source.hosts.add(host);
    return {};
  }));
  return source;
}

Result<std::vector<GpuSeries>> Importer::assign_nodes(std::vector<GpuSeries> series,
                                                      TelemetrySource& source) const {
  std::erase_if(series,
                [](const GpuSeries& gpu) { return gpu.power.empty() && gpu.counter.empty(); });
  for (GpuSeries& gpu : series) {
    if (gpu.node.empty()) gpu.node = options_.node.value_or(options_.local_node);
    source.as_named.add(host_of(gpu));
    if (options_.node) gpu.node = *options_.node;
    source.hosts.add(host_of(gpu));
  }
  if (options_.node && count_nodes(source.as_named) > 1)
    return bad_input("{}: it holds several nodes, so leave --node out", source.name);

  std::map<GpuPlace, GpuSeries> by_place;
  for (GpuSeries& gpu : series) {
    const GpuPlace place = source.hosts.place_of(host_of(gpu));
    gpu.node = place.node;
    gpu.gpu = place.gpu;
    source.as_stored.add(host_of(gpu));
    if (const auto known = by_place.find(place); known != by_place.end()) {
      append_samples(known->second, gpu);
    } else {
      by_place.emplace(place, std::move(gpu));
    }
  }
  std::vector<GpuSeries> assigned;
  assigned.reserve(by_place.size());
  for (auto& [place, gpu] : by_place) assigned.push_back(std::move(gpu));
  return assigned;
}

void Importer::add_series(GpuSeries series, Period period, TelemetrySource& source,
                          ImportWriter& writer) {
  const SystemSpec* system = system_of(series.node, "");
  // Samples are checked only against a model that the source names; the system's may be wrong.
  const GpuRating rating = model_of(options_.catalog, series.model, {}).rating;
  if (series.model.empty() && system != nullptr) series.model = system->gpu.name;
  const GpuModel model = model_of(options_.catalog, series.model, {});
  std::optional<Power> host_power = model.host_power;
  if (system != nullptr) host_power = system->host_power / system->gpus_per_node;
  if (const CardSpec* card = metered_entry(options_.catalog, series.model).card)
    host_power = card->host_power;

  if (!options_.job_id)
    std::ranges::move(take_pod_stays(series, host_of(series), period),
                      std::back_inserter(source.pods));

  const GpuPlace place{.node = series.node, .gpu = series.gpu};
  const ActivityRules rules{.envelope = GpuEnvelope::of(model), .thresholds = options_.thresholds};
  SeriesReadings read = readings_of(std::move(series), rating, options_.bucket, period, rules);
  source.left_out.add_samples(read, place.node, place.gpu);
  counts_.samples_left_out += read.left_out.size();
  for (Reading& reading : read.readings) {
    reading.idle_power = model.idle_power;
    reading.host_power = host_power;
    if (options_.job_id) reading.job_id = *options_.job_id;
    add_reading(reading, writer, note_given(source.given[place], reading));
  }
}

GpuHosts Importer::match_hosts(const std::vector<GpuHost>& added, ImportWriter& writer) {
  const std::vector<GpuHost> stored = writer.snapshot().gpu_hosts();
  if (stored.empty() && added.empty()) return {};
  GpuHosts hosts(writer.snapshot().cluster_nodes(), options_.node.value_or(""));
  for (const GpuHost& host : stored) hosts.add(host);
  for (const GpuHost& host : added) hosts.add(host);
  GpuHosts matched;
  for (GpuHost host : hosts.all()) {
    const GpuPlace place = hosts.place_of(host);
    if (place != host.place) writer.move_readings(host, place);
    host.place = place;
    const bool can_match = !host.uuid.empty() || !host.instance.empty();
    if (can_match && !host.period.empty()) matched.add(host);
  }
  if (matched.all() != stored) writer.set_gpu_hosts(matched.all());
  return hosts;
}

void Importer::add_pods(std::vector<PodStay> stays, const GpuHosts& hosts, ImportWriter& writer) {
  for (PodStay& stay : stays) stay.host.place = hosts.place_of(stay.host);
  for (PodStay& whole : join_pod_stays(std::move(stays))) {
    for (const PodStay& stay : with_stored_stays(std::move(whole), writer.snapshot())) {
      const std::size_t dot = stay.job_id.find('.');
      ImportedJob job{.cluster = options_.cluster_name,
                      .job_id = stay.job_id,
                      .name = stay.job_id.substr(dot + 1),
                      .owner = {.account = stay.job_id.substr(0, dot), .partition = "kubernetes"},
                      .period = stay.period,
                      .node_list = stay.host.place.node};
      add_estimate(job, stay.gpu_model, stay.gpus);
      add_job(job, writer);
    }
  }
}

void Importer::finish_telemetry(const TelemetrySource& source, ImportWriter& writer) {
  source.left_out.warn(warnings_);
  // The ledger may also hold readings of these GPUs under the source's own names.
  std::vector<GpuHost> added = source.as_stored.all();
  added.insert(added.end(), source.as_named.all().begin(), source.as_named.all().end());
  const GpuHosts hosts = match_hosts(added, writer);
  add_pods(source.pods, hosts, writer);
  for (const GpuHost& host : source.as_stored.all()) {
    const std::string node = hosts.place_of(host).node;
    if (node == options_.local_node || hosts.names_node(node)) continue;
    warnings_.push_back(fmt::format(
        "{}: {} seems to name a container or an address, so jobs on its node are counted again; "
        "import it with --node, or have Prometheus scrape each node by its name",
        source.name, quote(node)));
    return;
  }
}

ImportedJob Importer::job_of_log(const std::vector<GpuSeries>& series) {
  std::set<std::string> nodes;
  for (const GpuSeries& gpu : series) nodes.insert(gpu.node);
  ImportedJob job{.cluster = options_.cluster_name,
                  .job_id = options_.job_id.value(),
                  .period = sampled_span(series),
                  .node_list = join(std::vector(nodes.begin(), nodes.end()), ",")};
  add_estimate(job, series.front().model, static_cast<double>(series.size()));
  return job;
}

Result<void> Importer::import_series(const std::string& name, std::vector<GpuSeries> series) {
  if (sampled_span(series).empty()) {
    return bad_input(
        "{}: no GPU has two samples of its power, and energy needs that; log over time, or "
        "import from Prometheus by its URL",
        name);
  }
  if (series.front().node.empty() && !options_.node) {
    warnings_.push_back(
        fmt::format("{}: it names no node, so it is taken as {}'s; --node says otherwise", name,
                    options_.local_node));
  }
  TelemetrySource source = TRY(open_telemetry(name));
  series = TRY(assign_nodes(std::move(series), source));
  return in_transaction([&](ImportWriter& writer) -> Result<void> {
    if (options_.job_id) add_job(job_of_log(series), writer);
    for (GpuSeries& gpu : series) add_series(std::move(gpu), all_time, source, writer);
    finish_telemetry(source, writer);
    return {};
  });
}

Result<void> Importer::import_prometheus(const std::string& url, Period period) {
  TelemetrySource source = TRY(open_telemetry("Prometheus"));
  std::set<std::string> nodes;
  // Each answer is its own transaction, so that hooks and a server are not kept waiting on the
  // network. Usage is derived once, at the end, also from a part.
  const auto store = [&](std::vector<GpuSeries> series, Period window) -> Result<void> {
    series = TRY(assign_nodes(std::move(series), source));
    return in_transaction([&](ImportWriter& writer) -> Result<void> {
      writer.defer_readings();
      for (GpuSeries& gpu : series) {
        nodes.insert(gpu.node);
        add_series(std::move(gpu), window, source, writer);
      }
      return {};
    });
  };
  // A spell that reaches into a window must be seen for long enough to count.
  const SpellThresholds& thresholds = options_.thresholds;
  const Duration margin = std::max(thresholds.idle_after, thresholds.hung_after) + 5 * units::min;
  Result<void> asked = ask_prometheus(url, period, options_.bucket, margin, store);
  TRY(in_transaction([&](ImportWriter& writer) -> Result<void> {
    for (const std::string& node : nodes) writer.derive_node(node);
    finish_telemetry(source, writer);
    return {};
  }));
  if (asked && nodes.empty())
    warnings_.emplace_back(
        "Prometheus has no power or energy series of dcgm-exporter in that period");
  return asked;
}

}  // namespace joulepod
