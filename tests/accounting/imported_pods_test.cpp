#include "accounting/made_up_series.hpp"

namespace joulepod::test {
namespace {

const std::string exporters_own =
    R"("namespace":"gpu-operator","pod":"metrics-wqqqn","container":"exporter")";

std::string pod_named(const std::string& pod, const std::string& prefix = "") {
  return fmt::format(R"("{0}namespace":"research","{0}pod":"{1}")", prefix, pod);
}

/// A steady power on a GPU of n1, from one minute of 1 July 2024 to another, both included.
std::string labelled_power(int gpu, const std::string& labels, int watts, int first = 0,
                           int last = 60, const std::string& node = "n1") {
  Words samples;
  for (int minute = first; minute <= last; ++minute)
    samples.push_back(fmt::format(R"([{},"{}"])", 1719792000 + 60 * minute, watts));
  return fmt::format(
      R"({{"metric":{{"__name__":"DCGM_FI_DEV_POWER_USAGE","gpu":"{0}","UUID":"GPU-{1}-{0}",)"
      R"("modelName":"NVIDIA H100 80GB HBM3","Hostname":"{1}",{2}}},"values":[{3}]}})",
      gpu, node, labels, join(samples, ","));
}

double pod_joules(const Books& books, const std::string& pod) {
  return number_at(books.receipt("research." + pod), "gpu_energy_j");
}

}  // namespace

TEST(ImportedPods, APodIsAJobOfItsNamespace) {
  const Books books;
  const std::string answer = answer_with({labelled_power(0, pod_named("train"), 600),
                                          labelled_power(1, pod_named("train"), 500),
                                          labelled_power(2, pod_named("first"), 400, 0, 19),
                                          labelled_power(2, pod_named("second"), 400, 20, 60),
                                          labelled_power(3, R"("pod":"","namespace":"")", 70)});
  EXPECT_EQ(books.import_text(answer)["jobs_added"], 3);
  const JsonInput receipt = books.receipt("research.train");
  EXPECT_EQ(receipt["account"], "research");
  EXPECT_EQ(receipt["partition"], "kubernetes");
  EXPECT_EQ(receipt["gpu_energy_j"], 1100 * 3600);
  EXPECT_EQ(receipt["gpu_methods"], JsonInput({"integrated"}));
  EXPECT_EQ(pod_joules(books, "first"), 400 * 1200);
  EXPECT_EQ(pod_joules(books, "second"), 400 * 2400);
  EXPECT_NEAR(total_gpu_joules(books), 1570 * 3600, 1e-3);

  const auto before = books.audit();
  EXPECT_EQ(books.import_text(answer)["jobs_unchanged"], 3);
  EXPECT_EQ(books.audit(), before);
}

TEST(ImportedPods, TheExportersOwnPodIsNoJob) {
  const Books books;
  books.import_text(answer_with(
      {labelled_power(0, pod_named("train", "exported_") + ',' + exporters_own, 600),
       labelled_power(1, exporters_own, 70),
       labelled_power(0, R"("namespace":"a","pod":"nvidia-dcgm-exporter-x")", 70, 0, 60, "n2"),
       labelled_power(0, R"("namespace":"a","pod":"gpus-b2x7z","service":"gpus")", 70, 0, 60, "n3"),
       labelled_power(0, R"("namespace":"a.b","pod":"\u001b[2J")", 70, 0, 60, "n4"),
       labelled_power(2, R"("pod_namespace":"research","pod_name":"old",)" + exporters_own, 300)}));
  EXPECT_EQ(books.jobs().size(), 2U);
  EXPECT_EQ(pod_joules(books, "train"), 600 * 3600);
  EXPECT_EQ(pod_joules(books, "old"), 300 * 3600);
}

TEST(ImportedPods, ASharedBoardCountsOnce) {
  const Books books;
  const std::string slice = R"(,"GPU_I_ID":"1","GPU_I_PROFILE":"3g.40gb")";
  const std::string other_slice = R"(,"GPU_I_ID":"2","GPU_I_PROFILE":"4g.40gb")";
  books.import_text(
      answer_with({labelled_power(0, pod_named("early"), 600),
                   labelled_power(0, pod_named("late"), 600, 37, 60),
                   labelled_power(0, pod_named("three") + slice, 420, 0, 60, "n2"),
                   labelled_power(0, pod_named("four") + other_slice, 420, 0, 60, "n2")}));
  EXPECT_NEAR(total_gpu_joules(books), 1020 * 3600, 1e-2);
  EXPECT_NEAR(pod_joules(books, "three"), 180 * 3600, 10);
  EXPECT_NEAR(pod_joules(books, "four"), 240 * 3600, 10);
  EXPECT_NEAR(pod_joules(books, "late"), 300 * 23 * 60, 0.2 * 300 * 23 * 60);
  EXPECT_GT(pod_joules(books, "early"), 2 * pod_joules(books, "late"));
}

TEST(ImportedPods, ImportsOfPartsOfItsLifeAddUpInAnyOrder) {
  for (const auto& order : {std::array{0, 20, 40}, std::array{40, 20, 0}, std::array{0, 40, 20}}) {
    const Books books;
    for (const int first : order)
      books.import_text(
          answer_with({labelled_power(0, pod_named("train"), 600, first, first + 20)}));
    double joules = 0;
    for (const JsonInput& job : books.jobs()) joules += number_at(job, "gpu_energy_j");
    EXPECT_NEAR(joules, hour_at_600_w_j, 1e-3);
    EXPECT_NEAR(total_gpu_joules(books), hour_at_600_w_j, 1e-3);
  }
}

TEST(ImportedPods, ANameThatComesBackIsAnotherAttempt) {
  const Books books;
  books.import_text(answer_with({labelled_power(0, pod_named("db-0"), 600, 0, 19),
                                 labelled_power(0, R"("pod":"")", 600, 20, 24),
                                 labelled_power(0, pod_named("db-0"), 600, 25, 60),
                                 labelled_power(0, pod_named("db-0"), 300, 19, 30, "n2")}));
  EXPECT_EQ(books.jobs().size(), 3U);
  EXPECT_NEAR(total_gpu_joules(books), hour_at_600_w_j + 300 * 11 * 60, 1e-3);
}

TEST(ImportedPods, SlurmsJobInAPodKeepsItsEnergy) {
  const Books books;
  import_job_on_n1(books);
  books.import_text(
      answer_with({labelled_power(0, pod_named("slurmd") + R"(,"hpc_job":"1")", 600)}));
  EXPECT_EQ(books.jobs().size(), 1U);
  EXPECT_EQ(books.receipt("1")["gpu_energy_j"], hour_at_600_w_j);
}

TEST(ImportedPods, ABetterNameForItsNodeMovesThePod) {
  const Books books;
  const std::string answer =
      answer_with({labelled_power(0, pod_named("train"), 600, 0, 60, "dcgm-exporter-wqqqn")});
  books.import_text(answer);
  books.import_text(answer, {"--node", "n1"});
  EXPECT_EQ(books.jobs().size(), 1U);
  EXPECT_EQ(pod_joules(books, "train"), hour_at_600_w_j);
  EXPECT_NEAR(total_gpu_joules(books), hour_at_600_w_j, 1e-3);
}

}  // namespace joulepod::test
