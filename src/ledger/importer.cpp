#include "ledger/importer.hpp"

#include <filesystem>

#include "core/limits.hpp"
#include "gpu/gpu_model.hpp"
#include "os/descriptor.hpp"
#include "site/provider_json.hpp"
#include "slurm/host_list.hpp"

namespace joulepod {
namespace {

/// No system in the catalogue has fewer.
constexpr double fewest_node_gpus = 4;
constexpr Period all_time{{}, {1e10 * units::s}};

bool has_finished(const SacctJob& job) {
  const bool waits = job.state.starts_with("PENDING") || job.state.starts_with("RUNNING") ||
                     job.state.starts_with("SUSPENDED");
  return !waits && job.start.has_value() == job.end.has_value();
}

ImportedJob imported(SacctJob& job) {
  const bool has_nodes = !job.node_list.ends_with('+') && !job.node_list.starts_with("None") &&
                         expand_hosts(job.node_list);
  return {std::move(job.cluster),
          std::move(job.id),
          job.alias.empty() ? std::nullopt : std::optional(job.alias),
          std::move(job.name),
          {std::move(job.user), std::move(job.account), std::move(job.partition)},
          std::move(job.state),
          job.start.has_value(),
          job.start ? Period{*job.start, job.end.value()}
                    : Period{{}, {job.elapsed.value_or(Duration{})}},
          job.submit,
          job.time_limit,
          has_nodes ? std::move(job.node_list) : ""};
}

/// Output may lack either the count or the list.
int node_count(const SacctJob& row, const ImportedJob& job) {
  if (row.nodes > 1 || job.node_list.find_first_of(",[") == std::string::npos) return row.nodes;
  const auto listed = expand_hosts(job.node_list);
  return listed ? std::max(1, static_cast<int>(listed->size())) : 1;
}

void find_company(std::vector<JobWithEnergy>& jobs) {
  std::vector<JobWithEnergy*> by_start;
  for (JobWithEnergy& each : jobs) {
    if (each.job.dated && !each.job.period.empty()) by_start.push_back(&each);
  }
  std::ranges::sort(by_start, {}, [](const JobWithEnergy* each) { return each->job.period.begin; });
  std::unordered_map<std::string, JobWithEnergy*> last_to_end;
  for (JobWithEnergy* each : by_start) {
    const ImportedJob& job = each->job;
    for (const std::string& node :
         expand_hosts(job.node_list).value_or(std::vector<std::string>{})) {
      JobWithEnergy*& other = last_to_end[job.cluster + '/' + node];
      if (other != nullptr && other->job.period.end > job.period.begin &&
          other->job.job_id != job.job_id) {
        other->had_company = each->had_company = true;
      }
      if (other == nullptr || other->job.period.end < job.period.end) other = each;
    }
  }
}

/// Empty unless it has two samples.
Period sampled_span(const GpuSeries& gpu) {
  Period span{all_time.end, all_time.begin};
  for (const auto* points : {&gpu.power, &gpu.counter}) {
    if (points->size() < 2) continue;
    for (const GpuSeries::Point& point : *points)
      span = {std::min(span.begin, point.time), std::max(span.end, point.time)};
  }
  return span;
}

Period sampled_span(const std::vector<GpuSeries>& series) {
  Period span{all_time.end, all_time.begin};
  for (const GpuSeries& gpu : series) {
    const Period own = sampled_span(gpu);
    span = {std::min(span.begin, own.begin), std::max(span.end, own.end)};
  }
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
    joined = {std::min(joined.begin, each.begin), std::max(joined.end, each.end)};
    return true;
  });
  given.push_back(joined);
  return 1 - repeated / period.length();
}

}  // namespace

Result<void> Importer::in_transaction(const std::function<Result<void>(ImportWriter&)>& work) {
  const std::vector<std::string> nodes = TRY(ledger_.add_imports(work)).named_twice;
  if (!nodes.empty()) {
    warnings_.push_back(
        fmt::format("sources name the GPUs of {}{} in different ways, as by index and by UUID; "
                    "where they overlap in time, only the one with most GPUs counts",
                    quote(nodes.front()), nodes.size() > 1 ? " and other nodes" : ""));
  }
  return {};
}

