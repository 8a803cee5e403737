#include "ledger/importer.hpp"

#include <filesystem>

#include "core/limits.hpp"
#include "gpu/gpu_model.hpp"
#include "ledger/metered_usage.hpp"
#include "os/descriptor.hpp"
#include "site/provider_json.hpp"
#include "slurm/host_list.hpp"

namespace joulepod {
namespace {

constexpr const char* assumed_system = "dgx-h100";
/// No system in the catalogue has fewer.
constexpr double fewest_node_gpus = 4;
constexpr Period all_time{{}, {1e10 * units::s}};

/// "a100_3g.20gb" has three of a board's seven slices.
double mig_share(const std::string& type) {
  const std::size_t g = type.find("g.");
  return g != std::string::npos && g > 0 && type[g - 1] >= '1' && type[g - 1] <= '7'
             ? (type[g - 1] - '0') / 7.0
             : 1;
}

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

/// A job with Slurm's reading, which is of its whole nodes.
struct JobWithEnergy {
  ImportedJob job;
  double gpus_per_node = 0;
  bool had_company = false;
};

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

/// Empty unless some GPU has two samples.
Period sampled_span(const std::vector<GpuSeries>& series) {
  Period span{all_time.end, all_time.begin};
  for (const GpuSeries& gpu : series) {
    for (const auto* points : {&gpu.power, &gpu.counter}) {
      if (points->size() < 2) continue;
      for (const GpuSeries::Point& point : *points)
        span = {std::min(span.begin, point.time), std::max(span.end, point.time)};
    }
  }
  return span;
}

}  // namespace

Result<void> Importer::in_transaction(const std::function<Result<void>(Derivation&)>& work) {
  return ledger_.write([&]() -> Result<void> {
    Derivation derivation(ledger_);
    TRY(work(derivation));
    derivation.finish();
    if (const auto& nodes = derivation.named_twice(); !nodes.empty()) {
      warnings_.push_back(
          fmt::format("sources name the GPUs of {}{} in different ways, as by index and by UUID; "
                      "where they overlap in time, only the one with most GPUs counts",
                      quote(ledger_.node_names().at(*nodes.begin())),
                      nodes.size() > 1 ? " and other nodes" : ""));
    }
    return {};
  });
}

const Importer::Estimate& Importer::estimate_for(const std::string& gpu_type) {
  if (const auto known = estimates_.find(gpu_type); known != estimates_.end()) return known->second;
  const GpuSpec* typed = catalogued_gpu(options_.catalog, gpu_type);
  const SystemSpec system =
      options_.system.value_or(find_named(options_.catalog.systems, assumed_system, "").value());
  Estimate estimate{system.gpu.name, mig_share(gpu_type), usual_job_power(system.gpu.curve),
                    system.host_power / system.gpus_per_node};
  if (typed != nullptr && !(options_.system && typed->generation == system.gpu.generation)) {
    estimate.model = typed->name;
    estimate.gpu = usual_job_power(typed->curve);
    estimate.host = model_of(options_.catalog, typed->name, {}).host_power.value_or(estimate.host);
  } else if (!options_.system) {
    warnings_.push_back(fmt::format(
        "jobs with {} are estimated as on {}; name your system with --cluster",
        gpu_type.empty() ? "no GPU type" : "GPUs of type " + quote(gpu_type), assumed_system));
  }
  return estimates_[gpu_type] = estimate;
}

void Importer::add_job(const ImportedJob& job, Derivation& derivation) {
  const Stored stored = store_job(ledger_, job, derivation);
  if (stored == Stored::added) ++counts_.jobs_added;
  if (stored == Stored::joined) ++counts_.jobs_joined;
  if (stored == Stored::updated) ++counts_.jobs_updated;
  if (stored == Stored::unchanged) ++counts_.jobs_unchanged;
}

void Importer::add_reading(const Reading& reading, Derivation& derivation) {
  ++(store_reading(ledger_, reading, derivation) == Stored::unchanged ? counts_.readings_unchanged
                                                                      : counts_.readings_added);
  counts_.readings_energy += from_mj(reading.gpu_mj);
}

ImportedJob Importer::with_estimate(SacctJob& row) {
  if (row.cluster.empty()) row.cluster = options_.cluster_name;
  ImportedJob job = imported(row);
  if (row.gpus == 0) return job;
  const Estimate& estimate = estimate_for(row.gpu_type);
  job.gpus = row.gpus * estimate.share;
  job.gpu_model = estimate.model;
  job.gpu_power = estimate.gpu;
  job.host_power = estimate.host;
  return job;
}

Result<void> Importer::import_sacct(const TextFile& file) {
  return in_transaction([&](Derivation& derivation) -> Result<void> {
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
      ImportedJob job = with_estimate(row);
      job.energy_rejected = !options_.trust_slurm_energy;
      const double per_node = job.gpus / row.nodes;
      node_gpus = std::max(node_gpus, per_node);
      if (!row.energy) return add_job(job, derivation);
      job.energy_mj = to_mj(*row.energy);
      with_energy.push_back({std::move(job), per_node});
    }));
    if (seen == 0 && refused > 0)
      return bad_input("{}: no row could be read; the warnings say why", file.name);
    counts_.rows_refused += refused;
    if (options_.system) node_gpus = options_.system->gpus_per_node;
    find_company(with_energy);
    for (auto& [job, per_node, had_company] : with_energy) {
      job.energy_rejected = had_company || (per_node > 0 && per_node < node_gpus);
      if (job.energy_rejected) job.energy_mj.reset();
      if (job.gpus == 0 && !job.energy_mj) {
        ++counts_.jobs_without_gpus;
      } else {
        add_job(job, derivation);
      }
    }
    if (!any_gpus && counts_.jobs_without_gpus > 0) {
      warnings_.push_back(file.name +
                          ": no job in it has a GPU; Slurm records them only with "
                          "AccountingStorageTRES=gres/gpu in slurm.conf");
    }
    return {};
  });
}

