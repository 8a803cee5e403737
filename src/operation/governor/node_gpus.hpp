#pragma once

#include "operation/governor/tuning_session.hpp"
#include "operation/schedulers/local/run.hpp"

namespace joulepod {

/// The GPUs of a run on this node. A setting is a request of the run's, so the node journals it,
/// weighs it against the other requests, and undoes it.
class NodeGpus final : public TunedGpus {
 public:
  explicit NodeGpus(LocalRun& run) : run_(run) {}

  struct Survey {
    /// As NVML names it.
    std::string model;
    std::vector<KnobRange> knobs;
    /// The run's share of the host.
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

  /// A pass that changes nothing. It shows `visit` each of the run's GPUs.
  Result<NodeReport> look(const std::function<void(Gpu&)>& visit);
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
