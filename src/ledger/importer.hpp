#pragma once

#include "hardware/catalog.hpp"
#include "ledger/derived_usage.hpp"
#include "ledger/telemetry.hpp"
#include "slurm/sacct.hpp"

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
};

struct ImportCounts {
  std::size_t jobs_added = 0;
  /// To a run that the meters had.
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
}

/// Takes history into a ledger. Each source goes in whole or not at all, and a second time changes
/// nothing.
class Importer {
 public:
  Importer(Ledger& ledger, ImportOptions options, Warnings& warnings)
      : ledger_(ledger), options_(std::move(options)), warnings_(warnings) {}

  /// sacct's output, an nvidia-smi log, an answer of Prometheus, or another ledger.
  Result<void> import_file(const std::string& path);
  Result<void> import_sacct(const TextFile& file);
  Result<void> import_prometheus(const std::string& url, Period period);

  [[nodiscard]] const ImportCounts& counts() const { return counts_; }

 private:
  struct Estimate {
    std::string model;
    /// Of a board.
    double share = 1;
    Power gpu;
    Power host;
  };

  Result<void> import_ledger(const std::string& path);
  Result<void> import_series(const std::string& name, std::vector<GpuSeries> series);
  Result<void> in_transaction(const std::function<Result<void>(Derivation&)>& work);
  /// Gives each series its node. `named` gathers the names that the source itself has.
  Result<void> settle_nodes(std::vector<GpuSeries>& series, std::set<std::string>& named) const;
  ImportedJob with_estimate(SacctJob& row);
  ImportedJob job_of_log(const std::vector<GpuSeries>& series);
  void add_series(GpuSeries series, Period period, Derivation& derivation);
  void add_job(const ImportedJob& job, Derivation& derivation);
  void add_reading(const Reading& reading, Derivation& derivation);
  const Estimate& estimate_for(const std::string& gpu_type);

  Ledger& ledger_;
  ImportOptions options_;
  Warnings& warnings_;
  ImportCounts counts_;
  std::map<std::string, Estimate> estimates_;
};

}  // namespace joulepod
