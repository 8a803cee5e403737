#include "planning/serving/planner.hpp"

namespace joulepod {

Load Deployment::load() const {
  Load whole;
  for (const ServingStretch& stretch : stretches) {
    whole.segments.push_back({stretch.duration, stretch.it_power});
  }
  return whole;
}

Contender Deployment::contender() const {
  Energy energy;
  for (const ServingStretch& stretch : stretches) energy += stretch.it_power * stretch.duration;
  const Duration duration = load().duration();
  return {gpus(), setup->profile, duration, longest, energy / duration, peak_power};
}

ServingOutcome outcome_of(const Deployment& deployment, const Site& site, Instant start) {
  const Load load = deployment.load();
  return {{{start, start + load.duration()}, footprint(load, site, start), deployment.peak_power},
          deployment};
}

Result<ServingPlan> plan_serving(const ServingRequest& request, const ReplicaSearch& search) {
  if (request.job.requests) return plan_batch(request, search);
  if (request.job.demand) return plan_service(request, search);
  return bad_input(
      "{}: say what to serve in [inference]: requests = \"5M\" for a batch, or demand = [20, 80, "
      "60] for requests a second through the day",
      request.job.place_of("requests"));
}

}  // namespace joulepod
