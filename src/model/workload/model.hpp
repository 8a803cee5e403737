#pragma once

#include <string>

#include "base/core/result.hpp"

namespace joulepod {

/// A decoder-only transformer. In a mixture of experts, `ffn` is the width of one expert.
struct Model {
  std::string name;
  int layers = 0;
  int hidden = 0;
  int ffn = 0;
  int heads = 0;
  int kv_heads = 0;
  int head_dim = 0;
  int vocab = 0;
  /// A dense model has one expert, which every token uses.
  int experts = 1;
  int top_k = 1;
  bool gated_mlp = false;
  bool tied_embeddings = false;

  [[nodiscard]] bool is_mixture() const { return experts > 1; }
  [[nodiscard]] double query_width() const { return 1.0 * heads * head_dim; }
  [[nodiscard]] double kv_width() const { return 1.0 * kv_heads * head_dim; }
  /// The width of the MLP's first product, which a gate doubles.
  [[nodiscard]] double up_width() const { return (gated_mlp ? 2.0 : 1.0) * ffn; }

  [[nodiscard]] double attention_parameters() const {
    return 2 * (query_width() + kv_width()) * hidden;
  }
  [[nodiscard]] double expert_parameters() const { return (up_width() + ffn) * hidden; }
  [[nodiscard]] double embedding_parameters() const { return 1.0 * vocab * hidden; }
  [[nodiscard]] double parameters() const {
    return layers * (attention_parameters() + experts * expert_parameters()) +
           (tied_embeddings ? 1 : 2) * embedding_parameters();
  }
};

/// Fills in the widths that were left at 0 by convention, and checks that the shape is possible.
Result<Model> completed(Model model);

}  // namespace joulepod