const SystemSpec* Importer::system_of(const std::string& node, const std::string& partition) const {
  if (const OptionalSetting entry = options_.hardware.system_of(node, partition)) {
    const std::vector<SystemSpec>& systems = options_.catalog.systems;
    const auto is_named = [&](const std::string& name) { return fold(name) == fold(entry->text); };
    const auto found = std::ranges::find_if(systems, [&](const SystemSpec& system) {
      return is_named(system.name) || std::ranges::any_of(system.aliases, is_named);
    });
    if (found != systems.end()) return &*found;
  }
  return options_.system ? &*options_.system : nullptr;
}

std::vector<const SystemSpec*> Importer::systems_of(const ImportedJob& job) const {
  std::vector<const SystemSpec*> systems;
  if (!options_.hardware.nodes.empty()) {
    for (const std::string& node : expand_hosts(job.node_list).value_or(std::vector<std::string>{}))
      systems.push_back(system_of(node, job.owner.partition));
  }
  if (systems.empty()) systems.push_back(system_of("", job.owner.partition));
  return systems;
}

const GpuEstimate& Importer::estimate_for(const std::string& gpu_type, const SystemSpec* system) {
  const auto [entry, is_new] = estimates_.try_emplace({gpu_type, system});
  GpuEstimate& estimate = entry->second;
  if (!is_new) return estimate;
  estimate = estimate_gpu(options_.catalog, gpu_type, system);
  std::string warning;
  if (estimate.source == GpuEstimate::Source::assumed) {
    warning = fmt::format(
        "jobs with no GPU type are estimated as on {}; name your system with --cluster, or those "
        "of a mixed cluster in [accounting.nodes] or [accounting.partitions]",
        assumed_system);
  } else if (estimate.source == GpuEstimate::Source::unknown_type) {
    warning = fmt::format(
        "GPUs of type {0} are not in the catalogue, so their jobs' energy is unknown where it was "
        "not measured; put [card.{0}] with power_limit, idle_power and host_power in a file, name "
        "that as the config's [node] catalog, and import again",
        quote(estimate.model));
  }
  if (!warning.empty() && std::ranges::count(warnings_, warning) == 0) warnings_.push_back(warning);
  return estimate;
}

GpuEstimate Importer::add_estimate(ImportedJob& job, const std::string& gpu_type, double gpus) {
  std::vector<const GpuEstimate*> nodes;
  for (const SystemSpec* system : systems_of(job)) nodes.push_back(&estimate_for(gpu_type, system));
  GpuEstimate estimate = mean_estimate(nodes);
  job.gpus = gpus * estimate.share;
  job.gpu_model = estimate.model;
  job.gpu_power = estimate.rating.busy.value_or(Power{});
  job.host_power = estimate.host.value_or(Power{});
  if (!estimate.rating.busy) ++counts_.jobs_of_unknown_gpus;
  return estimate;
}

void Importer::add_job(const ImportedJob& job, ImportWriter& writer) {
  const Stored stored = writer.add_job(job);
  if (stored == Stored::added) ++counts_.jobs_added;
  if (stored == Stored::joined) ++counts_.jobs_joined;
  if (stored == Stored::updated) ++counts_.jobs_updated;
  if (stored == Stored::unchanged) ++counts_.jobs_unchanged;
}

void Importer::add_reading(const Reading& reading, ImportWriter& writer, double share_to_count) {
  const Stored stored = writer.add_reading(reading);
  ++(stored == Stored::unchanged ? counts_.readings_unchanged : counts_.readings_added);
  counts_.readings_energy += share_to_count * from_mj(reading.gpu_mj);
}

void Importer::add_job_with_energy(JobWithEnergy& each, LeftOut& left_out, ImportWriter& writer) {
  ImportedJob& job = each.job;
  const double gpus_per_node = job.gpus / each.nodes;
  job.energy_rejected =
      each.had_company || (gpus_per_node > 0 && gpus_per_node < each.gpus_in_a_node);
  // With no dates and no elapsed time, there is nothing to check it by.
  if (!job.energy_rejected && (job.dated || !job.period.empty())) {
    const Energy energy = from_mj(job.energy_mj.value());
    const NodeEnergyVerdict verdict = check_node_energy(energy, job.period.length(), each.possible);
    job.energy_rejected = verdict != NodeEnergyVerdict::possible;
    if (job.energy_rejected) {
      const Power mean = energy / std::max(job.period.length(), units::s) / each.nodes;
      left_out.add_slurm_energy(verdict, each.place, job.job_id, mean);
      ++counts_.slurm_energies_left_out;
    }
  }
  if (job.energy_rejected) job.energy_mj.reset();
  if (job.gpus == 0 && !job.energy_mj) {
    ++counts_.jobs_without_gpus;
  } else {
    add_job(job, writer);
  }
}

