// The layouts that a plan searches, and the commands that it prints for them.

#include <string>
#include <vector>

#include "planning/serving/job_file.hpp"
#include "planning/serving/launch.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

class ServingLayouts : public ::testing::Test {
 protected:
  /// `more` goes into [inference], and may open [layout].
  static std::string job_text(std::string_view preset, std::string_view cluster,
                              std::string_view more) {
    return fmt::format(
        "[model]\npreset = '{}'\n[plan]\ncluster = '{}'\nsite = 'california'\nobjective = "
        "'energy'\n"
        "[inference]\ninput_len = 2000\noutput_len = 500\n{}\n",
        preset, cluster, more);
  }
  Result<ServingPlan> plan(std::string_view preset, std::string_view cluster,
                           std::string_view more) {
    const TomlTable file =
        TRY(TomlTable::read(folder.write("job.toml", job_text(preset, cluster, more))));
    PlanSettings settings;
    const InferenceJob job = TRY(read_inference_job(file, settings, constants, warnings));
    request = TRY(serving_request(job, settings, at("2027-03-01T00:00Z"), warnings));
    return plan_serving(request, warnings);
  }
  Finished run(std::string_view preset, std::string_view more, const Words& flags = {}) {
    return joulepod(Words{"plan", folder.write("job.toml", job_text(preset, "dgx-h200:32", more))} +
                    flags);
  }
  static const ReplicaSetup& chosen(const ServingPlan& planned) {
    return *planned.recommended.deployment.setup;
  }
  static std::string flags_of(const ServingPlan& planned, std::size_t role = 0) {
    return join(engine_launch(chosen(planned)).at(role).flags, " ") + " ";
  }

  TempDir folder;
  ServingConstants constants = must(load_serving_constants());
  ServingRequest request;
  Warnings warnings;
};

TEST_F(ServingLayouts, EachEngineCountsRanksInItsOwnWay) {
  const auto flags_for = [&](const std::string& engine) {
    return flags_of(must(
        plan("deepseek-v3", "dgx-h200:8",
             "demand = [1]\nengine = '" + engine + "'\n[layout]\ntp = 1\ndp = 16\nbatch = 64")));
  };
  EXPECT_THAT(flags_for("vllm"),
              AllOf(HasSubstr("--tensor-parallel-size 1 --data-parallel-size 16 "
                              "--enable-expert-parallel --nnodes 2 --max-num-seqs 4 "),
                    HasSubstr("--kv-cache-dtype fp8 "), Not(HasSubstr("--quantization"))));
  EXPECT_THAT(flags_for("sglang"),
              AllOf(HasSubstr("--tp-size 16 --dp-size 16 --enable-dp-attention --ep-size 16 "),
                    HasSubstr("--max-running-requests 64 "),
                    HasSubstr(fmt::format("--chunked-prefill-size {} ",
                                          16 * constants.scheduler.prefill_tokens))));
  EXPECT_THAT(flags_for("trtllm"),
              HasSubstr("--tp_size 16 --ep_size 16 --enable_attention_dp --max_batch_size 4 "));
}

TEST_F(ServingLayouts, PoolsOfAnOddSizeGetWholeNodesAndACommandForEachRole) {
  const ServingPlan planned =
      must(plan("llama3-70b", "dgx-h200:8",
                "demand = [1]\nprecision = 'fp8'\n[layout]\ntp = 4\ndecode_workers = 2\nprefill_tp "
                "= 2\nprefill_workers = 1"));
  EXPECT_EQ(chosen(planned).gpus(), 10);
  EXPECT_THAT(join(sbatch_options(planned.recommended, request, request.goal.earliest), " "),
              HasSubstr("--nodes=2 --gres=gpu:8"));
  EXPECT_THAT(flags_of(planned, 0), AllOf(HasSubstr("-size 2 "), HasSubstr("kv_producer"),
                                          HasSubstr("--quantization fp8")));
  EXPECT_THAT(flags_of(planned, 1), AllOf(HasSubstr("-size 4 "), HasSubstr("kv_consumer")));
  EXPECT_THAT(vllm_flags(chosen(planned)), IsEmpty());
  EXPECT_THAT(join(launch_notes(chosen(planned)), " "), HasSubstr("router"));
  EXPECT_EQ(most_replicas(10, request.job, request.cluster), 4);
  EXPECT_EQ(most_replicas(3, request.job, request.cluster), 16);
}

