#include "accounting/made_up_series.hpp"
#include "support/scripted_server.hpp"

namespace joulepod::test {
namespace {

std::string series_on(const std::string& host, const std::string& instance,
                      const std::string& uuid = "GPU-a", int gpu = 0) {
  return counter_series(
      counter_at, fmt::format(R"("gpu":"{}","UUID":"{}","Hostname":"{}","instance":"{}:9400")", gpu,
                              uuid, host, instance));
}

void expect_all_on_n1(const Books& books, int gpus = 1) {
  EXPECT_NEAR(total_gpu_joules(books), gpus * hour_at_600_w_j, 1);
  EXPECT_NEAR(books.report({"--nodes", "n1"})["total"]["gpu_energy_j"], gpus * hour_at_600_w_j, 1);
}

}  // namespace

TEST(GpuHosts, AContainersGpuMeetsItsJobByInstanceInEitherOrder) {
  for (const std::string container : {"3f2a9c81d0be", "dcgm-exporter-abcde", "monitoring"}) {
    for (const bool job_first : {true, false}) {
      SCOPED_TRACE(container);
      const Books books;
      const std::string answer = answer_with({series_on(container, "n1.example.org")});
      if (job_first) import_job_on_n1(books);
      books.import_text(answer);
      import_job_on_n1(books);
      expect_all_on_n1(books);
      EXPECT_EQ(books.receipt("1")["gpu_methods"], JsonInput({"counter"}));
      EXPECT_EQ(books.import_text(answer)["readings_added"], 0);
    }
  }
}

TEST(GpuHosts, NodesThatShareAHostNameAreToldApartByInstance) {
  const Books books;
  books.import_text(
      answer_with({series_on("gpu-metrics", "n1"), series_on("gpu-metrics", "n2", "GPU-b")}));
  import_job_on_n1(books);
  EXPECT_NEAR(total_gpu_joules(books), 2 * hour_at_600_w_j, 1);
  EXPECT_NEAR(books.receipt("1")["gpu_energy_j"], hour_at_600_w_j, 1);
}

TEST(GpuHosts, AHostNameMeetsItsJobInAnyCase) {
  const Books books;
  books.import_text(answer_with({series_on("N1", "10.0.0.1")}));
  import_job_on_n1(books);
  expect_all_on_n1(books);
}

TEST(GpuHosts, AUuidIsOneGpuAcrossImportsInEitherOrder) {
  Words series{series_on("3f2a9c81d0be", "10.0.0.1"), series_on("n1", "10.0.0.2", "GPU-a", 3)};
  for (int order = 0; order < 2; ++order) {
    const Books books;
    for (const std::string& each : series) books.import_text(answer_with({each}));
    expect_all_on_n1(books);
    std::ranges::reverse(series);
  }
}

TEST(GpuHosts, AUuidIsOneGpuAcrossAServersAnswers) {
  const ScriptedServer server([](const ScriptedServer::Request& asked) -> ScriptedServer::Answer {
    if (contains(asked.target, "/values?"))
      return {R"({"status":"success","data":["10.0.0.1:9400","n1:9400"]})"};
    const bool container = contains(asked.parameter("query"), "10.0.0.1");
    return {
        answer_with({container ? series_on("3f2a9c81d0be", "10.0.0.1") : series_on("n1", "n1")})};
  });
  const Books books;
  EXPECT_THAT(books.import_file(server.url(), {"--period", "2024-07-01"})["warnings"], IsEmpty());
  expect_all_on_n1(books);
}

TEST(GpuHosts, ANameThatIsNoNodesIsToldAndCanBePutRight) {
  const Books books;
  import_job_on_n1(books);
  const std::string answer = answer_with({series_on("3f2a9c81d0be", "localhost")});
  EXPECT_THAT(books.import_text(answer)["warnings"].dump(), HasSubstr("--node"));
  books.import_text(answer, {"--node", "n1"});
  expect_all_on_n1(books);
}

TEST(GpuHosts, ContainersWithOneGpuEachAreBothCounted) {
  const Books books;
  books.import_text(answer_with(
      {series_on("3f2a9c81d0be", "n1", "GPU-a"), series_on("77aa9c81d0be", "n1", "GPU-b")}));
  expect_all_on_n1(books, 2);
}

TEST(GpuHosts, AProxyIsNotTheNodeOfAllBehindIt) {
  const Books books;
  import_job_on_n1(books);
  books.import_text(answer_with({series_on("n1", "n1", "GPU-a"), series_on("n2", "n1", "GPU-b")}));
  EXPECT_NEAR(books.report({"--nodes", "n2"})["total"]["gpu_energy_j"], hour_at_600_w_j, 1);
}

TEST(GpuHosts, AGpuThatIsMovedStaysWithEachNodeForItsTime) {
  const Books books;
  books.import_text(answer_with({series_on("n1", "n1")}));
  books.import_text(replace_all(answer_with({series_on("n2", "n2")}), "[17197", "[17297"));
  for (const char* node : {"n1", "n2"})
    EXPECT_NEAR(books.report({"--nodes", node})["total"]["gpu_energy_j"], hour_at_600_w_j, 1);
}

TEST(GpuHosts, AnInstanceMeetsAMetersNode) {
  const FakeNode metered;
  metered.prolog("1", "0");
  metered.epilog("1");
  const Books books;
  books.import_text(answer_with({series_on("monitoring", "node1")}));
  books.import_file(metered.path("state"));
  EXPECT_NEAR(books.report({"--nodes", "node1"})["total"]["gpu_energy_j"], hour_at_600_w_j, 1);
}

}  // namespace joulepod::test
