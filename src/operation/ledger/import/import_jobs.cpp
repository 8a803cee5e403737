// Jobs from sacct, and their estimates.

#include "base/formats/host_list.hpp"
#include "operation/ledger/import/importer.hpp"

namespace joulepod {
namespace {

/// No system in the catalogue has fewer.
constexpr double fewest_node_gpus = 4;

bool has_finished(const SacctJob& job) {
  return !is_unfinished(job.state.value) && job.start.has_value() == job.end.has_value();
}

ImportedJob imported(SacctJob& job) {
  const bool has_nodes = !job.node_list.ends_with('+') && !job.node_list.starts_with("None") &&
                         expand_hosts(job.node_list);
  const Period undated{{}, {job.elapsed.value_or(Duration{})}};
  return {.cluster = std::move(job.cluster),
          .job_id = std::move(job.id),
          .alias = job.alias.empty() ? std::nullopt : std::optional(job.alias),
          .name = std::move(job.name),
          .owner = {.user = std::move(job.user),
                    .account = std::move(job.account),
                    .partition = std::move(job.partition)},
          .state = std::move(job.state),
          .dated = job.start.has_value(),
          .period = job.start ? Period{*job.start, job.end.value()} : undated,
          .submit = job.submit,
          .time_limit = job.time_limit,
          .node_list = has_nodes ? std::move(job.node_list) : ""};
}

/// Slurm's elapsed time leaves out suspensions, in which a job keeps its GPUs and they are idle.
void allow_for_suspension(ImportedJob& job, std::optional<Duration> elapsed, Power idle) {
  // Some outputs round their times to the minute.
  const Duration held = job.period.length();
  if (!elapsed || *elapsed > held - 2 * units::min || job.gpu_power == Power{}) return;
  job.gpu_power = idle + (*elapsed / held) * (job.gpu_power - idle);
}

/// Output may lack either the count or the list.
int node_count(const SacctJob& row, const ImportedJob& job) {
  if (row.nodes > 1 || job.node_list.find_first_of(",[") == std::string::npos) return row.nodes;
  const auto listed = expand_hosts(job.node_list);
  return listed ? std::max(1, static_cast<int>(listed->size())) : 1;
}

void mark_shared_nodes(std::vector<JobWithEnergy>& jobs) {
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
        other->shared_a_node = true;
        each->shared_a_node = true;
      }
      if (other == nullptr || other->job.period.end < job.period.end) other = each;
    }
  }
}

}  // namespace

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

void Importer::add_job_with_energy(JobWithEnergy& each, LeftOut& left_out, ImportWriter& writer) {
  ImportedJob& job = each.job;
  const double gpus_per_node = job.gpus / each.nodes;
  job.energy_rejected =
      each.shared_a_node || (gpus_per_node > 0 && gpus_per_node < each.gpus_in_a_node);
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
    // Slurm's energy is that of whole nodes, so a job that has it waits until all are read,
    // which shows whether it shared a node.
    std::vector<JobWithEnergy> with_energy;
    double node_gpus = fewest_node_gpus;
    std::size_t seen = 0;
    bool any_gpus = false;
    const std::size_t refused = TRY(read_sacct(file, options_.time, warnings_, [&](SacctJob& row) {
      ++seen;
      any_gpus = any_gpus || row.gpus > 0;
      if (!options_.trust_slurm_energy) row.energy.reset();
      if (!has_finished(row)) {
        ++counts_.jobs_unfinished;
        return;
      }
      if (row.gpus == 0 && !row.energy) {
        ++counts_.jobs_without_gpus;
        return;
      }
      if (row.cluster.empty()) row.cluster = options_.cluster_name;
      ImportedJob job = imported(row);
      const GpuEstimate estimate =
          row.gpus > 0 ? add_estimate(job, row.gpu_type, row.gpus) : GpuEstimate{};
      allow_for_suspension(job, row.elapsed, estimate.rating.idle);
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
    mark_shared_nodes(with_energy);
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

}  // namespace joulepod
