// The time of a training step. With m micro-batches:
//
//   step = m · slowest stage + (pp − 1) / vp · mean stage + exposed gradient traffic + optimiser
//
// The pipeline terms are from Narayanan et al. 2021 (arXiv 2104.04473), and the operation counts
// from Korthikanti et al. 2022 (arXiv 2205.05198). docs/models.md sets out the rest.

#include "model/workload/step_time.hpp"

#include <algorithm>
#include <cmath>

#include "model/workload/shard.hpp"

namespace joulepod {
namespace {

constexpr Bytes element = 2 * units::byte;
constexpr Duration millisecond = units::s / 1000;
/// Adam reads and writes a 32-bit weight and two moments, reads a gradient and writes a weight.
constexpr Bytes adam_traffic = 30 * units::byte;

/// The size of one element of a product's inputs.
constexpr Bytes input_size(Precision precision) {
  if (precision == Precision::nvfp4) return units::byte / 2;
  return is_quantised(precision) ? units::byte : element;
}

/// A smooth maximum, (a⁴ + b⁴)^¼: two overlapping times that are close do not overlap fully.
Duration soft_max(Duration a, Duration b) {
  const double x = a.base() * a.base();
  const double y = b.base() * b.base();
  return Duration(std::sqrt(std::sqrt(x * x + y * y)));
}

/// What a transfer that runs beside `work` adds to it.
Duration exposed(Duration transfer, Duration work, double exposed_share) {
  if (transfer == Duration{}) return {};
  const Duration hidden = std::max(0.0, 1 - exposed_share) * transfer;
  return exposed_share * transfer + soft_max(hidden, work) - work;
}

class StepModel {
 public:
  StepModel(const Training& training, const Layout& layout, const Platform& platform)
      : training_(training),
        model_(training.model),
        layout_(layout),
        platform_(platform),
        framework_(platform.framework),
        kernels_(platform.kernels),
        shard_(training, layout, platform.framework),
        micro_batches_(layout.micro_batches(training.global_batch)),
        forward_passes_(layout.recompute == Recompute::full ? 2 : 1) {}

  [[nodiscard]] StepTime step() const {
    const StepTime layer = one_layer();
    const StepTime head = output_head();
    const double mean_layers = 1.0 * model_.layers / layout_.pp;
    StepTime step;
    for (const StepPart& part : step_parts) {
      step.*part.time =
          micro_batches_ * (mean_layers * layer.*part.time + head.*part.time / layout_.pp);
    }
    const Duration handover = pipeline_traffic();
    step.pipeline = micro_batches_ * handover;

    const Duration slowest =
        std::max(shard_.layers * layer.total(), shard_.last_layers * layer.total() + head.total());
    const Duration mean = mean_layers * layer.total() + head.total() / layout_.pp;
    step.bubble = micro_batches_ * std::max(slowest - mean, Duration{}) +
                  (layout_.pp - 1.0) / layout_.vp * (mean + handover);

    step.data = data_traffic(mean, shard_.common_copies, shard_.expert_copies);
    if (layout_.sync_interval > 1 && layout_.dp > 1) {
      // A local step still sums the gradients of the ranks that share its sequences.
      const Duration local = data_traffic(mean, layout_.cp, 1);
      const double local_share = 1 - 1.0 / layout_.sync_interval;
      step.data += local_share * (local - step.data);
      step.steps_factor = 1 + local_share * platform_.local_steps_cost;
    }
    step.launch += kernels_.between_steps_ms * millisecond;
    step.optimizer =
        streamed(adam_traffic * (layout_.sharding == Sharding::none ? shard_.parameters()
                                                                    : shard_.split_parameters()));
    step.stragglers =
        step.total() * kernels_.stragglers * std::log2(std::max(1.0, layout_.gpus() / 8.0));
    return step;
  }

