#include "accounting/books.hpp"
#include "base/os/http_client.hpp"
#include "support/scripted_server.hpp"

namespace joulepod::test {
namespace {

/// From 23:00 on 1 July 2024 to 01:00, so that it spans two of the importer's queries.
std::string dcgm_series(const std::string& metric, const std::string& labels,
                        const std::function<double(int)>& value_at) {
  std::string text;
  for (int second = 0; second <= 7200; second += 30) {
    text += fmt::format("DCGM_FI_DEV_{}{{{},modelName=\"NVIDIA H100 80GB HBM3\"}} {:.0f} {}\n",
                        metric, labels, value_at(second), 1719874800 + second);
  }
  return text;
}

int free_port() { return ScriptedServer({}).port(); }

}  // namespace

TEST(Prometheus, ARealServersSeriesBecomeJobsEnergy) {
  NEEDS_PROGRAM("prometheus");
  NEEDS_PROGRAM("promtool");
  const Books books;
  const std::string first = R"(instance="10.0.0.1:9400",Hostname="dgx1.example.org",)";
  const std::string samples = books.files.write(
      "samples",
      dcgm_series("TOTAL_ENERGY_CONSUMPTION", first + R"(gpu="0",hpc_job="7")",
                  [](int second) { return 9e9 + 300e3 * second; }) +
          dcgm_series("POWER_USAGE", first + R"(gpu="0",hpc_job="7")", [](int) { return 1; }) +
          dcgm_series("POWER_USAGE", first + R"(gpu="1")", [](int) { return 70; }) +
          dcgm_series("GPU_UTIL", first + R"(gpu="0",hpc_job="7")", [](int) { return 90; }) +
          dcgm_series("POWER_USAGE", R"(instance="dgx2:9400",gpu="0",GPU_I_ID="1")",
                      [](int) { return 280; }) +
          dcgm_series("POWER_USAGE", R"(instance="dgx2:9400",gpu="0",GPU_I_ID="2")",
                      [](int) { return 280; }) +
          "# EOF\n");
  const Finished filled =
      run({"promtool", "tsdb", "create-blocks-from", "openmetrics", samples, books.files / "tsdb"});
  ASSERT_EQ(filled.status, 0) << filled.err;
  const std::string address = "127.0.0.1:" + std::to_string(free_port());
  const Process server({"prometheus", "--config.file=" + books.files.write("prometheus.yml", ""),
                        "--storage.tsdb.path=" + books.files / "tsdb",
                        "--storage.tsdb.retention.time=100y", "--web.listen-address=" + address});
  const std::string url = "http://" + address;
  ASSERT_TRUE(eventually(
      [&] { return HttpClient().call({url + "/-/ready"}).value_or(HttpAnswer{}).status == 200; },
      60))
      << server.err();

  books.import_text(
      "JobID|Start|End|NodeList|AllocTRES\n7|2024-07-01T23:00:00|2024-07-02T01:00:00|dgx1|gres/"
      "gpu=1\n");
  const Words period{"--from", "2024-07-01T00:00Z", "--to", "2024-07-03T00:00Z"};
  EXPECT_EQ(books.import_file(url, period)["readings_added"], 3 * 8);
  EXPECT_EQ(books.receipt("7")["gpu_energy_j"], 300 * 7200);
  EXPECT_EQ(books.receipt("7")["gpu_methods"], JsonInput({"counter"}));
  EXPECT_EQ(books.receipt("7")["activity"]["working_share"], 1);
  EXPECT_NEAR(books.report({"--nodes", "dgx1"})["total"]["gpu_energy_j"], 370 * 7200, 1e-3);
  EXPECT_NEAR(books.report({"--nodes", "dgx2"})["total"]["gpu_energy_j"], 280 * 7200, 1e-3);

  const auto before = books.audit();
  EXPECT_EQ(books.import_file(url, {"--from", "2024-07-01T23:37Z", "--to",
                                    "2024-07-02T00:41Z"})["readings_added"],
            0);
  EXPECT_EQ(books.audit(), before);
  EXPECT_THAT(books.import_file(url, {"--period", "2024-01-01"})["warnings"].dump(),
              HasSubstr("has no power or energy series"));
}

TEST(Prometheus, AnotherKindOfServerIsNamedAsSuch) {
  const ScriptedServer server([](const ScriptedServer::Request&) {
    return ScriptedServer::Answer{"Not found", 404};
  });
  const Finished done = Books().try_import(server.url(), {"--period", "2024-07"});
  EXPECT_EQ(done.status, 1);
  EXPECT_THAT(done.err, AllOf(HasSubstr("404"), HasSubstr("check the URL")));
}

}  // namespace joulepod::test
