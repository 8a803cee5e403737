#include "support/testing.hpp"

namespace joulepod::test {
namespace {

JsonInput predicted_runs(const std::string& path) {
  return joulepod({"predict", "--runs", path, "--json"}).json();
}

/// Llama 3 70B on 64 GPUs, with more columns.
JsonInput predicted_row(const std::string& columns, const std::string& cells) {
  const TempDir folder;
  return predicted_runs(folder.write(
      "runs.csv", "gpus,layers,hidden,ffn,heads,kv_heads,gated_mlp,vocab,seq_len,global_batch," +
                      columns + "\n64,80,8192,28672,64,8,1,128256,8192,128," + cells +
                      "\n"))["runs"][0];
}

}  // namespace

TEST(PredictRuns, ScoresMeasuredMemory) {
  NEEDS_DATA();
  const JsonInput answer = predicted_runs(in_data("measured/training_memory.csv"));
  EXPECT_THAT(answer["warnings"], IsEmpty());
  EXPECT_GT(answer["memory_accuracy"]["runs"], 900);
  EXPECT_LT(answer["memory_accuracy"]["mean_error"], 0.10);
}

TEST(PredictRuns, TakesFsdpWhereNoShardingIsStatedAndTheStateWouldNotFit) {
  EXPECT_EQ(predicted_row("gpu", "GB200")["layout"]["sharding"], "fsdp");
  EXPECT_EQ(predicted_row("gpu,tp,pp", "GB200,2,4")["layout"]["sharding"], "zero1");
  EXPECT_EQ(predicted_row("gpu,sharding", "GB200,zero1")["layout"]["sharding"], "zero1");
}

TEST(PredictRuns, InterleavesAnUnstatedPipelineOnlyWhereTheFrameworkUsuallyDoes) {
  const std::string columns = "gpu,tp,pp,recompute,framework";
  EXPECT_GT(predicted_row(columns, "H200,8,4,full,megatron-core")["layout"]["vp"], 1);
  EXPECT_EQ(predicted_row(columns, "H200,8,4,full,megatron-lm")["layout"]["vp"], 1);
}

TEST(PredictRuns, ReadsTiedEmbeddingsFromTheStatedSize) {
  const auto weights = [](const std::string& billions) {
    return predicted_row("gpu,sharding,params_b", "H200,zero1," + billions)["memory"]["weights_gib"]
        .get<double>();
  };
  EXPECT_NEAR(weights("70.55") - weights("69.50"), 2 * 128256.0 * 8192 / (1 << 30), 1e-6);
}

TEST(PredictRuns, GivesAMixtureOfExpertsAWiderRange) {
  const auto width = [](const JsonInput& row) {
    return row["step_s_high"].get<double>() / row["step_s_low"].get<double>();
  };
  EXPECT_GT(width(predicted_row("gpu,experts,top_k,ep", "H200,8,2,8")),
            1.1 * width(predicted_row("gpu", "H200")));
}

TEST(PredictRuns, TakesAGpuAsNvmlNamesItAndWarnsOfAMisnamedColumn) {
  const TempDir folder;
  const JsonInput warnings = predicted_runs(folder.write(
      "runs.csv",
      "gpu,gpus,layers,hidden,heads,seq_len,global_batch,tensor_parallel,pp_size,note\n"
      "NVIDIA H100 80GB HBM3,8,24,2048,16,2048,64,2,2,mine\n"))["warnings"];
  EXPECT_THAT(warnings.get<Words>(),
              ::testing::ElementsAre(HasSubstr("mean \"tp\""), HasSubstr("mean \"pp\"")));
}

}  // namespace joulepod::test
