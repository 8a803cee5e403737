#pragma once

#include "inputs/sacct/sacct.hpp"
#include "model/hardware/catalog.hpp"
#include "model/site/energy_interval.hpp"
#include "operation/ledger/accounting_config.hpp"
#include "operation/ledger/import/gpu_estimate.hpp"
#include "operation/ledger/import/left_out.hpp"
#include "operation/ledger/import/pod_stays.hpp"
#include "operation/ledger/import/telemetry.hpp"
#include "operation/ledger/store.hpp"

namespace joulepod {

struct ImportOptions {
  Catalog catalog;
  /// The hardware of jobs that do not say. Empty to take it from the jobs, or to assume it.
  std::optional<SystemSpec> system;
  TimeHints time;
  Duration bucket;
  /// For output that does not name them.
  std::string cluster_name;
  std::optional<std::string> node;
  std::string local_node;
  /// Makes a log one job's.
  std::optional<std::string> job_id;
  bool trust_slurm_energy = true;
  /// It comes before `system`. Its names must be in the catalogue.
  HardwareMap hardware;
  SpellThresholds thresholds;
};

struct ImportCounts {
  std::size_t jobs_added = 0;
  /// To an attempt that the meters had.
  std::size_t jobs_joined = 0;
  std::size_t jobs_updated = 0;
  std::size_t jobs_unchanged = 0;
  std::size_t jobs_unfinished = 0;
  std::size_t jobs_without_gpus = 0;
  std::size_t rows_refused = 0;
  std::size_t readings_added = 0;
  std::size_t readings_unchanged = 0;
  Energy readings_energy;
  std::size_t metered_rows_added = 0;
  /// These two count readings that cannot be true.
  std::size_t samples_left_out = 0;
  std::size_t slurm_energies_left_out = 0;
  std::size_t jobs_of_unknown_gpus = 0;
  /// Empty if no source was of a meter.
  std::optional<MeterChange> meter;
};

void fields(auto& field, Like<ImportCounts> auto& counts) {
  field("jobs_added", counts.jobs_added);
  field("jobs_joined", counts.jobs_joined);
  field("jobs_updated", counts.jobs_updated);
  field("jobs_unchanged", counts.jobs_unchanged);
  field("jobs_unfinished", counts.jobs_unfinished);
  field("jobs_without_gpus", counts.jobs_without_gpus);
  field("rows_refused", counts.rows_refused);
  field("readings_added", counts.readings_added);
  field("readings_unchanged", counts.readings_unchanged);
  field("gpu_energy_j", counts.readings_energy);
  field("metered_rows_added", counts.metered_rows_added);
  field("samples_left_out", counts.samples_left_out);
  field("slurm_energies_left_out", counts.slurm_energies_left_out);
  field("jobs_of_unknown_gpus", counts.jobs_of_unknown_gpus);
  field("meter", counts.meter);
}

/// A job with Slurm's reading, which is of its whole nodes.
struct JobWithEnergy {
  ImportedJob job;
  /// Of its row, for a message.
  std::string place;
  int nodes = 1;
  /// Empty where its nodes' system is not known.
  std::optional<double> gpus_in_a_node;
  NodePowerRange possible;
  /// Another job was on one of its nodes at the same time.
  bool shared_a_node = false;
};

/// Takes history into a ledger. Each source goes in whole or not at all, and a second time changes
/// nothing.
class Importer {
 public:
  Importer(LedgerStore& ledger, ImportOptions options, Warnings& warnings)
      : ledger_(ledger), options_(std::move(options)), warnings_(warnings) {}

  /// sacct's output, an nvidia-smi log, an answer of Prometheus, or another ledger.
  Result<void> import_file(const std::string& path);
  Result<void> import_sacct(const TextFile& file);
  Result<void> import_prometheus(const std::string& url, Period period);
  /// `source` is for messages. The intervals are in order, and no two overlap.
  Result<void> import_meter(const std::string& source, const SiteMeter& meter,
                            std::span<const EnergyInterval> intervals);
  Result<void> remove_meter_readings(const SiteMeter& meter, Period period);
  /// Merges everything but its closed periods.
  Result<void> import_ledger(const std::string& path);

  [[nodiscard]] const ImportCounts& counts() const { return counts_; }

 private:
  /// One file of telemetry, or all the answers of one Prometheus.
  struct TelemetrySource {
    std::string name;
    LeftOut left_out{name};
    /// The ledger's hosts, and this source's.
    GpuHosts hosts;
    /// This source's alone, under its own names and under those that they are stored by.
    GpuHosts as_named;
    GpuHosts as_stored;
    /// The times that it has given for each GPU.
    std::map<GpuPlace, std::vector<Period>> given;
    /// On single GPUs, until the source ends.
    std::vector<PodStay> pods;
  };

  Result<void> import_series(const std::string& name, std::vector<GpuSeries> series);
  Result<void> in_transaction(const std::function<Result<void>(ImportWriter&)>& work);
  Result<TelemetrySource> open_telemetry(const std::string& name);
  /// Gives each series its node, and joins those of one GPU.
  Result<std::vector<GpuSeries>> assign_nodes(std::vector<GpuSeries> series,
                                              TelemetrySource& source) const;
  void add_series(GpuSeries series, Period period, TelemetrySource& source, ImportWriter& writer);
  void finish_telemetry(const TelemetrySource& source, ImportWriter& writer);
  void add_pods(std::vector<PodStay> stays, const GpuHosts& hosts, ImportWriter& writer);
  /// Moves readings to the best name that is now known for their node.
  GpuHosts match_hosts(const std::vector<GpuHost>& added, ImportWriter& writer);
  ImportedJob job_of_log(const std::vector<GpuSeries>& series);
  void add_job_with_energy(JobWithEnergy& each, LeftOut& left_out, ImportWriter& writer);
  void add_job(const ImportedJob& job, ImportWriter& writer);
  void add_reading(Reading reading, ImportWriter& writer, double share_to_count = 1);
  void count_reading(const Reading& reading, Stored stored, double share_to_count);
  void add_meter_rows(const std::string& source, const SiteMeter& meter, const MeterRows& rows,
                      ImportWriter& writer);
  /// Null if neither the map nor the options say.
  [[nodiscard]] const SystemSpec* system_of(const std::string& node,
                                            const std::string& partition) const;
  /// One for each of the job's nodes, or one for all of them.
  [[nodiscard]] std::vector<const SystemSpec*> systems_of(const ImportedJob& job) const;
  const GpuEstimate& estimate_for(const std::string& gpu_type, const SystemSpec* system);
  /// Gives a job its GPUs and their estimates.
  GpuEstimate add_estimate(ImportedJob& job, const std::string& gpu_type, double gpus);

  LedgerStore& ledger_;
  ImportOptions options_;
  Warnings& warnings_;
  ImportCounts counts_;
  std::map<std::pair<std::string, const SystemSpec*>, GpuEstimate> estimates_;
};

}  // namespace joulepod