 private:
  [[nodiscard]] Duration streamed(Bytes bytes) const { return bytes / platform_.memory_bandwidth; }
  /// The backward pass costs two forward passes.
  [[nodiscard]] int passes() const { return forward_passes_ + 2; }
  [[nodiscard]] double local_experts() const { return 1.0 * model_.experts / layout_.ep; }

  /// One (rows × inner) by (inner × columns) product. Thin ones lose more to moving their operands.
  [[nodiscard]] Duration product(double rows, double inner, double columns, FlopRate rate,
                                 Bytes input) const {
    const Bytes operands = (rows + columns) * inner * input + rows * columns * element;
    return 2 * rows * inner * columns * units::flop / rate +
           kernels_.operand_traffic * streamed(operands);
  }

  [[nodiscard]] Duration matrix_time() const {
    const auto layer_product = [&](double rows, double inner, double columns) {
      return product(rows, inner, columns, platform_.matrix_rate, input_size(training_.precision));
    };
    const double tokens = shard_.tokens;
    const double hidden = model_.hidden;
    const double tp = layout_.tp;
    const double routed = tokens * model_.top_k / local_experts();
    const Duration last = local_experts() * layer_product(routed, model_.ffn / tp, hidden);
    const Duration forward =
        layer_product(tokens, hidden, (model_.query_width() + 2 * model_.kv_width()) / tp) +
        layer_product(tokens, model_.query_width() / tp, hidden) +
        local_experts() * layer_product(routed, hidden, model_.up_width() / tp) + last;
    const bool skips_last =
        layout_.recompute == Recompute::full && framework_.stops_recompute_early;
    return passes() * forward - (skips_last ? last : Duration{});
  }

  [[nodiscard]] Duration attention_time() const {
    const double scores = shard_.tokens * training_.seq_len * model_.heads / layout_.tp;
    const Flops forward = 4 * scores * model_.head_dim * units::flop;
    if (!training_.flash_attention) {
      const int score_passes = layout_.recompute == Recompute::none ? 3 : 4;
      return score_passes * (forward / platform_.wide_matrix_rate +
                             streamed(scores * kernels_.score_bytes * units::byte));
    }
    // Flash attention skips the masked half, and its backward pass recomputes the scores.
    const double short_blocks = 1 + kernels_.attention_half_length * layout_.cp / training_.seq_len;
    const double small_heads = 1 + kernels_.attention_half_head / model_.head_dim;
    const double own_keys = 1 + kernels_.unshared_keys * model_.kv_heads / model_.heads;
    const double repeats = layout_.recompute == Recompute::none ? 3.5 : 4.5;
    return repeats * short_blocks * small_heads * own_keys * (forward / 2) /
           platform_.attention_rate;
  }

  /// Norms, residuals, rotary embeddings, activations, routing and quantisation.
  [[nodiscard]] Duration memory_bound_time() const {
    const double tp = layout_.tp;
    const double residual =
        model_.hidden / (sequence_parallel(training_, layout_, platform_) ? tp : 1);
    const double inner = (model_.query_width() + model_.kv_width()) * 2 / tp +
                         model_.top_k * (model_.up_width() + model_.ffn) / tp;
    double bytes = framework_.unfused * (10 * residual + inner) * element.base();
    if (is_quantised(training_.precision)) bytes += framework_.cast_bytes * (4 * residual + inner);
    if (model_.is_mixture()) bytes += kernels_.routing_bytes * model_.top_k * residual;
    return passes() * streamed(shard_.tokens * bytes * units::byte);
  }

