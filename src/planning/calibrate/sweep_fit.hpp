#pragma once

#include "model/hardware/catalog.hpp"
#include "planning/calibrate/fit_error.hpp"
#include "planning/calibrate/sweep_file.hpp"

namespace joulepod {

/// The mean curve of the sweeps of one kind of work on one GPU, along one knob.
struct FittedCurve {
  SiteCurve curve;
  /// Without it, the curve's power is the catalogue's.
  bool power_measured = false;
  /// False where neither the sweeps nor the catalogue say what the GPU draws.
  bool power_known = true;
  /// The lowest and the highest setting that were measured, and up to a dozen from that span.
  std::vector<double> measured_settings;
};

struct SweepFit {
  std::vector<FittedCurve> curves;
  FitErrors errors;
};

/// Each curve reaches up to the GPU's own limit or top clock.
Result<SweepFit> fit_sweeps(const std::vector<PowerSweep>& sweeps, const Catalog& catalog,
                            const std::string& source);

}  // namespace joulepod
