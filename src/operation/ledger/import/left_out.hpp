#pragma once

#include <map>

#include "operation/ledger/import/telemetry.hpp"

namespace joulepod {

/// What one source had that cannot be true, as one warning for each kind of fault.
class LeftOut {
 public:
  explicit LeftOut(std::string source) : source_(std::move(source)) {}

  void add_samples(const SeriesReadings& read, const std::string& node, const std::string& gpu);
  /// `place` is the row's, and `mean` is for each node.
  void add_slurm_energy(NodeEnergyVerdict verdict, const std::string& place,
                        const std::string& job_id, Power mean);
  void warn(Warnings& warnings) const;

 private:
  struct Cases {
    /// Where the first is, and what.
    std::string first;
    std::size_t count = 0;
  };

  std::string source_;
  std::map<ReadingFault, Cases> samples_;
  std::map<NodeEnergyVerdict, Cases> slurm_energies_;
  Duration unfilled_;
};

}  // namespace joulepod