  /// One micro-batch, forward and backward, through one layer.
  [[nodiscard]] StepTime one_layer() const {
    StepTime layer{.matrix = matrix_time(),
                   .attention = attention_time(),
                   .memory_bound = memory_bound_time()};
    const Fabric& fabric = platform_.fabric;
    const Bytes activations = shard_.tokens * model_.hidden * element;
    const int traversals = forward_passes_ + 1;

    // Two all-reduces in each direction, each a reduce-scatter and an all-gather.
    layer.tensor = exposed(4 * traversals * all_gather(fabric, {layout_.tp, 1}, activations),
                           layer.matrix, framework_.tensor_exposed);
    if (layout_.tp > 1) layer.tensor += 4 * traversals * kernels_.meeting_ms * millisecond;

    // Keys and values go round a ring; on the way back their gradients go with them.
    const Bytes keys_and_values = 2 * shard_.tokens * model_.kv_width() / layout_.tp * element;
    const Duration ring = (layout_.cp - 1) * (forward_passes_ + 2) *
                          send_to_next(fabric, {layout_.cp, layout_.tp}, keys_and_values);
    layer.context = exposed(ring, layer.attention, kernels_.context_exposed);

    // Tokens go out to their experts and come back, in each direction.
    const Bytes routed = activations * model_.top_k / layout_.tp;
    layer.expert = kernels_.expert_exposed * 2 * traversals *
                   all_to_all(fabric, {layout_.ep, layout_.tp}, routed);

    const double launches =
        model_.is_mixture() ? kernels_.routing_launches + kernels_.expert_launches * local_experts()
                            : 1;
    const Duration host = passes() * launches * framework_.launch_ms * millisecond;
    layer.launch = soft_max(host, layer.total()) - layer.total();
    return layer;
  }

  /// The logits and the loss, which stay in 16 bits and are never recomputed.
  [[nodiscard]] StepTime output_head() const {
    const double vocab = 1.0 * model_.vocab / layout_.tp;
    return {.matrix = 3 * product(shard_.tokens, model_.hidden, vocab, platform_.wide_matrix_rate,
                                  element),
            .memory_bound = streamed(shard_.tokens * vocab * kernels_.logit_bytes * units::byte)};
  }

  /// For one micro-batch: its activations forward and their gradients back, from every chunk.
  [[nodiscard]] Duration pipeline_traffic() const {
    const Group stages{layout_.pp, layout_.gpus() / layout_.pp};
    const Bytes activations = shard_.tokens * model_.hidden / layout_.tp * element;
    return framework_.pipeline_exposed * 2 * layout_.vp *
           send_to_next(platform_.fabric, stages, activations);
  }

  /// `stage` is the time of one micro-batch on this GPU.
  [[nodiscard]] Duration data_traffic(Duration stage, int common_copies, int expert_copies) const {
    // One all-gather of the weights, or one reduce-scatter of the gradients, a layer at a time.
    const auto sweep_of = [&](double parameters, Group copies) {
      if (parameters == 0) return Duration{};
      return shard_.layers *
             all_gather(platform_.fabric, copies, parameters / shard_.layers * element);
    };
    const Duration sweep =
        framework_.data_slowness *
        (sweep_of(shard_.common_parameters, {common_copies, layout_.tp}) +
         sweep_of(shard_.expert_parameters, {expert_copies, layout_.tp * layout_.ep}));
    const double share = framework_.data_exposed;

    // Inside a pipeline, frameworks keep weights and gradients whole until the step ends.
    if (layout_.pp == 1 && layout_.sharding == Sharding::fsdp) {
      return micro_batches_ * exposed(3 * sweep, stage, share);
    }
    if (layout_.pp == 1 && layout_.sharding == Sharding::zero2) {
      return exposed(2 * sweep, stage, share) + (micro_batches_ - 1) * exposed(sweep, stage, share);
    }
    // An interleaved schedule finishes a chunk's gradients while later chunks still compute.
    const double overlapping = layout_.vp > 1 ? std::min(micro_batches_, layout_.pp) : 1;
    return exposed(2 * sweep, overlapping * stage, share);
  }

  const Training& training_;
  const Model& model_;
  const Layout& layout_;
  const Platform& platform_;
  const Framework& framework_;
  const Kernels& kernels_;
  ModelShard shard_;
  int micro_batches_;
  int forward_passes_;
};

}  // namespace

StepTime step_time(const Training& training, const Layout& layout, const Platform& platform) {
  return StepModel(training, layout, platform).step();
}

}  // namespace joulepod
