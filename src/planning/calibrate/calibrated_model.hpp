#pragma once

#include <map>

#include "inputs/hardware/calibration.hpp"
#include "model/workload/job.hpp"
#include "planning/calibrate/run_fit.hpp"

namespace joulepod {

/// The step-time model under a site's calibration. The calibration's curves and host power take
/// another way: its file is loaded as a part of the catalogue.
class CalibratedModel {
 public:
  /// With an empty calibration, the constants pass through as they are.
  CalibratedModel(TrainingConstants built_in, Calibration calibration)
      : built_in_(std::move(built_in)), calibration_(std::move(calibration)) {}

  /// Warns if the calibration holds nothing for this GPU.
  Result<TrainingConstants> constants_for(const Job& job, const Cluster& cluster,
                                          Warnings& warnings);
  Result<TrainingConstants> constants_for(const TrainingRun& run);

  /// With the site's collectives fitted, and nothing from its runs.
  TrainingConstants linked_constants(const SystemSpec& system);

  struct Group {
    std::vector<TrainingRun> runs;
    RunFit fit;
  };
  /// The site's runs of one framework on the system's GPU.
  Result<const Group*> group_of(const SystemSpec& system, const std::string& framework);

 private:
  Result<TrainingConstants> constants_for(const SystemSpec& system, const std::string& framework,
                                          const Training& training);

  TrainingConstants built_in_;
  Calibration calibration_;
  /// By GPU, and by GPU and framework.
  std::map<std::string, FabricConstants> links_;
  std::map<std::pair<std::string, std::string>, Group> groups_;
};

}  // namespace joulepod
