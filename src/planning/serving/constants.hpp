#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/core/named.hpp"
#include "base/formats/toml.hpp"
#include "model/pod/collective.hpp"
#include "model/workload/release.hpp"
#include "planning/serving/inference.hpp"

// The constants of the inference model. scripts/refit fits them to published serving runs.
namespace joulepod {

/// Constants that hold for every GPU generation and engine.
struct ServingKernels {
  /// How much less of their data-sheet rate these reach than wide products do: FP4, weights that
  /// the GPU must widen, and the grouped products of experts.
  double fp4 = 0;
  double widened = 0;
  double grouped_products = 0;
  /// The shares of the memory's bandwidth at which the weights and the cache are read.
  double weight_bandwidth = 0;
  double cache_bandwidth = 0;
  /// The shares of the data-sheet rate that attention reaches over a prompt, and at best in
  /// decoding.
  double prefill_attention = 0;
  double decode_attention = 0;
  /// Decoding reaches half of that best when this many heads share each key.
  double idle_rows = 0;
  /// Times that a token's activations cross the memory in a layer, and to and from each expert.
  double activation_passes = 0;
  double routing_passes = 0;
  /// Routers favour some experts, as if only this share of them existed.
  double experts_in_use = 0;
  /// With n experts read on a mean GPU, the fullest takes about 1 + this / √n times as long.
  double expert_imbalance = 0;
  /// The time of an engine's collectives against NCCL's: an all-reduce's bytes, its latency, and an
  /// all-to-all.
  double all_reduce = 0;
  double all_reduce_latency = 0;
  double all_to_all = 0;
  /// More kernels, in plain layers: of a mixture, and of a latent, an indexer or a recurrence.
  double mixture_launches = 0;
  double latent_launches = 0;
  /// Mixtures in FP8 have scales for each block of weights, and quantise the input of each product
  /// apart.
  double fp8_launches = 0;
  /// How much an engine's overheads grow with the age of its release.
  double ageing = 0;
  /// Passes with the same work differ. These are the 90th and 99th percentiles against the mean.
  double p90_jitter = 0;
  double p99_jitter = 0;
  /// Shares of the power between idle and the limit: of a GPU that serves at all, of one that never
  /// waits, of fully busy arithmetic and of fully busy memory.
  double awake_power = 0;
  double busy_power = 0;
  double arithmetic_power = 0;
  double memory_power = 0;
};

/// Those of time, of its tail and of power. They are fitted one after another.
inline constexpr std::array<Named<double ServingKernels::*>, 19> serving_time_constants{{
    {"fp4", &ServingKernels::fp4},
    {"widened", &ServingKernels::widened},
    {"grouped_products", &ServingKernels::grouped_products},
    {"weight_bandwidth", &ServingKernels::weight_bandwidth},
    {"cache_bandwidth", &ServingKernels::cache_bandwidth},
    {"prefill_attention", &ServingKernels::prefill_attention},
    {"decode_attention", &ServingKernels::decode_attention},
    {"idle_rows", &ServingKernels::idle_rows},
    {"activation_passes", &ServingKernels::activation_passes},
    {"routing_passes", &ServingKernels::routing_passes},
    {"experts_in_use", &ServingKernels::experts_in_use},
    {"expert_imbalance", &ServingKernels::expert_imbalance},
    {"all_reduce", &ServingKernels::all_reduce},
    {"all_reduce_latency", &ServingKernels::all_reduce_latency},
    {"all_to_all", &ServingKernels::all_to_all},
    {"mixture_launches", &ServingKernels::mixture_launches},
    {"latent_launches", &ServingKernels::latent_launches},
    {"fp8_launches", &ServingKernels::fp8_launches},
    {"ageing", &ServingKernels::ageing},
}};

inline constexpr std::array<Named<double ServingKernels::*>, 2> serving_tail_constants{{
    {"p90_jitter", &ServingKernels::p90_jitter},
    {"p99_jitter", &ServingKernels::p99_jitter},
}};

inline constexpr std::array<Named<double ServingKernels::*>, 4> serving_power_constants{{
    {"awake_power", &ServingKernels::awake_power},
    {"busy_power", &ServingKernels::busy_power},
    {"arithmetic_power", &ServingKernels::arithmetic_power},
    {"memory_power", &ServingKernels::memory_power},
}};

struct ServingGeneration {
  std::string name;
  /// The share of the data-sheet rate that large products reach.
  double matrix = 0;
};

struct Engine {
  std::string name;
  std::vector<std::string> aliases;
  /// It computes prompts in the same passes as answers. Otherwise decoding stops for them.
  bool mixes_prefill = true;
  /// It admits a request only if the cache has room for all of its answer.
  bool reserves_answers = false;
  /// The time of its kernels against the constants above, and that of its experts' against those.
  double kernels = 0;
  double experts = 0;
  /// Microseconds that a pass takes at least on the GPU for each plain layer, and on the host where
  /// it replays no recorded graph.
  double layer_us = 0;
  double eager_us = 0;
  /// Microseconds that a pass waits for the host, and that it spends on each of its requests.
  double step_us = 0;
  double request_us = 0;
};

inline constexpr std::array<Named<double Engine::*>, 6> engine_constants{{
    {"kernels", &Engine::kernels},
    {"experts", &Engine::experts},
    {"layer_us", &Engine::layer_us},
    {"eager_us", &Engine::eager_us},
    {"step_us", &Engine::step_us},
    {"request_us", &Engine::request_us},
}};

/// How an inference engine batches requests.
struct EngineScheduler {
  /// Memory that holds neither weights nor cache, and the share of the rest that becomes cache.
  Bytes reserved;
  double cache_share = 0;
  /// On each data-parallel rank: the most requests in flight, and the most prompt tokens in a pass.
  int largest_batch = 0;
  int prefill_tokens = 0;
  Duration startup;
};

/// A site's own measurements, as factors on the time of each kind of pass.
struct ServingCorrection {
  double decode = 1;
  double prefill = 1;
};

/// The 80% ranges of a true time and of a token's true energy, as factors on the prediction.
struct ServingRanges {
  double low = 1;
  double high = 1;
  double energy_low = 1;
  double energy_high = 1;
};

struct ServingConstants {
  ServingKernels kernels;
  std::vector<ServingGeneration> generations;
  /// The first is the default.
  std::vector<Engine> engines;
  EngineScheduler scheduler;
  FabricConstants fabric;
  SoftwareAges software;
  ServingCorrection correction;
  /// In its place, for each layout with pools that the site has measured.
  std::vector<std::pair<ServingLayout, ServingCorrection>> pooled_corrections;
  ServingRanges ranges;

  [[nodiscard]] ServingCorrection correction_for(const ServingLayout& layout) const {
    for (const auto& [measured, its_own] : pooled_corrections) {
      if (measured == layout) return its_own;
    }
    return correction;
  }

  /// An empty name gives the default.
  [[nodiscard]] Result<Engine> engine_named(std::string_view name) const {
    return name.empty() ? engines.front() : find_named(engines, name, "engine");
  }
};

Result<ServingConstants> read_serving_constants(const TomlTable& fitted);
/// The built-in, fitted constants.
Result<ServingConstants> load_serving_constants();

}  // namespace joulepod
