#pragma once

#include <array>

#include "model/workload/platform.hpp"

namespace joulepod {

/// Where the mean GPU spends one optimiser step. Communication counts only where it is not hidden.
struct StepTime {
  Duration matrix;
  Duration attention;
  Duration memory_bound;
  Duration optimizer;
  Duration tensor;
  Duration context;
  Duration expert;
  Duration pipeline;
  Duration data;
  Duration bubble;
  Duration launch;
  Duration stragglers;
  /// Steps that reach the loss of one synchronous step: more than 1 with local steps.
  double steps_factor = 1;

  [[nodiscard]] Duration compute_bound_time() const { return matrix + attention; }
  [[nodiscard]] Duration memory_bound_time() const { return memory_bound + optimizer; }
  [[nodiscard]] Duration waiting_time() const {
    return tensor + context + expert + pipeline + data + bubble + launch + stragglers;
  }
  [[nodiscard]] Duration total() const {
    return compute_bound_time() + memory_bound_time() + waiting_time();
  }
};

struct StepPart {
  std::string_view key;
  std::string_view label;
  Duration StepTime::*time;
};

inline constexpr std::array<StepPart, 12> step_parts{{
    {"matrix_s", "Matrix products", &StepTime::matrix},
    {"attention_s", "Attention", &StepTime::attention},
    {"memory_bound_s", "Memory-bound kernels", &StepTime::memory_bound},
    {"optimizer_s", "Optimiser", &StepTime::optimizer},
    {"tensor_parallel_s", "Tensor-parallel traffic", &StepTime::tensor},
    {"context_parallel_s", "Context-parallel traffic", &StepTime::context},
    {"expert_parallel_s", "Expert-parallel traffic", &StepTime::expert},
    {"pipeline_parallel_s", "Pipeline traffic", &StepTime::pipeline},
    {"data_parallel_s", "Data-parallel traffic", &StepTime::data},
    {"bubble_s", "Pipeline bubble", &StepTime::bubble},
    {"launch_s", "Waiting for the host", &StepTime::launch},
    {"stragglers_s", "Waiting for the slowest GPU", &StepTime::stragglers},
}};

StepTime step_time(const Training& training, const Layout& layout, const Platform& platform);

}  // namespace joulepod
