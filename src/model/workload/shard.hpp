#pragma once

#include <algorithm>
#include <cmath>

#include "model/workload/constants.hpp"
#include "model/workload/training.hpp"

namespace joulepod {

/// One GPU's part of a model and of a micro-batch, on the fullest pipeline stage.
struct ModelShard {
  int layers = 0;
  /// The layers of the stage that also has the output head.
  int last_layers = 0;
  double tokens = 0;
  /// Parameters that all dp × cp ranks hold, and those that only every ep-th of them does.
  double common_parameters = 0;
  double expert_parameters = 0;
  int common_copies = 1;
  int expert_copies = 1;

  ModelShard(const Training& training, const Layout& layout, const Framework& framework)
      : tokens(1.0 * layout.micro_batch * training.seq_len / layout.cp),
        common_copies(layout.dp * layout.cp),
        expert_copies(std::max(1, common_copies / layout.ep)) {
    const Model& model = training.model;
    deal_layers(model, layout.pp, framework.balances_stages);
    const int embeddings = layout.pp == 1 && !model.tied_embeddings ? 2 : 1;
    const double mlp = layers * model.expert_parameters() * model.experts / layout.ep / layout.tp;
    common_parameters =
        (layers * model.attention_parameters() + embeddings * model.embedding_parameters()) /
        layout.tp;
    if (layout.ep > 1) {
      expert_parameters = mlp;
    } else {
      common_parameters += mlp;
    }
  }

  [[nodiscard]] double parameters() const { return common_parameters + expert_parameters; }
  /// What is left to a GPU once the copies are split among their holders.
  [[nodiscard]] double split_parameters() const {
    return common_parameters / common_copies + expert_parameters / expert_copies;
  }

 private:
  void deal_layers(const Model& model, int stages, bool by_cost) {
    if (!by_cost) {
      // Where the layers split unevenly, the output head takes a spare slot.
      layers = (model.layers + stages - 1) / stages;
      last_layers = model.layers / stages;
      return;
    }
    const double head = model.embedding_parameters() /
                        (model.attention_parameters() + model.top_k * model.expert_parameters());
    const double share = (model.layers + head) / stages;
    layers = static_cast<int>(std::min<double>(model.layers, std::ceil(share)));
    last_layers = stages == 1 ? layers : static_cast<int>(std::max(0.0, share - head));
  }
};

}  // namespace joulepod
