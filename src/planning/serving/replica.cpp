#include "planning/serving/replica.hpp"

#include <algorithm>

namespace joulepod {

Result<Replica> Replica::of(const Inference& inference, const ServingLayout& layout,
                            const Cluster& cluster, const ServingConstants& constants) {
  Replica replica(TRY(Worker::of(inference, layout.worker, cluster, constants)));
  if (layout.has_pools()) {
    const ServingCorrection correction = constants.correction_for(layout);
    replica.worker_.set_correction(correction);
    replica.prefill_worker_ = TRY(Worker::of(inference, layout.prefill, cluster, constants));
    replica.prefill_worker_->set_correction(correction);
  }
  replica.inference_ = inference;
  replica.inference_.engine = replica.worker_.engine().name;
  replica.layout_ = layout;
  replica.kernels_ = constants.kernels;
  replica.largest_rank_batch_ = constants.scheduler.largest_batch;
  return replica;
}

double Replica::requests_held() const {
  // One request lies whole on one data-parallel rank.
  for (const Worker* each : {&worker_, &prefill_worker()}) {
    if (each->memory().requests_held() < each->layout().dp) return 0;
  }
  return layout_.workers * worker_.memory().requests_held();
}

int Replica::largest_batch() const {
  const double ranks = 1.0 * layout_.workers * layout_.worker.dp;
  return static_cast<int>(std::min(requests_held(), ranks * largest_rank_batch_));
}

}  // namespace joulepod
