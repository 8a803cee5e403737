// What an inference plan gives when the job leaves it open must work as it is printed.

#include "support/testing.hpp"

namespace joulepod::test {

class ServingDefaults : public ::testing::Test {
 protected:
  [[nodiscard]] Finished plan(std::string_view preset, std::string_view keys,
                              const std::string& cluster = "dgx-h100:1") const {
    const std::string job = folder.write(
        "job.toml", fmt::format("[model]\npreset = '{}'\n[layout]\ntp = 1\n[inference]\n"
                                "input_len = 900\noutput_len = 100\n{}\n",
                                preset, keys));
    return joulepod({"plan", job, "--cluster", cluster, "--json"});
  }
  [[nodiscard]] static Words vllm_flags_in(const Finished& done) {
    return done.json()["recommended"]["vllm_flags"].get<Words>();
  }

  TempDir folder;
};

TEST_F(ServingDefaults, TheCacheIsInFp8OnlyOnAGpuThatHasFp8) {
  const std::string keys = "requests = 1000\nprecision = 'fp8'\n";
  const auto has_fp8_cache = Contains("--kv-cache-dtype fp8");
  EXPECT_THAT(vllm_flags_in(plan("llama3-8b", keys)), has_fp8_cache);
  EXPECT_THAT(vllm_flags_in(plan("llama3-8b", keys, "dgx-a100:1")), Not(has_fp8_cache));
  EXPECT_THAT(vllm_flags_in(plan("llama3-8b", keys + "kv_cache = 'fp8'", "dgx-a100:1")),
              has_fp8_cache);
}

TEST_F(ServingDefaults, AServiceIsGivenTheDayThatItIsPlannedFor) {
  EXPECT_THAT(
      plan("llama3-8b", "demand = [5]").json()["recommended"]["sbatch_options"].get<Words>(),
      Contains("--time=1-00:00:00"));
}

TEST_F(ServingDefaults, TheEngineTakesRequestsAsLongAsTheModelAndTheCacheAllow) {
  EXPECT_THAT(vllm_flags_in(plan("qwen3-8b", "requests = 1000")),
              Contains("--max-model-len 40960"));
  EXPECT_THAT(vllm_flags_in(plan("llama3-8b", "requests = 1000")), Contains("--max-model-len 8192"))
      << "it states no context";
  // Its 16-bit weights leave a few GB of one GPU, which is too little for its whole context.
  EXPECT_THAT(vllm_flags_in(plan("qwen3-32b", "requests = 1000")),
              Contains(AllOf(HasSubstr("--max-model-len"), Not(HasSubstr("40960")))));
}

TEST_F(ServingDefaults, ALatencyWithNoUnitIsOfferedMilliseconds) {
  EXPECT_THAT(plan("llama3-8b", "requests = 1000\nper_token = 50").err,
              HasSubstr(R"(per_token: "50" has no unit; write "50ms" or "50s")"));
}

}  // namespace joulepod::test
