#include "model/workload/model.hpp"

namespace joulepod {

Result<Model> completed(Model model) {
  if (model.ffn == 0) model.ffn = 4 * model.hidden;
  if (model.kv_heads == 0) model.kv_heads = model.heads;
  if (model.head_dim == 0) {
    if (model.hidden % model.heads != 0) {
      return bad_input("hidden = {} does not divide among {} heads; give head_dim", model.hidden,
                       model.heads);
    }
    model.head_dim = model.hidden / model.heads;
  }
  if (model.heads % model.kv_heads != 0) {
    return bad_input("kv_heads = {} must divide heads = {}", model.kv_heads, model.heads);
  }
  if (model.top_k > model.experts) {
    return bad_input("top_k = {} is more than the {} experts; give experts, or lower top_k",
                     model.top_k, model.experts);
  }
  return model;
}

}  // namespace joulepod