TEST_F(ServingLayouts, ImpossiblePinsSayWhatWorks) {
  const auto refusal_of = [&](std::string_view preset, const std::string& more) {
    return error_of(plan(preset, "dgx-h200:8", "demand = [1]\n" + more));
  };
  EXPECT_THAT(refusal_of("llama3-8b", "[layout]\ndp = 2"),
              AllOf(HasSubstr("job.toml:12"), HasSubstr("mixture of experts")));
  EXPECT_THAT(refusal_of("deepseek-v3", "[layout]\nep = 7"), HasSubstr("256 experts"));
  EXPECT_THAT(refusal_of("deepseek-v3", "[layout]\ntp = 8\nep = 4"), HasSubstr("ep = 1 or 8"));
  EXPECT_THAT(refusal_of("deepseek-v3", "engine = 'trtllm'\n[layout]\ntp = 2\ndp = 4"),
              HasSubstr("either by tp or by dp"));
  EXPECT_THAT(refusal_of("deepseek-v3", "[layout]\nprefill_tp = 1"),
              HasSubstr("raise or remove prefill_tp"));
  EXPECT_THAT(refusal_of("llama3-8b", "engine = 'trtllm'\n[layout]\npools = true"),
              HasSubstr("vllm and sglang"));
  EXPECT_THAT(refusal_of("llama3-8b", "[layout]\npools = false\nprefill_tp = 2"),
              HasSubstr("goes with pools"));
  EXPECT_THAT(refusal_of("llama3-8b", "gpus = 4\n[layout]\nprefill_workers = 4"),
              HasSubstr("more GPUs than the job may use"));
  EXPECT_THAT(refusal_of("llama3-8b", "percentile = 95"), HasSubstr("90 or 99"));
}

TEST_F(ServingLayouts, EveryBatchUpToTheChosenOneKeepsAPercentileLimit) {
  for (const char* percentile : {"90", "'p99'"}) {
    const ServingPlan planned = must(
        plan("llama3-70b", "dgx-h100:8",
             fmt::format("demand = [5]\nprecision = 'fp8'\nper_token = '120ms'\npercentile = {}",
                         percentile)));
    ASSERT_NE(request.job.percentile, Statistic::mean);
    for (const ReplicaSetup& setup : planned.search->setups) {
      for (int batch = 1; batch <= setup.batch; ++batch) {
        const Latency latency = latency_of(setup.replica, operate(setup.replica, batch, setup.pace),
                                           setup.pace, request.job.percentile);
        ASSERT_LE(constants.ranges.high * latency.per_token.value(), request.job.per_token)
            << batch;
      }
    }
  }
}

TEST_F(ServingLayouts, AHarderLayoutMustSaveTheMargin) {
  for (const std::string demand : {"demand = [0.1]", "demand = [400]"}) {
    const ServingPlan planned = must(plan("deepseek-v3", "dgx-gb200:288", demand));
    const ServingPlan simple = must(plan_service(request, *planned.search, LayoutKind::wide));
    if (chosen(planned).kind() == LayoutKind::pools) {
      EXPECT_LE(planned.recommended.footprint.facility,
                (1 - layout_margin) * simple.recommended.footprint.facility);
    }
    EXPECT_EQ(planned.search->setups.back().kind(), LayoutKind::pools);
    if (request.job.demand->peak_per_s() < 1) {
      EXPECT_EQ(planned.recommended.deployment.gpus(), planned.search->setups.front().gpus());
    }
  }
}