Result<void> Importer::import_sacct(const TextFile& file) {
  return in_transaction([&](ImportWriter& writer) -> Result<void> {
    // Slurm's energy is that of whole nodes, so those jobs wait until it is known who had one.
    std::vector<JobWithEnergy> with_energy;
    double node_gpus = fewest_node_gpus;
    std::size_t seen = 0;
    bool any_gpus = false;
    const std::size_t refused = TRY(read_sacct(file, options_.time, warnings_, [&](SacctJob& row) {
      ++seen;
      any_gpus = any_gpus || row.gpus > 0;
      if (!options_.trust_slurm_energy) row.energy.reset();
      if (!has_finished(row) || (row.gpus == 0 && !row.energy)) {
        ++(has_finished(row) ? counts_.jobs_without_gpus : counts_.jobs_unfinished);
        return;
      }
      if (row.cluster.empty()) row.cluster = options_.cluster_name;
      ImportedJob job = imported(row);
      const GpuEstimate estimate =
          row.gpus > 0 ? add_estimate(job, row.gpu_type, row.gpus) : GpuEstimate{};
      job.energy_rejected = !options_.trust_slurm_energy;
      const int nodes = node_count(row, job);
      node_gpus = std::max(node_gpus, job.gpus / nodes);
      if (!row.energy) return add_job(job, writer);
      job.energy_mj = to_mj(*row.energy);
      JobWithEnergy each{.place = row.place,
                         .nodes = nodes,
                         .possible = node_power_range(estimate, job.gpus, nodes)};
      if (const SystemSpec* system = systems_of(job).front())
        each.gpus_in_a_node = system->gpus_per_node;
      each.job = std::move(job);
      with_energy.push_back(std::move(each));
    }));
    if (seen == 0 && refused > 0)
      return bad_input("{}: no row could be read; the warnings say why", file.name);
    counts_.rows_refused += refused;
    find_company(with_energy);
    LeftOut left_out(file.name);
    for (JobWithEnergy& each : with_energy) {
      if (!each.gpus_in_a_node) each.gpus_in_a_node = node_gpus;
      add_job_with_energy(each, left_out, writer);
    }
    left_out.warn(warnings_);
    match_hosts({}, writer);
    if (!any_gpus && counts_.jobs_without_gpus > 0) {
      warnings_.push_back(file.name +
                          ": no job in it has a GPU; Slurm records them only with "
                          "AccountingStorageTRES=gres/gpu in slurm.conf");
    }
    return {};
  });
}

Result<Importer::TelemetrySource> Importer::open_telemetry(const std::string& name) {
  TelemetrySource source{.name = name};
  TRY(ledger_.read([&](LedgerSnapshot& snapshot) -> Result<void> {
    source.hosts = GpuHosts(snapshot.cluster_nodes(), options_.node.value_or(""));
    for (const GpuHost& host : snapshot.gpu_hosts()) source.hosts.add(host);
    return {};
  }));
  return source;
}

Result<std::vector<GpuSeries>> Importer::settle_nodes(std::vector<GpuSeries> series,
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
  std::vector<GpuSeries> settled;
  settled.reserve(by_place.size());
  for (auto& [place, gpu] : by_place) settled.push_back(std::move(gpu));
  return settled;
}

