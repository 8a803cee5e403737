// The words and tables of one replica.

#include "base/formats/human.hpp"
#include "planning/serving/views/serving_story.hpp"

namespace joulepod {
namespace {

constexpr std::array<Named<BatchBound>, 5> batch_bound_words{
    {{"KV cache", BatchBound::kv_cache},
     {"the engine", BatchBound::engine},
     {"first token", BatchBound::first_token},
     {"per token", BatchBound::per_token},
     {"the job", BatchBound::pinned}}};

template <Dimension D>
html::Bar serving_bar(std::string label, Quantity<D> amount, std::string_view tone) {
  return {std::move(label), amount.base(), format(amount), tone};
}

}  // namespace

std::string inference_words(const Inference& inference) {
  return fmt::format("{} ({} parameters), {}, {} tokens in and {} out", inference.model.name,
                     format_count(inference.model.parameters()), name_of(inference.weights),
                     inference.input_len, inference.output_len);
}

std::string setup_words(const ReplicaSetup& setup) {
  return fmt::format("tp {}, batch up to {}", setup.tp(), setup.batch);
}

std::string latency_words(const Operation& state, const InferenceJob& job) {
  const auto limited = [](Duration latency, std::optional<Duration> limit) {
    return format(latency) + (limit ? fmt::format(" (limit {})", format(limit)) : "");
  };
  return fmt::format(
      "the first token takes {}{}", limited(state.first_token, job.first_token),
      state.per_token ? " and each later one " + limited(*state.per_token, job.per_token) : "");
}

Sheet setup_sheet(const ReplicaSearch& search, const Cluster& cluster, const ReplicaSetup& marked) {
  Sheet sheet{{"tp", "Profile", "Batch", "Bound by", "First token", "Per token", "Tokens/s/GPU",
               "IT/token"},
              "rlrlrrrr"};
  for (const ReplicaSetup& setup : search.setups) {
    if (&setup == &marked) sheet.marked_row = static_cast<int>(sheet.rows.size());
    sheet.rows.push_back(
        {std::to_string(setup.tp()), std::string(name_of(setup.profile)),
         std::to_string(setup.batch), std::string(name_in(batch_bound_words, setup.bound)),
         format(setup.full.first_token), setup.full.per_token ? format(setup.full.per_token) : "",
         format_number(setup.tokens_per_s_per_gpu()), format(energy_per_token(setup, cluster))});
  }
  return sheet;
}

Breakdown request_breakdown(const Operation& state) {
  return {serving_bar("Prefill: arithmetic", state.prefill.compute, "a"),
          serving_bar("Prefill: memory", state.prefill.memory, "a"),
          serving_bar("Decode: arithmetic", state.decode.compute, "b"),
          serving_bar("Decode: weights and KV cache", state.decode.memory, "b"),
          serving_bar("Launches, host and all-reduces",
                      state.prefill.waiting + state.decode.waiting, "muted")};
}

Breakdown replica_memory_breakdown(const ReplicaSetup& setup) {
  const ReplicaMemory memory = setup.replica.memory();
  return {serving_bar("Weights", memory.weights, "a"),
          serving_bar("KV cache", setup.batch * memory.cache_per_request, "b"),
          serving_bar("Runtime and activations", memory.reserved, "muted")};
}

}  // namespace joulepod
