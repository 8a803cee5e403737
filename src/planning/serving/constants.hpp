#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/core/named.hpp"
#include "base/formats/toml.hpp"
#include "model/pod/collective.hpp"

// The constants of the inference model. scripts/refit fits them to published serving runs.
namespace joulepod {

/// Constants that hold for every GPU generation and engine.
struct ServingKernels {
  /// How much less of its data-sheet rate FP4 reaches than wider formats do.
  double fp4 = 0;
  /// The share of the memory's bandwidth at which the weights are read.
  double weight_bandwidth = 0;
  /// Shares of the data-sheet rate that attention reaches: over a prompt, in decoding with a kernel
  /// that serves a group of query heads from one read of the cache, and in decoding without one.
  double prefill_attention = 0;
  double grouped_attention = 0;
  double ungrouped_attention = 0;
  /// Times that a token's activations cross the memory in a layer, and to and from each expert.
  double activation_passes = 0;
  double routing_passes = 0;
  /// Routers favour some experts, as if only this share of them existed.
  double experts_in_use = 0;
  /// The time of an engine's all-reduce against NCCL's.
  double all_reduce = 0;
  /// Microseconds that a pass spends in starting one layer's kernels, and on each request.
  double layer_us = 0;
  double request_us = 0;
  /// Memory that holds neither weights nor cache.
  double reserved_gib = 0;
};

inline constexpr std::array<Named<double ServingKernels::*>, 12> serving_kernel_constants{{
    {"fp4", &ServingKernels::fp4},
    {"weight_bandwidth", &ServingKernels::weight_bandwidth},
    {"prefill_attention", &ServingKernels::prefill_attention},
    {"grouped_attention", &ServingKernels::grouped_attention},
    {"ungrouped_attention", &ServingKernels::ungrouped_attention},
    {"activation_passes", &ServingKernels::activation_passes},
    {"routing_passes", &ServingKernels::routing_passes},
    {"experts_in_use", &ServingKernels::experts_in_use},
    {"all_reduce", &ServingKernels::all_reduce},
    {"layer_us", &ServingKernels::layer_us},
    {"request_us", &ServingKernels::request_us},
    {"reserved_gib", &ServingKernels::reserved_gib},
}};

struct ServingGeneration {
  std::string name;
  /// The share of the data-sheet rate that large products reach.
  double matrix = 0;
};

struct Engine {
  std::string name;
  std::vector<std::string> aliases;
  /// Grouped attention runs a block for each key-value head, and few of them fill a GPU badly: with
  /// h on a GPU it takes 1 + few_heads / h times as long.
  double few_heads = 0;
  /// Set if it has that kernel for one size of group only.
  std::optional<int> only_group;
};

/// How an inference engine batches requests.
struct EngineScheduler {
  /// Of the memory that is left, the share that becomes KV cache.
  double cache_share = 0;
  int largest_batch = 0;
  /// Prompts are gathered into passes of this many tokens.
  int prefill_tokens = 0;
  Duration startup;
};

struct ServingConstants {
  ServingKernels kernels;
  std::vector<ServingGeneration> generations;
  /// The first is the default.
  std::vector<Engine> engines;
  EngineScheduler scheduler;
  FabricConstants fabric;
  /// The 80% range of a true time, as factors on the prediction.
  double low = 1;
  double high = 1;
};

Result<ServingConstants> read_serving_constants(const TomlTable& fitted);
/// The built-in, fitted constants.
Result<ServingConstants> load_serving_constants();

}  // namespace joulepod
