#include "planning/serving/replica.hpp"

#include <algorithm>
#include <cmath>

namespace joulepod {
namespace {

constexpr Duration microsecond = 1e-6 * units::s;
/// Activations, embeddings and the output head stay in 16 bits.
constexpr Bytes wide_element = 2 * units::byte;
/// The MLP's inner activations cross the memory in only a part of the passes that a layer makes.
constexpr double inner_pass_share = 0.25;

/// NVFP4 has one 8-bit scale for every 16 elements.
Bytes element_size(Precision precision) {
  if (precision == Precision::nvfp4) return (0.5 + 1.0 / 16) * units::byte;
  return is_quantised(precision) ? units::byte : wide_element;
}

std::optional<FlopRate> native_rate(const GpuSpec& gpu, Precision precision) {
  if (precision == Precision::nvfp4) return gpu.fp4;
  return is_quantised(precision) ? gpu.fp8 : gpu.bf16;
}

/// The time is shared between the two kinds as their squares are.
WorkTime roofline(Duration arithmetic, Duration reads) {
  const Duration total = std::hypot(arithmetic / units::s, reads / units::s) * units::s;
  return {arithmetic * (arithmetic / total), reads * (reads / total)};
}

}  // namespace

Result<Precision> parse_weight_precision(std::string_view text) {
  if (fold(text) == "mxfp4") return Precision::nvfp4;
  return parse_precision(text);
}

Precision usual_cache_for(Precision weights) {
  return is_quantised(weights) ? Precision::fp8 : weights;
}

bool multiplies_natively(const GpuSpec& gpu, Precision weights) {
  return native_rate(gpu, weights).has_value();
}

Result<Replica> Replica::of(const Inference& inference, int tp, const Cluster& cluster,
                            const ServingConstants& constants) {
  const GpuSpec& gpu = cluster.system.gpu;
  Replica replica;
  replica.inference_ = inference;
  replica.tp_ = tp;
  replica.kernels_ = constants.kernels;
  replica.engine_ = inference.engine.empty()
                        ? constants.engines.front()
                        : TRY(find_named(constants.engines, inference.engine, "engine"));
  replica.inference_.engine = replica.engine_.name;
  replica.scheduler_ = constants.scheduler;
  replica.fabric_ = fabric_of(cluster, constants.fabric);
  replica.matrix_share_ =
      TRY(find_named(constants.generations, gpu.generation, "generation")).matrix;
  const bool fp4 = inference.weights == Precision::nvfp4 && gpu.fp4;
  replica.wide_rate_ = gpu.sustained_share * gpu.bf16;
  replica.weight_rate_ = gpu.sustained_share * (fp4 ? constants.kernels.fp4 : 1) *
                         native_rate(gpu, inference.weights).value_or(gpu.bf16);
  replica.cache_rate_ =
      gpu.sustained_share * native_rate(gpu, usual_cache_for(inference.cache)).value_or(gpu.bf16);
  replica.bandwidth_ = gpu.memory_bandwidth;
  replica.memory_ = gpu.memory;
  return replica;
}

/// Past one GPU for each head, the GPUs keep copies.
double Replica::kv_heads_per_gpu() const {
  return std::ceil(1.0 * inference_.model.kv_heads / tp_);
}

Bytes Replica::cache_per_token() const {
  const Model& model = inference_.model;
  return 2 * kv_heads_per_gpu() * model.head_dim * model.layers * element_size(inference_.cache);
}

ReplicaMemory Replica::memory() const {
  const Model& model = inference_.model;
  const double embeddings = (model.tied_embeddings ? 1 : 2) * model.embedding_parameters();
  const Bytes weights = ((model.parameters() - embeddings) * element_size(inference_.weights) +
                         embeddings * wide_element) /
                        tp_;
  const Bytes reserved = kernels_.reserved_gib * units::GiB;
  return {weights, reserved, (inference_.input_len + inference_.output_len) * cache_per_token(),
          scheduler_.cache_share * (memory_ - weights - reserved)};
}

int Replica::largest_batch() const {
  return static_cast<int>(
      std::clamp(memory().requests_held(), 0.0, 1.0 * scheduler_.largest_batch));
}

WorkTime Replica::product(double parameters, double tokens, bool wide) const {
  const double own = parameters / tp_;
  const Bytes weights = own * (wide ? wide_element : element_size(inference_.weights));
  return roofline(
      2 * own * tokens * units::flop / (matrix_share_ * (wide ? wide_rate_ : weight_rate_)),
      weights / (kernels_.weight_bandwidth * bandwidth_));
}

/// A pass reads only the experts that some token is sent to.
WorkTime Replica::experts(double tokens) const {
  const Model& model = inference_.model;
  const double in_use =
      std::clamp(kernels_.experts_in_use * model.experts, 1.0 * model.top_k, 1.0 * model.experts);
  const double read = in_use * (1 - std::pow(1 - model.top_k / in_use, tokens));
  return read * product(model.expert_parameters(), tokens * model.top_k / read);
}

WorkTime Replica::pass(double tokens, double requests) const {
  const Model& model = inference_.model;
  const double inner = inner_pass_share * model.up_width() * model.top_k / tp_;
  const double routed = model.is_mixture() ? 1.0 * model.top_k * model.hidden : 0;
  const Bytes traffic =
      tokens * wide_element *
      (kernels_.activation_passes * (model.hidden + inner) + kernels_.routing_passes * routed);
  // Attention and the MLP each end with an all-reduce.
  const Duration reducing =
      2 * kernels_.all_reduce *
      all_reduce(fabric_, {.ranks = tp_}, tokens * model.hidden * wide_element);
  const WorkTime layer = product(model.attention_parameters(), tokens) + experts(tokens) +
                         WorkTime{.memory = traffic / bandwidth_,
                                  .waiting = kernels_.layer_us * microsecond + reducing};
  return model.layers * layer + product(model.embedding_parameters(), requests, /*wide=*/true) +
         WorkTime{.waiting = requests * kernels_.request_us * microsecond};
}

WorkTime Replica::prefill(double batch) const {
  const Model& model = inference_.model;
  const double length = inference_.input_len;
  const double prompts = std::clamp(scheduler_.prefill_tokens / length, 1.0, batch);
  // The causal mask leaves half of the scores.
  const Flops attention =
      2 * length * length * model.query_width() * model.layers / tp_ * units::flop;
  return 1 / prompts * pass(prompts * length, prompts) +
         WorkTime{.compute = attention / (kernels_.prefill_attention * wide_rate_)};
}

WorkTime Replica::decode(double batch) const {
  const Model& model = inference_.model;
  const double cached = batch * (inference_.input_len + inference_.output_len / 2.0);
  const int group = model.heads / model.kv_heads;
  const bool grouped = engine_.only_group.value_or(group) == group;
  const FlopRate rate = grouped ? kernels_.grouped_attention * cache_rate_
                                : kernels_.ungrouped_attention * wide_rate_;
  const WorkTime attention =
      roofline(4 * cached * model.query_width() * model.layers / tp_ * units::flop / rate,
               cached * cache_per_token() / bandwidth_);
  // At a few per cent of the tensor cores' rate, even its arithmetic is paced by loads.
  const double underfilled = grouped ? 1 + engine_.few_heads / kv_heads_per_gpu() : 1;
  return pass(batch, batch) + WorkTime{.memory = underfilled * attention.total()};
}

}  // namespace joulepod
