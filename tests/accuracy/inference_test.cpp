// Tables of serving runs, and the figures of docs/accuracy.md.

#include "support/testing.hpp"

namespace joulepod::test {
namespace {

Finished predict_serving_table(const std::string& text) {
  const TempDir folder;
  return joulepod({"predict", "--json", "--runs", folder.write("runs.csv", text)});
}

JsonInput predicted_serving_row(const std::string& columns, const std::string& cells) {
  return predict_serving_table("gpu,input_len,output_len," + columns + "\nH200,1024,1024," + cells +
                               '\n')
      .json()["runs"][0];
}

}  // namespace

TEST(ServingRuns, AreAllPredictedAndNearlyAllFit) {
  NEEDS_DATA();
  for (const char* file : {"measured/inference_energy.csv", "measured/inference_latency.csv"}) {
    const JsonInput answer = joulepod({"predict", "--runs", in_data(file), "--json"}).json();
    const JsonInput& runs = answer["runs"];
    EXPECT_EQ(answer["accuracy"]["runs"], runs.size()) << file;
    EXPECT_LT(answer["accuracy"]["median_error"], 0.17) << file;
    const auto unfit =
        std::ranges::count_if(runs, [](const JsonInput& run) { return run["fits"] == false; });
    EXPECT_LT(100 * unfit, 3 * runs.size()) << file;
  }
}

TEST(ServingRuns, TakeNothingFromTheirSourceOrTheirMeasurements) {
  const JsonInput plain = predicted_serving_row("model,batch", "llama3-8b,32");
  const JsonInput labelled = predicted_serving_row("model,batch,source,tpot_ms,energy_per_token_j",
                                                   "llama3-8b,32,trtllm,99,9");
  EXPECT_EQ(plain["engine"], "vllm");
  for (const char* key : {"step_s", "per_token_s", "gpu_energy_per_token_j"})
    EXPECT_EQ(plain.at(key), labelled.at(key));
}

TEST(ServingRuns, QueueTheClientsThatTheCacheCannotHold) {
  const JsonInput run = predicted_serving_row("model,precision,concurrency", "llama3-70b,fp8,2000");
  EXPECT_EQ(run["fits"], true);
  EXPECT_THAT(run["batch"].get<double>(), AllOf(::testing::Gt(150), ::testing::Lt(350)));
  EXPECT_EQ(predicted_serving_row("model,precision,batch", "llama3-70b,fp8,2000")["fits"], false);
}

TEST(ServingRuns, ReadDataParallelAttentionAndPools) {
  const JsonInput spread =
      predicted_serving_row("model,tp,attention_dp,ep,concurrency", "deepseek-v3,1,8,8,64");
  EXPECT_EQ(spread["gpus"], 8);
  EXPECT_EQ(spread["dp"], 8);
  const JsonInput pools = predicted_serving_row(
      "model,mode,concurrency,prefill_num_workers,prefill_tp_size,decode_num_workers,decode_tp_"
      "size",
      "llama3-8b,disagg,64,1,2,3,1");
  EXPECT_EQ(pools["gpus"], 5);
  EXPECT_THAT(predict_serving_table("gpu,input_len,model,pp\nH200,128,llama3-8b,2\n").err,
              AllOf(HasSubstr("runs.csv:2"), HasSubstr("pipelines are not modelled")));
}

}  // namespace joulepod::test