Result<void> Importer::settle_nodes(std::vector<GpuSeries>& series,
                                    std::set<std::string>& named) const {
  for (GpuSeries& gpu : series) {
    named.insert(gpu.node);
    if (options_.node || gpu.node.empty()) gpu.node = options_.node.value_or(options_.local_node);
  }
  if (options_.node && named.size() > 1)
    return bad_input("it holds several nodes, so leave --node out");
  return {};
}

void Importer::add_series(GpuSeries series, Period period, Derivation& derivation) {
  if (series.model.empty() && options_.system) series.model = options_.system->gpu.name;
  GpuModel model = model_of(options_.catalog, series.model, {});
  if (options_.system)
    model.host_power = options_.system->host_power / options_.system->gpus_per_node;
  for (Reading& reading : readings_of(std::move(series), options_.bucket, period)) {
    reading.idle_power = model.idle_power;
    reading.host_power = model.host_power;
    if (options_.job_id) reading.job_id = *options_.job_id;
    add_reading(reading, derivation);
  }
}

ImportedJob Importer::job_of_log(const std::vector<GpuSeries>& series) {
  std::set<std::string> nodes;
  for (const GpuSeries& gpu : series) nodes.insert(gpu.node);
  const Estimate& estimate = estimate_for(series.front().model);
  return {.cluster = options_.cluster_name,
          .job_id = options_.job_id.value(),
          .period = sampled_span(series),
          .node_list = join(std::vector(nodes.begin(), nodes.end()), ","),
          .gpus = static_cast<double>(series.size()),
          .gpu_model = estimate.model,
          .gpu_power = estimate.gpu,
          .host_power = estimate.host};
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
  std::set<std::string> named;
  TRY(located(name, settle_nodes(series, named)));
  return in_transaction([&](Derivation& derivation) -> Result<void> {
    if (options_.job_id) add_job(job_of_log(series), derivation);
    for (GpuSeries& gpu : series) add_series(std::move(gpu), all_time, derivation);
    return {};
  });
}

Result<void> Importer::import_prometheus(const std::string& url, Period period) {
  std::set<std::string> named;
  std::set<std::string> nodes;
  // Each answer is its own transaction, so that hooks and a server are not kept waiting on the
  // network. Usage is derived once, at the end, also from a part.
  const auto store = [&](std::vector<GpuSeries> series, Period window) -> Result<void> {
    TRY(located("Prometheus", settle_nodes(series, named)));
    return ledger_.write([&]() -> Result<void> {
      Derivation later(ledger_);
      for (GpuSeries& gpu : series) {
        nodes.insert(gpu.node);
        add_series(std::move(gpu), window, later);
      }
      return {};
    });
  };
  Result<void> asked = ask_prometheus(url, period, options_.bucket, store);
  TRY(in_transaction([&](Derivation& derivation) -> Result<void> {
    for (const std::string& node : nodes) derivation.note_readings(ledger_.node_id(node));
    return {};
  }));
  if (asked && nodes.empty())
    warnings_.emplace_back(
        "Prometheus has no power or energy series of dcgm-exporter in that period");
  return asked;
}

Result<void> Importer::import_ledger(const std::string& path) {
  Ledger other = TRY(Ledger::open(path, Ledger::Access::read));
  return in_transaction([&](Derivation& derivation) -> Result<void> {
    for (UsagePage page;
         !(page = TRY(usage_after(other, page.last_row, 50'000))).batches.empty();) {
      for (const UsageBatch& batch : page.batches) {
        TRY(check_usage(batch));
        counts_.metered_rows_added += merge_usage(ledger_, batch);
      }
    }
    return other.read([&]() -> Result<void> {
      for (Rows rows = other.db.query(IMPORTED_JOB_QUERY); rows.next();)
        add_job(imported_job_in(rows), derivation);
      for (Rows rows = other.db.query(READING_QUERY); rows.next();)
        add_reading(reading_in(rows), derivation);
      return {};
    });
  });
}

Result<void> Importer::import_file(const std::string& path) {
  std::error_code ignored;
  const std::string inside = ledger_file_in(path);
  if (file_exists(inside)) return import_ledger(inside);
  // Closing a file that SQLite has open would drop SQLite's locks on it.
  if (std::filesystem::equivalent(path, ledger_.db.path(), ignored) ||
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
  if (contains(opening, "dcgmfidev")) {
    return bad_input(
        "{}: one scrape has no time in it, and energy needs that; import from Prometheus by its "
        "URL",
        file.name);
  }
  return bad_input(
      "{}: not sacct's output with a header, an nvidia-smi log with power.draw, an answer of "
      "Prometheus, or a ledger",
      file.name);
}

}  // namespace joulepod
