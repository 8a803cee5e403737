#include "inputs/logs/serving_benchmark.hpp"
#include "planning/serving/calibrated_serving.hpp"
#include "support/serving_calibration_scores.hpp"
#include "support/testing.hpp"

namespace joulepod::test {
namespace {

const std::string served_job = in_source("examples/served-llama3-70b.toml");

/// 100 requests of 1200 + 300 tokens from `clients` clients that never pause.
Json result_of(int clients, double first_ms, double token_ms) {
  return {{"model_id", "meta-llama/Llama-3.1-70B-Instruct"},
          {"request_rate", "inf"},
          {"max_concurrency", clients},
          {"duration", 100.0 / clients * (first_ms + 299 * token_ms) / 1000},
          {"completed", 100},
          {"total_input_tokens", 120'000},
          {"total_output_tokens", 30'000},
          {"mean_ttft_ms", first_ms},
          {"mean_tpot_ms", token_ms}};
}

Json with(Json result, const Json& changes) {
  result.update(changes);
  return result;
}

Result<std::vector<ServingBenchmark>> results_in(const std::string& text) {
  Warnings warnings;
  return read_serving_benchmarks({"r.json", text}, warnings);
}

ServingBenchmark only_result(const Json& result) { return must(results_in(result.dump(1))).at(0); }

}  // namespace

class ServedSite : public testing::Test {
 protected:
  auto calibrate_with(const Json& result, const std::string& job = served_job) {
    return joulepod({"calibrate", job, "--vllm-bench", folder.write("r.json", result.dump()),
                     "--output", file});
  }

  [[nodiscard]] InferenceRun run_of(const std::string& row) const {
    Warnings warnings;
    const std::string path = folder.write(
        "row.csv", "model,engine,gpu,tp,concurrency,precision,input_len,output_len\n" + row + "\n");
    return must(read_inference_runs(must(read_runs_table(path)), must(load_catalog()), built_in,
                                    warnings))
        .at(0);
  }
  [[nodiscard]] ServingConstants constants_of(const std::string& row) const {
    const InferenceRun run = run_of(row);
    Warnings warnings;
    return must(
        calibrated_constants(must(read_calibration(file)), run.inference, run.cluster, warnings));
  }
  [[nodiscard]] Operation state_of(const std::string& row,
                                   const ServingConstants& constants) const {
    return must(predict_inference(run_of(row), constants)).operation;
  }
  [[nodiscard]] double token_ms(const std::string& row) const {
    return 1000 * (state_of(row, built_in).per_token.value() / units::s);
  }
  [[nodiscard]] double slowdown(const std::string& row) const {
    return 1000 * (state_of(row, constants_of(row)).per_token.value() / units::s) / token_ms(row);
  }

  const ServingConstants built_in = must(load_serving_constants());
  const TempDir folder;
  const std::string file = folder / "site.toml";
  const std::string busy = "llama3-70b,vllm,H100,4,32,fp8,1200,300";
  const std::string alone = "llama3-70b,vllm,H100,4,1,fp8,1200,300";
};

TEST(ServingBenchmark, ReadsAppendedResultsAndPythonsInfinity) {
  const std::string sglang =
      contents_of(in_source("tests/fuzz/inputs/serving-benchmark/sglang.jsonl"));
  const auto runs = must(results_in(result_of(8, 200, 20).dump() + "\n\n" + sglang));
  ASSERT_EQ(runs.size(), 2);
  EXPECT_EQ(runs[0].input_len, 1200);
  EXPECT_TRUE(runs[0].at_fixed_concurrency());
  EXPECT_EQ(runs[1].where, "r.json:3");
  EXPECT_EQ(runs[1].model, "Qwen/Qwen3-32B");
  EXPECT_FALSE(runs[1].paced);
  EXPECT_FALSE(runs[1].at_fixed_concurrency());
  EXPECT_NEAR(runs[1].mean_batch(), 5 * 199 * 0.030, 1e-9);
}

TEST(ServingBenchmark, TakesAFirstTokenOnlyIfItDidNotQueue) {
  const Json paced = with(result_of(8, 100, 20),
                          {{"request_rate", 1.0}, {"max_concurrency", nullptr}, {"duration", 100}});
  EXPECT_TRUE(only_result(result_of(1, 100, 20)).unqueued_first_token());
  EXPECT_TRUE(only_result(paced).unqueued_first_token());
  EXPECT_FALSE(only_result(result_of(8, 100, 20)).unqueued_first_token());
  EXPECT_FALSE(only_result(with(paced, {{"mean_ttft_ms", 4000}})).unqueued_first_token());
  EXPECT_FALSE(only_result(with(paced, {{"burstiness", 0.1}})).unqueued_first_token());
  // Clients that wait for the server to admit them are not in its batch.
  EXPECT_FALSE(only_result(result_of(64, 9000, 20)).at_fixed_concurrency());
}

TEST(ServingBenchmark, SaysWhyAResultIsOfNoUse) {
  const Json good = result_of(8, 200, 20);
  const auto error = [&](const Json& changes) {
    return error_of(results_in(with(good, changes).dump()));
  };
  EXPECT_THAT(error({{"completed", 0}}), HasSubstr("r.json: no request completed"));
  EXPECT_THAT(error({{"duration", "NaN"}}), HasSubstr("duration is missing"));
  EXPECT_THAT(error({{"duration", 0.01}}), HasSubstr("in flight"));
  EXPECT_THAT(error({{"mean_tpot_ms", nullptr}}), HasSubstr("--percentile-metrics"));
  EXPECT_THAT(error({{"total_output_tokens", 100}}), HasSubstr("2 tokens or more"));
  EXPECT_THAT(error({{"spec_decode_acceptance_length", 2.4}}), HasSubstr("speculative"));
  EXPECT_THAT(error_of(results_in("[1]")), HasSubstr("not a result"));
  EXPECT_THAT(error_of(results_in(good.dump() + "\n{\"comp")), HasSubstr("r.json:2"));
  EXPECT_FALSE(results_in(""));
}

TEST_F(ServedSite, OneRunIsMatchedAndOthersFollowAsFarAsTheyAreAlike) {
  ASSERT_EQ(calibrate_with(result_of(32, 400, 1.5 * token_ms(busy))).status, 0);
  EXPECT_NEAR(slowdown(busy), 1.5, 0.005);
  EXPECT_NEAR(slowdown("llama3-70b,vllm,H100,8,4,fp8,1200,300"), 1.5, 0.1);
  const double other_lengths = slowdown("llama3-70b,vllm,H100,4,32,fp8,8000,1000");
  const double other_model = slowdown("llama3-8b,vllm,H100,1,32,fp8,1200,300");
  EXPECT_LT(other_lengths, 1.5);
  EXPECT_LT(other_model, other_lengths);
  EXPECT_GT(other_model, 1.1);
  EXPECT_DOUBLE_EQ(slowdown("llama3-70b,sglang,H100,4,32,fp8,1200,300"), 1);
  EXPECT_DOUBLE_EQ(slowdown("llama3-70b,vllm,H200,4,32,fp8,1200,300"), 1);
  EXPECT_NE(constants_of(busy).ranges.high, built_in.ranges.high);
  EXPECT_EQ(constants_of(busy).ranges.energy_high, built_in.ranges.energy_high);
  EXPECT_EQ(constants_of("llama3-8b,vllm,H100,1,32,fp8,1200,300").ranges.high,
            built_in.ranges.high);
}

TEST_F(ServedSite, ARunWithPoolsIsMatchedOnlyInItsOwnLayout) {
  InferenceRun measured = run_of(busy);
  measured.layout.prefill = measured.layout.worker;
  measured.layout.prefill_workers = 1;
  InferenceRun other = measured;
  other.layout.prefill_workers = 2;
  const auto token_time = [](const InferenceRun& run, const ServingConstants& constants) {
    return must(predict_inference(run, constants)).operation.per_token.value();
  };
  measured.measured.per_token = 1.5 * token_time(measured, built_in);
  ServingConstants corrected = built_in;
  must(SiteFit::of(std::vector<SiteRun>{{measured}}, built_in))
      .correct(measured.inference, corrected);
  EXPECT_NEAR(token_time(measured, corrected) / token_time(measured, built_in), 1.5, 0.02);
  EXPECT_THAT(token_time(other, corrected) / token_time(other, built_in),
              AllOf(testing::Gt(1.02), testing::Lt(1.2)));
}

TEST_F(ServedSite, AQueueIsNotTakenForSlowPrefill) {
  EXPECT_THAT(calibrate_with(result_of(32, 1000, token_ms(busy))).err,
              HasSubstr("--max-concurrency 1"));
  EXPECT_NEAR(constants_of(busy).correction.prefill, 1, 1e-6);
}

TEST_F(ServedSite, ALoneClientTellsPrefillFromDecoding) {
  const double first_ms = 1000 * (state_of(alone, built_in).first_token / units::s);
  ASSERT_EQ(calibrate_with(result_of(1, 1.6 * first_ms, token_ms(alone))).status, 0);
  EXPECT_NEAR(constants_of(alone).correction.decode, 1, 0.005);
  EXPECT_THAT(constants_of(alone).correction.prefill, AllOf(testing::Gt(1.1), testing::Le(1.6)));
}

TEST_F(ServedSite, CommandsUseItForThatEngineAndNotForTraining) {
  ASSERT_EQ(calibrate_with(result_of(32, 400, 1.5 * token_ms(busy))).status, 0);
  const std::string written = contents_of(file);
  ASSERT_EQ(calibrate_with(result_of(32, 400, 1.5 * token_ms(busy))).status, 0);
  EXPECT_EQ(contents_of(file), written);

  const Words plan{"plan", in_source("examples/inference-service.toml"), "--json", "--cluster",
                   "dgx-h100:256"};
  const auto calibrated = joulepod(plan + Words{"--calibration", file});
  EXPECT_THAT(calibrated.err, Not(HasSubstr("holds nothing")));
  EXPECT_GT(calibrated.json()["recommended"]["gpus"], joulepod(plan).json()["recommended"]["gpus"]);
  const std::string sglang =
      folder.write("sglang.toml", replace_all(contents_of(served_job), "\"vllm\"", "\"sglang\""));
  EXPECT_THAT(joulepod({"predict", sglang, "--calibration", file}).err,
              HasSubstr("holds nothing for inference with sglang"));
  const Words training{"predict", "--json", "--runs", in_source("examples/measured-runs.csv")};
  EXPECT_EQ(joulepod(training + Words{"--calibration", file}).json()["runs"],
            joulepod(training).json()["runs"]);
}

TEST_F(ServedSite, RefusesOrWarnsOfAResultThatIsNotOfTheJob) {
  const Json good = result_of(32, 400, token_ms(busy));
  const auto job_with = [&](const char* layout) {
    return folder.write("job.toml", replace_all(contents_of(served_job), "tp = 4", layout));
  };
  EXPECT_THAT(calibrate_with(good, job_with("")).err, HasSubstr("[layout]"));
  EXPECT_THAT(calibrate_with(good, in_source("examples/llama3-70b.toml")).err,
              HasSubstr("no [inference]"));
  EXPECT_THAT(calibrate_with(result_of(32, 400, 9 * token_ms(busy))).err, HasSubstr("too far off"));
  EXPECT_FALSE(file_exists(file));
  const auto warnings_for = [&](const char* name) {
    return calibrate_with(with(good, {{"model_id", name}})).err;
  };
  for (const char* name : {"meta-llama/Llama-3.1-8B", "Qwen/Qwen2.5-72B-Instruct"})
    EXPECT_THAT(warnings_for(name), HasSubstr("another model")) << name;
  for (const char* name : {"/models/chat", "deepseek-ai/DeepSeek-R1-Distill-Llama-70B"})
    EXPECT_THAT(warnings_for(name), Not(HasSubstr("another model"))) << name;
  EXPECT_THAT(calibrate_with(with(good, {{"num_prompts", 104}})).err, HasSubstr("4 of 104"));
}

TEST_F(ServedSite, TakesTheLayoutOfAMixtureAndOfPoolsOnlyIfItIsWhole) {
  const Json result =
      with(result_of(32, 400, token_ms("qwen3-30b-a3b,vllm,H100,2,32,fp8,1200,300")),
           {{"model_id", "Qwen/Qwen3-30B-A3B"}});
  const auto with_layout = [&](const char* layout) {
    const std::string job = replace_all(contents_of(served_job), "llama3-70b", "qwen3-30b-a3b");
    return calibrate_with(result, folder.write("job.toml", replace_all(job, "tp = 4", layout)));
  };
  EXPECT_THAT(with_layout("tp = 2").err, HasSubstr("add ep to [layout]"));
  EXPECT_THAT(with_layout("tp = 1\nprefill_tp = 1").err, HasSubstr("add prefill_workers"));
  ASSERT_EQ(
      with_layout("tp = 1\ndp = 2\nprefill_tp = 1\nprefill_workers = 3\ndecode_workers = 1").status,
      0);
  const auto stored =
      must(stored_site_runs(must(read_calibration(file)), run_of(busy).cluster.system, "vllm"));
  EXPECT_EQ(stored.at(0).run.layout,
            (ServingLayout{.worker = {.dp = 2, .ep = 2}, .prefill_workers = 3}));
}

TEST_F(ServedSite, ATableOfRunsIsStoredWithoutTheFilesThatItNames) {
  const std::string config = folder.write(
      "m.json", R"({"model_type": "llama", "num_hidden_layers": 32, "hidden_size": 4096,
      "intermediate_size": 14336, "num_attention_heads": 32, "vocab_size": 32000})");
  const std::string table =
      folder.write("runs.csv",
                   "config,release,gpu,mode,prefill_tp_size,decode_tp_size,decode_"
                   "num_workers,concurrency,input_len,output_len,tpot_ms\n"
                   "m.json,2025-01,H100,disagg,1,2,2,32,1000,200,12\n");
  ASSERT_EQ(joulepod({"calibrate", "--runs", table, "--output", file}).status, 0);
  EXPECT_THAT(contents_of(file), Not(HasSubstr("config")));
  Warnings warnings;
  const InferenceRun run = must(read_inference_runs(must(read_runs_table(table)),
                                                    must(load_catalog()), built_in, warnings))
                               .at(0);
  ASSERT_EQ(std::remove(config.c_str()), 0);
  const ServingConstants constants = must(
      calibrated_constants(must(read_calibration(file)), run.inference, run.cluster, warnings));
  EXPECT_NEAR(time_ratio(run, must(predict_inference(run, constants))).value(), 1, 0.005);
}

TEST_F(ServedSite, Version2OfTheFileStillGivesTheMeasuredTime) {
  must(write_text_file(file, contents_of(in_source("tests/stored/calibration-2.toml"))));
  EXPECT_NEAR(slowdown(busy) * token_ms(busy), 25, 0.1);
}

TEST(OneServingRun, HelpsASiteThatDiffersFromThePublishedOnes) {
  NEEDS_DATA();
  const std::string path = in_data("measured/inference_latency.csv");
  const OneServingRunScore published(path, false, 1, 23);
  EXPECT_LT(published.same_lengths.after.error(), published.same_lengths.before.error() + 0.06);
  EXPECT_LT(published.other_models.after.error(), published.other_models.before.error() + 0.06);
  EXPECT_GT(published.same_lengths.after.in_range(), 0.7);
  const OneServingRunScore faster(path, false, 1 / 1.4, 23);
  EXPECT_LT(faster.same_lengths.after.error(), 0.6 * faster.same_lengths.before.error());
  EXPECT_LT(faster.other_lengths.after.error(), 0.7 * faster.other_lengths.before.error());
  EXPECT_LT(faster.other_models.after.error(), faster.other_models.before.error());
}

}  // namespace joulepod::test