void Importer::add_series(GpuSeries series, Period period, TelemetrySource& source,
                          ImportWriter& writer) {
  const SystemSpec* system = system_of(series.node, "");
  // Only the source's own word for the GPU is sure enough to leave samples out by.
  const GpuRating rating = model_of(options_.catalog, series.model, {}).rating;
  if (series.model.empty() && system != nullptr) series.model = system->gpu.name;
  const GpuModel model = model_of(options_.catalog, series.model, {});
  std::optional<Power> host_power = model.host_power;
  if (system != nullptr) host_power = system->host_power / system->gpus_per_node;
  if (const CardSpec* card = metered_entry(options_.catalog, series.model).card)
    host_power = card->host_power;

  const GpuPlace place{.node = series.node, .gpu = series.gpu};
  SeriesReadings read = readings_of(std::move(series), rating, options_.bucket, period);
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

void Importer::finish_telemetry(const TelemetrySource& source, ImportWriter& writer) {
  source.left_out.warn(warnings_);
  // An earlier release stored readings under the source's own names.
  std::vector<GpuHost> added = source.as_stored.all();
  added.insert(added.end(), source.as_named.all().begin(), source.as_named.all().end());
  const GpuHosts hosts = match_hosts(added, writer);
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
  series = TRY(settle_nodes(std::move(series), source));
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
    series = TRY(settle_nodes(std::move(series), source));
    return in_transaction([&](ImportWriter& writer) -> Result<void> {
      writer.defer_readings();
      for (GpuSeries& gpu : series) {
        nodes.insert(gpu.node);
        add_series(std::move(gpu), window, source, writer);
      }
      return {};
    });
  };
  Result<void> asked = ask_prometheus(url, period, options_.bucket, store);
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

Result<void> Importer::import_ledger(const std::string& path) {
  constexpr int rows_at_once = 50'000;
  const Ledger other = TRY(open_ledger_file(path, LedgerStore::Access::read));
  return in_transaction([&](ImportWriter& writer) -> Result<void> {
    UsagePage page;
    do {
      page = TRY(other->usage_after(page.last, rows_at_once, LedgerStore::Nodes::all));
      for (const UsageBatch& batch : page.batches) {
        TRY(check_usage(batch));
        counts_.metered_rows_added += writer.add_merged(batch);
      }
    } while (!page.batches.empty());

    return other->read([&](LedgerSnapshot& snapshot) -> Result<void> {
      snapshot.for_each_import([&](const ImportedJob& job) { add_job(job, writer); },
                               [&](const Reading& reading) { add_reading(reading, writer); });
      match_hosts(snapshot.gpu_hosts(), writer);
      if (const auto pruned = snapshot.pruned_until()) {
        warnings_.push_back(fmt::format(
            "{}: rows from before {} were pruned, and their sums cannot be merged; keep that file "
            "for what only it has of that time",
            printable(path), format_rfc3339(*pruned)));
      }
      return {};
    });
  });
}

Result<void> Importer::import_file(const std::string& path) {
  std::error_code ignored;
  const std::string inside = ledger_file_in(path);
  if (file_exists(inside)) return import_ledger(inside);
  // Closing a file that SQLite has open would drop SQLite's locks on it.
  if (std::filesystem::equivalent(path, ledger_.location(), ignored) ||
      (std::filesystem::is_regular_file(path, ignored) &&
       read_kernel_file(path).starts_with("SQLite format 3")))
    return import_ledger(path);

  const TextFile file =
      TRY(read_text_file(path == "-" ? "/dev/stdin" : path, limits::history_file_bytes));
  if (looks_like_sacct(file)) return import_sacct(file);
  if (looks_like_json(file)) {
    std::vector<GpuSeries> series = TRY(read_prometheus_answer(file));
    if (!series.empty()) return import_series(file.name, std::move(series));
    return bad_input(
        "{}: no series in it has the __name__ DCGM_FI_DEV_POWER_USAGE or "
        "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION; query those with no function round them",
        file.name);
  }
  const std::string opening = fold(file.text.substr(0, 1 << 16));
  if (contains(opening, "powerdraw"))
    return import_series(file.name, TRY(read_smi_log(file, options_.time, warnings_)));
  if (looks_like_dmon_log(file))
    return import_series(file.name, TRY(read_dmon_log(file, options_.time, warnings_)));
  if (contains(opening, "dcgmfidev")) {
    return bad_input(
        "{}: one scrape has no time in it, and energy needs that; import from Prometheus by its "
        "URL",
        file.name);
  }
  return bad_input(
      "{}: not sacct's output with a header, an nvidia-smi log with power.draw or of dmon, an "
      "answer of Prometheus, or a ledger",
      file.name);
}

}  // namespace joulepod
