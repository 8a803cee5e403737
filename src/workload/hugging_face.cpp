// Reads a model's shape from a Hugging Face config.json, whose keys differ by family.

#include <algorithm>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "formats/json.hpp"
#include "formats/values.hpp"
#include "workload/model_file.hpp"

namespace joulepod {
namespace {

using Keys = std::initializer_list<std::string_view>;

/// The value of the first of `keys` that is set; `fallback` if none is, or an error without one.
Result<int> size_in(const JsonInput& config, Keys keys, std::optional<int> fallback = {}) {
  for (const std::string_view key : keys) {
    const JsonInput& value = member(config, key);
    if (value.is_null() || json_number(value) == 0) continue;
    return located(key, integer_in(1, largest_dimension)(json_text(value)));
  }
  if (fallback) return *fallback;
  return bad_input("\"{}\" is missing; use a decoder model's config.json, or give the shape",
                   *keys.begin());
}

bool has_gated_mlp(const JsonInput& config) {
  const std::string activation = lower(json_text(member(config, "hidden_act")) +
                                       json_text(member(config, "hidden_activation")));
  return contains(activation, "silu") || contains(activation, "glu") ||
         contains(activation, "swish") ||
         contains(json_text(member(config, "model_type")), "gemma");
}

/// GPT-2, OPT, BLOOM and Gemma tie their embeddings without saying so.
bool has_tied_embeddings(const JsonInput& config) {
  const std::string family = json_text(member(config, "model_type"));
  return parse_bool(json_text(member(config, "tie_word_embeddings")))
      .value_or(family == "gpt2" || family == "opt" || family == "bloom" ||
                contains(family, "gemma"));
}

Result<Model> model_in(const JsonInput& config) {
  const int experts =
      TRY(size_in(config, {"num_local_experts", "num_experts", "n_routed_experts"}, 1));
  const int dense_ffn = TRY(size_in(config, {"intermediate_size", "n_inner", "ffn_dim"}, 0));
  const Model model{
      .layers = TRY(size_in(config, {"num_hidden_layers", "n_layer", "n_layers"})),
      .hidden = TRY(size_in(config, {"hidden_size", "n_embd", "d_model"})),
      .ffn = experts > 1 ? TRY(size_in(config, {"moe_intermediate_size"}, dense_ffn)) : dense_ffn,
      .heads = TRY(size_in(config, {"num_attention_heads", "n_head", "n_heads"})),
      .kv_heads = TRY(size_in(config, {"num_key_value_heads", "num_kv_heads"}, 0)),
      .head_dim = TRY(size_in(config, {"head_dim", "v_head_dim"}, 0)),
      .vocab = TRY(size_in(config, {"vocab_size"})),
      .experts = experts,
      .top_k = experts > 1 ? TRY(size_in(config, {"num_experts_per_tok", "experts_per_token"})) : 1,
      .gated_mlp = has_gated_mlp(config),
      .tied_embeddings = has_tied_embeddings(config)};
  if (model.layers > 4096) return bad_input("more than the limit of 4096 layers");
  return completed(model);
}

}  // namespace

Result<Model> read_hugging_face_config(const std::string& path, Warnings& warnings) {
  const TextFile file = TRY(read_text_file(path, limits::settings_file_bytes));
  const JsonInput root = TRY(parse_json(file));
  // A multimodal model keeps its language model's shape one level down.
  const JsonInput& nested = member(root, "text_config");
  const JsonInput& config = nested.is_object() ? nested : root;
  Model model = TRY(located(file.name, model_in(config)));
  const std::string family = printable(json_text(member(config, "model_type")));
  model.name = family.empty() ? file_name(file.name) : family;
  for (const std::string_view key : {"kv_lora_rank", "n_shared_experts", "first_k_dense_replace",
                                     "shared_expert_intermediate_size"}) {
    if (json_number(member(config, key)).value_or(0) > 0) {
      warnings.push_back(
          fmt::format("{}: {} is not modelled, so time and memory are rougher", file.name, key));
    }
  }
  return model;
}

}  // namespace joulepod
