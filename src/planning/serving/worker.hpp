#pragma once

#include <vector>

#include "planning/serving/constants.hpp"
#include "planning/serving/inference.hpp"
#include "planning/serving/work_time.hpp"

// The time and memory of one copy of a model.
//
// A kernel that needs c for its arithmetic and m for its reads takes √(c² + m²): a roofline
// (Williams, Waterman and Patterson 2009) with its corner rounded. Prefill multiplies many tokens
// by each weight, and is bound by arithmetic. Decode reads all weights and every request's KV cache
// for one token a request, and is bound by memory.
namespace joulepod {

/// False if the GPU has to widen such weights, and multiplies them at its 16-bit rate.
bool multiplies_natively(const GpuSpec& gpu, Precision weights);

/// On each of a worker's GPUs.
struct WorkerMemory {
  Bytes weights;
  Bytes reserved;
  /// For each of the worker's requests: at its full length, and halfway through its answer.
  Bytes cache_per_request;
  Bytes cache_per_mean_request;
  /// Negative if the weights do not fit.
  Bytes cache_room;

  /// With room for every request to end, so that none is ever evicted.
  [[nodiscard]] double requests_held() const { return cache_room / cache_per_request; }
  /// With requests at all stages of their answers, as an engine that evicts can admit them.
  [[nodiscard]] double mean_requests_held() const { return cache_room / cache_per_mean_request; }
};

class Worker {
 public:
  static Result<Worker> of(const Inference& inference, WorkerLayout layout, const Cluster& cluster,
                           const ServingConstants& constants);

  /// In place of the constants' general one.
  void set_correction(ServingCorrection correction) { correction_ = correction; }

  [[nodiscard]] const Engine& engine() const { return engine_; }
  [[nodiscard]] const WorkerLayout& layout() const { return layout_; }
  [[nodiscard]] const WorkerMemory& memory() const { return memory_; }
  /// The most prompt tokens of one pass, on each data-parallel rank.
  [[nodiscard]] int chunk_tokens() const { return chunk_tokens_; }

  /// One pass that gives a token to each of `decoding` requests, halfway through their answers, and
  /// computes `prompt_tokens` of other requests' prompts.
  [[nodiscard]] WorkTime pass(double decoding, double prompt_tokens) const;
  /// The time to send a prompt's cache to another worker.
  [[nodiscard]] Duration handover() const { return handover_; }

 private:
  /// A format of weights, as this GPU runs it.
  struct Format {
    Bytes size;
    FlopRate peak;
    /// The share of the peak that large products reach.
    double reached = 0;
  };
  struct Mixture {
    int count = 0;
    int experts = 0;
    int top_k = 0;
    double expert_weights = 0;
  };

  Worker() = default;

  [[nodiscard]] WorkTime kernel(Flops operations, FlopRate peak, double reached, Bytes read,
                                double bandwidth_share) const;
  /// `weights` are those on one GPU.
  [[nodiscard]] WorkTime product(double weights, double tokens, const Format& format) const;
  [[nodiscard]] WorkTime experts(const Mixture& mixture, double tokens) const;
  [[nodiscard]] WorkTime attend(const Attention& attention, const Inference& inference) const;
  [[nodiscard]] Duration transfers(double rank_tokens) const;
  [[nodiscard]] WorkTime gpu_pass(double decoding, double prompt_tokens) const;
  void cost_requests(const Inference& inference);
  void size_memory(const Inference& inference, const GpuSpec& gpu,
                   const EngineScheduler& scheduler);

  WorkerLayout layout_;
  ServingKernels kernels_;
  Engine engine_;
  ServingCorrection correction_;
  Fabric fabric_;
  Bandwidth bandwidth_;
  int chunk_tokens_ = 0;
  Format wide_;
  Format common_;
  Format routed_;

  BlockCost cost_;
  std::vector<Mixture> mixtures_;
  double hidden_ = 0;
  double head_weights_ = 0;
  double prompt_ = 1;
  /// The kernels of a pass, in plain layers.
  double launches_ = 0;
  /// Attention and recurrences, for one decoded token and for one token of a prompt.
  WorkTime per_decoded_;
  WorkTime per_prompt_token_;
  WorkerMemory memory_;
  Duration handover_;
};

}  // namespace joulepod
