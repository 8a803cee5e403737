#include "planning/plan/files/job_file.hpp"
#include "planning/plan/layout_search.hpp"
#include "planning/plan/layouts.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

class SearchLimit : public ::testing::Test {
 protected:
  PlanRequest request_for(const std::string& model, const std::string& training) {
    const TomlTable file = must(TomlTable::parse(
        {"job.toml", fmt::format("[model]\n{}\n[training]\ntokens = \"1T\"\n{}\n"
                                 "[plan]\ncluster = \"dgx-h100:32768\"\nsite = \"california\"\n",
                                 model, training)}));
    PlanSettings settings;
    return must(request_at_site(must(read_job_file(file, settings, constants, warnings)), settings,
                                at("2027-03-01T00:00Z"), warnings));
  }

  TrainingConstants constants = must(load_training_constants());
  Warnings warnings;
};

TEST_F(SearchLimit, CountsExactlyTheLayoutsThatAreVisited) {
  for (const char* model : {"preset = \"llama3-70b\"", "preset = \"deepseek-v3\""}) {
    const PlanRequest request = request_for(model, "seq_len = 8192\nglobal_batch = 720\ngpus = 8");
    const auto& [training, framework, pins] = std::get<ModelledStep>(request.job.step);
    const Platform platform =
        must(platform_for(request.cluster, training.precision, framework, constants));
    for (const int gpus : {1, 64, 144, 960}) {
      std::size_t visited = 0;
      for_each_layout(training, pins, gpus, platform, [&](const Layout&) { ++visited; });
      EXPECT_GT(visited, 0U);
      EXPECT_EQ(count_layouts(training, pins, gpus, platform), visited) << model << gpus;
    }
  }
}

TEST_F(SearchLimit, RefusesAWiderSearchAndNamesARangeWithinTheLimit) {
  const PlanRequest request = request_for(
      "preset = \"deepseek-v3\"", "seq_len = 1048576\nglobal_batch = 1441440\ngpus = [8, 262144]");
  const auto search = search_or_trust_pins(request.job, request.cluster, constants, warnings);
  ASSERT_FALSE(search);
  EXPECT_EQ(search.error().exit_status(), 2);
  EXPECT_THAT(search.error().message,
              AllOf(HasSubstr("job.toml:7: "), HasSubstr("limit of 5 million layouts"),
                    HasSubstr("narrow gpus, as to [8, ")));
}

}  // namespace joulepod::test
