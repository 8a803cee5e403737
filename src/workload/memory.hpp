#pragma once

#include "workload/platform.hpp"

namespace joulepod {

/// Peak memory of the fullest GPU.
struct MemoryUse {
  Bytes weights;
  Bytes gradients;
  Bytes optimizer;
  Bytes activations;
  /// The CUDA context, NCCL's buffers, workspaces, and what the allocator loses to fragmentation.
  Bytes overhead;

  [[nodiscard]] Bytes total() const {
    return weights + gradients + optimizer + activations + overhead;
  }
};

MemoryUse memory_use(const Training& training, const Layout& layout, const Platform& platform);

/// Weights in 16 and 32 bits, and Adam's two moments.
Bytes checkpoint_size(const Model& model);

}  // namespace joulepod
