#pragma once

#include <array>
#include <string>

#include "base/core/named.hpp"
#include "model/workload/model.hpp"

namespace joulepod {

enum class Precision { bf16, fp16, fp8, mxfp8, nvfp4 };
/// What the data-parallel ranks split: nothing; optimiser state; also gradients; also weights.
enum class Sharding { none, zero1, zero2, fsdp };
enum class Recompute { none, selective, full };

inline constexpr std::array<Named<Precision>, 8> precision_names{{{"bf16", Precision::bf16},
                                                                  {"fp16", Precision::fp16},
                                                                  {"fp8", Precision::fp8},
                                                                  {"mxfp8", Precision::mxfp8},
                                                                  {"nvfp4", Precision::nvfp4},
                                                                  {"fp4", Precision::nvfp4},
                                                                  {"bfloat16", Precision::bf16},
                                                                  {"float16", Precision::fp16}}};
inline constexpr std::array<Named<Sharding>, 5> sharding_names{{{"none", Sharding::none},
                                                                {"zero1", Sharding::zero1},
                                                                {"zero2", Sharding::zero2},
                                                                {"fsdp", Sharding::fsdp},
                                                                {"zero3", Sharding::fsdp}}};
inline constexpr std::array<Named<Recompute>, 3> recompute_names{
    {{"none", Recompute::none}, {"selective", Recompute::selective}, {"full", Recompute::full}}};

inline std::string_view name_of(Precision value) { return name_in(precision_names, value); }
inline std::string_view name_of(Sharding value) { return name_in(sharding_names, value); }
inline std::string_view name_of(Recompute value) { return name_in(recompute_names, value); }

inline Result<Precision> parse_precision(std::string_view text) {
  return parse_named(precision_names, text, "precision");
}
inline Result<Sharding> parse_sharding(std::string_view text) {
  return parse_named(sharding_names, text, "sharding");
}
inline Result<Recompute> parse_recompute(std::string_view text) {
  return parse_named(recompute_names, text, "recomputation");
}

constexpr bool is_quantised(Precision precision) {
  return precision != Precision::bf16 && precision != Precision::fp16;
}

/// What one optimiser step computes, whatever the layout.
struct Training {
  Model model;
  int seq_len = 0;
  /// In sequences.
  int global_batch = 0;
  Precision precision = Precision::bf16;
  bool flash_attention = true;
};

/// How a step is split over GPUs. Ranks are ordered tensor, context, data, pipeline, as in
/// Megatron.
struct Layout {
  int tp = 1;
  int cp = 1;
  int pp = 1;
  /// Interleaved chunks in each pipeline stage.
  int vp = 1;
  int dp = 1;
  /// Experts are spread over this many of the dp × cp ranks.
  int ep = 1;
  int micro_batch = 1;
  Sharding sharding = Sharding::zero1;
  Recompute recompute = Recompute::none;
  /// Optimiser steps between syncs of the data-parallel replicas (local SGD, DiLoCo). Past 1, each
  /// replica needs its own optimiser state, so nothing can be sharded.
  int sync_interval = 1;

  [[nodiscard]] int gpus() const { return tp * cp * pp * dp; }
  /// Steps of gradient accumulation.
  [[nodiscard]] int micro_batches(int global_batch) const {
    return static_cast<int>((global_batch - 1) / (1LL * dp * micro_batch)) + 1;
  }
  bool operator==(const Layout&) const = default;
};

/// "tp 4, pp 4 (vp 5), dp 24, micro-batch 1, zero1"
std::string describe(const Layout& layout);

}  // namespace joulepod
