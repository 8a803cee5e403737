#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "model/hardware/catalog.hpp"
#include "model/workload/model.hpp"
#include "model/workload/release.hpp"

namespace joulepod {

/// What is served, whatever the layout. Lengths are means, in tokens.
struct Inference {
  Model model;
  Precision weights = Precision::bf16;
  Precision cache = Precision::bf16;
  int input_len = 1;
  int output_len = 1;
  /// Empty for the default.
  std::string engine;
  /// The share of a prompt's tokens that are found in the prefix cache, and so are not computed.
  double prefix_share = 0;
  /// Of the engine. Empty for the usual one.
  std::optional<Release> release;

  [[nodiscard]] double computed_prompt() const {
    return std::max(1.0, (1 - prefix_share) * input_len);
  }
  /// Of a request that is halfway through its answer.
  [[nodiscard]] double mean_length() const { return input_len + output_len / 2.0; }
};

/// How one copy of the model is split over GPUs.
struct WorkerLayout {
  int tp = 1;
  /// Groups of `tp` GPUs that each have their own requests and their own copy of all but the
  /// experts.
  int dp = 1;
  /// The experts are dealt out to this many groups of GPUs, and each is split within its group.
  int ep = 1;

  [[nodiscard]] int gpus() const { return tp * dp; }
  bool operator==(const WorkerLayout&) const = default;
};

/// A replica's workers. With no prefill workers, each worker also prefills its own requests.
struct ServingLayout {
  WorkerLayout worker;
  int workers = 1;
  WorkerLayout prefill;
  int prefill_workers = 0;

  [[nodiscard]] bool has_pools() const { return prefill_workers > 0; }
  [[nodiscard]] int gpus() const {
    return workers * worker.gpus() + prefill_workers * prefill.gpus();
  }
  bool operator==(const ServingLayout&) const = default;
};

/// "tp 1, dp 8, ep 8"
std::string describe(const WorkerLayout& layout);
/// The same, or "2 prefill workers (tp 4) and 1 decode worker (tp 8)".
std::string describe(const ServingLayout& layout);

/// As `parse_precision`, with the formats that only inference uses.
Result<Precision> parse_weight_precision(std::string_view text);
/// As `parse_duration`, with a hint for a bare number that suits a latency.
Result<Duration> parse_latency(std::string_view text);
/// Engines keep the cache of a model in floating-point formats of 8 bits or fewer in FP8. On a GPU
/// without FP8 their default attention kernels cannot read such a cache, so it has 16 bits there.
Precision usual_cache_for(Precision weights, const GpuSpec& gpu);

}  // namespace joulepod
