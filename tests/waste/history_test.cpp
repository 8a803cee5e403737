#include "accounting/books.hpp"
#include "base/formats/record.hpp"

namespace joulepod::test {
namespace {

/// Power in W, utilisation and memory utilisation in percent, and MiB in use.
struct Logged {
  int watts, busy, memory_busy, memory;
};
constexpr Logged at_work{600, 98, 50, 60'000};
constexpr Logged at_rest{120, 0, 0, 60'000};
constexpr Logged vacant{70, 0, 0, 1};
constexpr Logged stuck{150, 100, 0, 60'000};

/// By GPU and by the minute since 10:00 on 1 July 2024, for two hours.
using Script = std::function<Logged(int gpu, int minute)>;

/// GPU 0 works with short checkpoints, and 1 hangs for the second hour. GPU 2 idles, and 3 is
/// empty.
Logged one_of_each(int gpu, int minute) {
  if (gpu == 0) return minute % 20 < 3 ? at_rest : at_work;
  if (gpu == 1) return minute <= 60 ? at_work : stuck;
  return gpu == 2 ? at_rest : vacant;
}

std::string smi_log(const Script& script, bool with_activity = true) {
  std::string text = "timestamp, index, name, power.draw [W]";
  text +=
      with_activity ? ", utilization.gpu [%], utilization.memory [%], memory.used [MiB]\n" : "\n";
  for (int minute = 0; minute <= 120; ++minute) {
    for (int gpu = 0; gpu < 4; ++gpu) {
      const Logged now = script(gpu, minute);
      text += fmt::format("2024/07/01 {}:{:02}:00.000, {}, NVIDIA H100 80GB HBM3, {}.00 W",
                          10 + minute / 60, minute % 60, gpu, now.watts);
      text += with_activity
                  ? fmt::format(", {} %, {} %, {} MiB\n", now.busy, now.memory_busy, now.memory)
                  : "\n";
    }
  }
  return text;
}

std::string dmon_log(const Script& script) {
  std::string text = "#Date Time gpu pwr sm mem fb\n#YYYYMMDD HH:MM:SS Idx W % % MB\n";
  for (int minute = 0; minute <= 120; ++minute) {
    for (int gpu = 0; gpu < 4; ++gpu) {
      const Logged now = script(gpu, minute);
      text += fmt::format(" 20240701 {}:{:02}:00 {} {} {} {} {}\n", 10 + minute / 60, minute % 60,
                          gpu, now.watts, now.busy, now.memory_busy, now.memory);
    }
  }
  return text;
}

/// GPU n is job n + 1's.
std::string prometheus_answer(const Script& script) {
  Json results = Json::array();
  const auto add = [&](const char* metric, int gpu,
                       const std::function<double(const Logged&)>& value) {
    Json values = Json::array();
    for (int minute = 0; minute <= 120; ++minute)
      values.push_back({1719828000 + 60 * minute, fmt::format("{}", value(script(gpu, minute)))});
    results.push_back({{"metric",
                        {{"__name__", metric},
                         {"Hostname", "node1"},
                         {"gpu", std::to_string(gpu)},
                         {"modelName", "NVIDIA H100 80GB HBM3"},
                         {"hpc_job", std::to_string(gpu + 1)}}},
                       {"values", values}});
  };
  for (int gpu = 0; gpu < 4; ++gpu) {
    add("DCGM_FI_DEV_POWER_USAGE", gpu, [](const Logged& now) { return now.watts; });
    add("DCGM_FI_DEV_GPU_UTIL", gpu, [](const Logged& now) { return now.busy; });
    add("DCGM_FI_PROF_DRAM_ACTIVE", gpu, [](const Logged& now) { return now.memory_busy / 100.0; });
    add("DCGM_FI_DEV_FB_USED", gpu, [](const Logged& now) { return now.memory; });
    add("DCGM_FI_PROF_PCIE_RX_BYTES", gpu, [](const Logged& /*now*/) { return 140737488355328.0; });
  }
  return compact({{"status", "success"}, {"data", {{"result", results}}}});
}

JsonInput waste_of(const Books& books, const Words& more = {}) {
  return books.run(Words{"waste", "--json"} + flat_site + more).json();
}

std::vector<std::string> names_in(const JsonInput& rows, const char* key = "name") {
  std::vector<std::string> names;
  for (const JsonInput& row : rows) names.push_back(row[key]);
  return names;
}

void expect_one_of_each(const JsonInput& waste) {
  EXPECT_NEAR(waste["causes"]["hung"]["gpu_hours"], 1, 1e-6);
  EXPECT_NEAR(waste["causes"]["idle"]["gpu_hours"], 2, 1e-6);
  EXPECT_NEAR(waste["causes"]["empty"]["gpu_hours"], 2, 1e-6);
}

/// Jobs 1 to 4 have one GPU each. Job 2 timed out, and job 1 failed.
void import_four_jobs(const Books& books) {
  books.import_text(
      sacct_header + replace_all(sacct_line(1, "ada", "10:00", "12:00", 1), "COMPLETED", "FAILED") +
      replace_all(sacct_line(2, "ada", "10:00", "12:00", 1), "COMPLETED", "TIMEOUT") +
      sacct_line(3, "=bo<b>", "10:00", "12:00", 1) + sacct_line(4, "cy", "10:00", "12:00", 1));
  books.import_text(prometheus_answer(one_of_each));
}

}  // namespace

TEST(ImportedActivity, ComesFromBothKindsOfLog) {
  for (const std::string& log : {smi_log(one_of_each), dmon_log(one_of_each)}) {
    const Books books;
    books.import_text(log, {"--node", "node1", "--cluster", "dgx-h100"});
    books.import_text(sacct_header + sacct_line(1, "ada", "10:00", "12:00", 4));
    expect_one_of_each(waste_of(books));
    EXPECT_NEAR(books.receipt("1")["activity"]["working_share"], 3 / 8.0, 1e-6);
    EXPECT_NEAR(books.report()["total"]["wasted_gpu_hours"], 5, 1e-6);
  }
}

TEST(ImportedActivity, IsAddedByImportingAgainAndChangesNoEnergy) {
  const Books books;
  books.import_text(sacct_header + sacct_line(1, "ada", "10:00", "12:00", 4));
  books.import_text(smi_log(one_of_each, /*with_activity=*/false));
  const JsonInput before = books.report()["total"];
  EXPECT_TRUE(before["wasted_gpu_hours"].is_null());
  books.import_text(smi_log(one_of_each));
  EXPECT_EQ(books.report()["total"]["gpu_energy_j"], before["gpu_energy_j"]);
  expect_one_of_each(waste_of(books));
  for (const bool with_activity : {false, true})
    EXPECT_EQ(books.import_text(smi_log(one_of_each, with_activity))["readings_added"], 0);
}

TEST(ImportedActivity, BlamesNoJobForGpusThatMayBeAnothers) {
  const Script one_works = [](int gpu, int /*minute*/) { return gpu == 0 ? at_work : vacant; };
  const Books books;
  books.import_text(smi_log(one_works));
  books.import_text(sacct_header + sacct_line(1, "ada", "10:00", "12:00", 1));
  EXPECT_EQ(books.receipt("1")["activity"]["working_share"], 1);
  EXPECT_NEAR(waste_of(books)["idle_nodes"]["gpu_hours"], 6, 1e-6);
  books.import_text(sacct_header + sacct_line(2, "bo", "10:00", "12:00", 1));
  EXPECT_EQ(books.receipt("1")["activity"]["unknown_share"], 1);
}

TEST(ImportedActivity, ShowsWasteBeforeAnyJobIsImported) {
  const Books books;
  books.import_text(smi_log(one_of_each));
  const JsonInput waste = waste_of(books);
  EXPECT_THAT(names_in(waste["users"]), ElementsAre("(no job)"));
  EXPECT_NEAR(waste["total"]["gpu_hours"], 3, 1e-6);
  EXPECT_NEAR(waste["causes"]["hung"]["it_energy_kwh"], 0.154 + 0.225, 0.01);
  EXPECT_NEAR(waste["idle_nodes"]["gpu_hours"], 2, 1e-6);
}

TEST(ImportedActivity, AColumnThatCannotBeReadCostsNoEnergy) {
  const Books books;
  const JsonInput counts =
      books.import_text(replace_all(smi_log(one_of_each), "60000 MiB", "60 GiB"));
  EXPECT_THAT(counts["warnings"].dump(), HasSubstr("input:2:"));
  EXPECT_GT(counts["gpu_energy_j"], 0);
}

TEST(Waste, RanksByTheFigureThatIsAskedForAndCountsEndedJobsApart) {
  const Books books;
  import_four_jobs(books);
  const JsonInput waste = waste_of(books, {"--sort", "energy"});
  expect_one_of_each(waste);
  EXPECT_THAT(names_in(waste["jobs"]), ElementsAre("3", "4", "2"));
  EXPECT_THAT(names_in(waste["jobs"], "cause"), ElementsAre("idle", "empty", "hung"));
  EXPECT_THAT(names_in(waste["users"]), ElementsAre("=bo<b>", "cy", "ada"));
  EXPECT_EQ(waste["users"][2]["wasted_share"], 0.25);
  EXPECT_NEAR(waste["total"]["carbon_kg"], number_at(waste["total"], "it_energy_kwh") * 1.2 * 0.1,
              1e-9);
  EXPECT_EQ(waste["failed_jobs"]["it_energy_kwh"], books.receipt("1")["it_energy_kwh"]);
  EXPECT_EQ(waste["timed_out_jobs"]["jobs"], 1);

  const JsonInput worst = waste_of(books, {"--sort", "carbon", "--limit", "1"});
  EXPECT_THAT(names_in(worst["jobs"]), ElementsAre("3"));
  EXPECT_EQ(worst["total"], waste["total"]);
  EXPECT_NEAR(waste_of(books, {"--user", "ada", "--to", "2024-07-01T11:30Z"})["total"]["gpu_hours"],
              0.5, 1e-6);
}

TEST(Waste, KeepsUsersTextAsTextInCsvAndOnItsPage) {
  const Books books;
  import_four_jobs(books);
  const std::string page = books.files / "waste.html";
  const auto rows = csv_rows(
      books.run({"waste", "--csv", "--by", "user", "--sort", "energy", "--html", page}).out);
  EXPECT_EQ(rows.at(0).at("name"), "'=bo<b>");
  EXPECT_EQ(rows.at(0).at("carbon_kg"), "") << "no site is named";
  EXPECT_THAT(contents_of(page), AllOf(HasSubstr("=bo&#60;b&#62;"), Not(HasSubstr("=bo<b>"))));
  EXPECT_THAT(books.run({"waste", "--now", "--period", "2024"}).err, HasSubstr("either --now or"));
}

TEST(JobOrder, IsByAnyFigureOverAllJobsWithTheUnknownLast) {
  const Books books;
  import_four_jobs(books);
  books.import_text(sacct_header + sacct_line(5, "di", "13:00", "13:01", 1));
  const auto ids = [&](const Words& flags) {
    return names_in(books.run(Words{"jobs", "--json"} + flags).json()["jobs"], "job_id");
  };
  EXPECT_THAT(ids({"--sort", "energy"}), ElementsAre("1", "2", "3", "4", "5"));
  EXPECT_THAT(ids({"--sort", "gpu-energy-j:asc", "--limit", "2", "--offset", "1"}),
              ElementsAre("4", "3"));
  EXPECT_THAT(ids({"--sort", "wasted_energy_kwh:asc"}), ElementsAre("1", "2", "4", "3", "5"));
  EXPECT_THAT(ids({"--sort", "hung", "--limit", "1"}), ElementsAre("2"));
  EXPECT_THAT(books.run({"jobs", "--sort", "colour"}).err,
              HasSubstr("--sort: \"colour\" is no figure"));
}

}  // namespace joulepod::test
