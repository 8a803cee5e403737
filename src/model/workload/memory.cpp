// Memory of mixed-precision Adam training. Model state follows ZeRO (Rajbhandari et al. 2020), and
// activations Korthikanti et al. 2022, widened to grouped queries, gated MLPs and experts.

#include "model/workload/memory.hpp"

#include <algorithm>

#include "model/workload/shard.hpp"

namespace joulepod {
namespace {

constexpr Bytes weight = 2 * units::byte;
constexpr Bytes adam_state = 12 * units::byte;

/// What one layer keeps for the backward pass, for each token.
Bytes saved_per_token(const Training& training, const Layout& layout, double residual_width) {
  const Model& model = training.model;
  // The inputs of the products are kept in the precision in which they are multiplied.
  const double input = is_quantised(training.precision) ? 1 : 2;
  double bytes = (4 + 2 * input) * residual_width +
                 (4 * (model.query_width() + model.kv_width()) +
                  model.top_k * (2 * model.up_width() + input * model.ffn)) /
                     layout.tp;
  if (model.is_mixture()) bytes += input * model.top_k * residual_width;
  if (!training.flash_attention && layout.recompute != Recompute::selective) {
    bytes += 5.0 * model.heads * training.seq_len / layout.tp;
  }
  return bytes * units::byte;
}

Bytes activations(const Training& training, const Layout& layout, const Platform& platform,
                  const ModelShard& shard) {
  const Model& model = training.model;
  const double residual_width =
      1.0 * model.hidden / (sequence_parallel(training, layout, platform) ? layout.tp : 1);
  const MemoryHabits& habits = platform.framework.memory;
  const Bytes whole_layer =
      habits.saved * shard.tokens * saved_per_token(training, layout, residual_width);
  const bool recomputed = layout.recompute == Recompute::full;
  const Bytes kept = recomputed ? shard.tokens * residual_width * 2 * units::byte : whole_layer;

  // The first stage holds the most micro-batches in flight; the last holds the logits.
  const double chunks = layout.vp;
  const double most = layout.micro_batches(training.global_batch);
  const double first = layout.pp + (layout.vp > 1 ? (layout.pp - 1) / chunks : 0);
  const double last = ((chunks - 1) * layout.pp + 1) / chunks;
  const Bytes logits = shard.tokens * model.vocab / layout.tp * habits.logit_bytes * units::byte;
  return std::max(std::min(first, most) * shard.layers * kept,
                  std::min(last, most) * shard.last_layers * kept + logits) +
         (recomputed ? whole_layer : Bytes{});
}

/// Buffers that tensor parallelism has used stay in the allocator's cache, two micro-batches'
/// worth, unless the room is needed.
Bytes cached_buffers(const Training& training, const Layout& layout, const Platform& platform,
                     const ModelShard& shard, Bytes room) {
  if (layout.tp == 1 || room < units::byte) return {};
  const double sets = std::min(layout.micro_batches(training.global_batch), 2);
  const double bytes =
      sets * shard.tokens * training.model.hidden * platform.framework.memory.buffer_bytes;
  return std::min(bytes * units::byte, room - units::byte);
}

}  // namespace

MemoryUse memory_use(const Training& training, const Layout& layout, const Platform& platform) {
  const ModelShard shard(training, layout, platform.framework);
  const Bytes gradient = platform.framework.memory.gradient_bytes * units::byte;
  const double whole = shard.parameters();
  const double split = shard.split_parameters();
  // What is split is gathered for the running layer and the next; in a pipeline it stays whole.
  const double gathered = layout.pp > 1 ? whole : std::min(whole, split + 2 * whole / shard.layers);
  MemoryUse use{.weights = (layout.sharding == Sharding::fsdp ? gathered : whole) * weight,
                .gradients = (layout.sharding >= Sharding::zero2 ? gathered : whole) * gradient,
                .optimizer = (layout.sharding >= Sharding::zero1 ? split : whole) * adam_state,
                .activations = activations(training, layout, platform, shard)};
  use.overhead = platform.fragmentation * use.total();
  use.overhead += cached_buffers(training, layout, platform, shard, platform.memory - use.total());
  return use;
}

Bytes checkpoint_size(const Model& model) { return model.parameters() * (weight + adam_state); }

}  // namespace joulepod
