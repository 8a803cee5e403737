#pragma once

#include "operation/schedulers/local/run.hpp"
#include "operation/tune/tuning_session.hpp"

namespace joulepod {

/// The GPUs of a `LocalRun`. Each setting is made as that job's profile request, so the node
/// journals it, arbitrates it against other requests, and undoes it.
class NodeGpus final : public TunedGpus {
 public:
  explicit NodeGpus(LocalRun& run) : run_(run) {}

  struct Survey {
    /// As NVML names it.
    std::string model;
    std::vector<KnobRange> knobs;
    /// These GPUs' share of the host's power.
    Power host;
    /// Neither a sensor, the config nor the catalogue knows it.
    bool host_assumed = false;
    bool has_counters = true;
    bool simulated = false;
  };
  /// Call it first, with the GPUs at their baseline.
  Result<Survey> survey();

  Result<void> apply(std::optional<TunedSetting> setting) override;
  Result<Meters> read() override;

 private:
  struct Tally {
    GpuReading last;
    Energy used;
  };

  /// Makes a dry-run pass, and calls `visit` for each of the job's GPUs.
  Result<NodeReport> inspect(const std::function<void(Gpu&)>& visit);
  Result<void> check_setting_holds(const NodeReport& report) const;

  LocalRun& run_;
  Power host_;
  /// The limit in force at the start, where there is one.
  std::map<std::string, std::optional<Power>> limits_;
  std::optional<TunedSetting> setting_;
  std::map<std::string, Tally> tallies_;
  Duration read_at_;
};

Recipe recipe_of(const TunedSetting& setting, const std::string& model = "");

}  // namespace joulepod