TEST_F(ServingLayouts, AWorkerLeavesNvlinkOnlyIfItMust) {
  const ServingPlan large = must(plan("deepseek-v3", "dgx-h100:32", "demand = [5]"));
  EXPECT_GT(chosen(large).replica.layout().worker.gpus(), 8);
  const ServingPlan small = must(plan("qwen3-30b-a3b", "dgx-h100:32", "demand = [500]"));
  for (const ReplicaSetup& setup : small.search->setups)
    EXPECT_LE(setup.replica.layout().worker.gpus(), 8);
}

TEST_F(ServingLayouts, InterpolatedPowerIsThatOfTheModel) {
  const ServingPlan planned = must(plan("llama3-8b", "dgx-h100:8", "demand = [0.01, 2, 30]"));
  const Deployment& deployment = planned.baseline.deployment;
  const ReplicaSetup& setup = *deployment.setup;
  Energy exact;
  for (const ServingStretch& stretch : deployment.stretches) {
    const double rate = stretch.requests_per_s / deployment.replicas;
    exact += deployment.gpus() *
             operate_at_rate(setup.replica, rate, setup.batch, setup.pace).gpu_power *
             stretch.duration;
  }
  EXPECT_NEAR(deployment.gpu_energy / exact, 1, 0.002);
}

TEST_F(ServingLayouts, ThePlanGivesTheCeilingsEffectAndItsDoubts) {
  const std::string job =
      "demand = [50]\nprecision = 'int4'\nprefix_cache = '50%'\nfirst_token = '5s'\npercentile = "
      "99";
  const JsonInput json = run("llama3-70b", job, {"--json", "--profile", "default"}).json();
  const JsonInput& decoding = json.at("clock_ceiling").at("decoding");
  EXPECT_LT(decoding.at("capped_gpu_energy_per_token_j"), decoding.at("gpu_energy_per_token_j"));
  EXPECT_GT(decoding.at("capped_per_token_s"), decoding.at("per_token_s"));
  EXPECT_LE(decoding.at("per_token_s"),
            json["clock_ceiling"]["with_prompts"]["per_token_s"].get<double>() * 1.01);
  const JsonInput& best = json.at("recommended");
  EXPECT_LT(best.at("gpu_energy_per_token_j_low"), best.at("gpu_energy_per_token_j"));
  EXPECT_LT(best.at("gpu_energy_per_token_j"), best.at("energy_per_token_j"));
  EXPECT_LE(best.at("first_token_p99_s"), 5);
  EXPECT_THAT(json.at("caveats").dump(),
              AllOf(HasSubstr("INT4"), HasSubstr("prefix cache"), HasSubstr("queueing model")));
  EXPECT_THAT(run("llama3-70b", job).out,
              AllOf(HasSubstr("4090"), HasSubstr("vllm serve MODEL"), HasSubstr("99th percentile"),
                    HasSubstr("already in int4")));
}

TEST_F(ServingLayouts, AnInt4ConfigIsServedInInt4AndTrainedInBf16) {
  const std::string config = folder.write(
      "config.json",
      R"({"model_type": "llama", "num_hidden_layers": 16, "hidden_size": 2048, "num_attention_heads": 32,
          "intermediate_size": 8192, "vocab_size": 32000, "quantization_config": {"quant_method": "awq", "bits": 4}})");
  const auto predict = [&](const std::string& table) {
    const std::string text =
        fmt::format("[model]\nconfig = '{}'\n[plan]\ncluster = 'dgx-h100:1'\n{}", config, table);
    return joulepod({"predict", folder.write("job.toml", text), "--json"}).json();
  };
  EXPECT_EQ(predict("[inference]\ninput_len = 100\noutput_len = 100\n")["job"]["precision"],
            "int4");
  EXPECT_THAT(
      predict("[training]\ngpus = 8\nseq_len = 1024\nglobal_batch = 64\nsteps = 10\n")["warnings"]
          .dump(),
      HasSubstr("the plan is for bf16"));
}

}  // namespace joulepod::test
