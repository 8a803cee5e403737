#include "base/formats/table.hpp"
#include "inputs/hardware/cluster_file.hpp"
#include "superpod/fabric/acceptance/rules.hpp"
#include "support/testing.hpp"

namespace joulepod::test {
namespace {

const Catalog& built_in_catalog() {
  static const Catalog catalog = must(load_catalog());
  return catalog;
}

struct Acceptance {
  std::vector<Verdict> verdicts;
  Findings findings;
};

Acceptance judged(const std::string& text, const std::string& cluster = "", LinkRate link = {}) {
  TestedHardware hardware{built_in_catalog(), {}, link};
  if (!cluster.empty()) hardware.cluster = must(load_cluster(cluster, built_in_catalog()));
  Warnings warnings;
  const std::vector<TextFile> files{{"out.txt", text}};
  Acceptance all{must(judge_benchmarks(files, hardware, warnings))};
  for (const Verdict& verdict : all.verdicts)
    std::ranges::copy(verdict.findings, std::back_inserter(all.findings));
  return all;
}

Grade grade_of(const std::string& text, const std::string& cluster = "", LinkRate link = {}) {
  return judged(text, cluster, link).verdicts.at(0).grade;
}

/// An all-reduce of 8 GiB.
std::string nccl_text(const std::string& gpu, int ranks, double bus_gb_s, int wrong = 0) {
  std::string text = "# nThread 1 nGpus 1\n# Using devices\n";
  for (int rank = 0; rank < ranks; ++rank) {
    text += fmt::format("#  Rank {} Group 0 Pid 9 on dgx{} device {} [0x07] {}\n", rank, rank / 8,
                        rank % 8, gpu);
  }
  const double algorithm = bus_gb_s * ranks / (2 * (ranks - 1));
  return text +
         fmt::format(
             "8589934592 2147483648 float sum -1 {0:.0f} {1:.2f} {2} {3} {0:.0f} {1:.2f} {2} 0\n",
             8589934.592 / algorithm, algorithm, bus_gb_s, wrong);
}

TEST(NcclOutput, ReadsEveryPublishedLayout) {
  NEEDS_DATA();
  using enum NcclCollective;
  for (const auto& [name, collective, ranks] :
       std::vector<std::tuple<std::string, NcclCollective, int>>{
           {"a100_1node_allgather_oldformat", all_gather, 8},
           {"a100_1node_allreduce_oldformat", all_reduce, 8},
           {"a100_2node_allreduce_v2.17.9", all_reduce, 16},
           {"b200_2node_allgather", all_gather, 16},
           {"h100_1node_allreduce", all_reduce, 8},
           {"h100_2node_allreduce_efa_mpiprefix", all_reduce, 16}}) {
    Warnings warnings;
    const auto results =
        must(read_nccl_output({name, contents_of(in_data("nccl/" + name + ".txt"))}, warnings));
    ASSERT_EQ(results.size(), 1) << name;
    EXPECT_EQ(results[0].collective, collective) << name;
    EXPECT_EQ(results[0].ranks, ranks) << name;
    EXPECT_THAT(warnings, IsEmpty());
  }
}

TEST(NcclOutput, SplitsResultsAndWarnsOfACutRow) {
  Warnings warnings;
  const std::string text = nccl_text("H100", 8, 480) + "1024 256 float sum -1 16.9 NCCL INFO\n" +
                           nccl_text("H100", 16, 400);
  const auto results = must(read_nccl_output({"out.txt", text}, warnings));
  ASSERT_EQ(results.size(), 2);
  EXPECT_THAT(results[1].hosts, ElementsAre("dgx0", "dgx1"));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("out.txt:12")));
}

TEST(Acceptance, JudgesNcclAgainstTheGpuThatItNames) {
  EXPECT_EQ(grade_of(nccl_text("NVIDIA A100-SXM4-80GB", 8, 232)), Grade::pass);
  EXPECT_EQ(grade_of(nccl_text("NVIDIA A100-SXM4-80GB", 8, 232), "dgx-h100:4"), Grade::pass);
  EXPECT_EQ(grade_of(nccl_text("NVIDIA H100 80GB HBM3", 8, 470)), Grade::pass);
  const Acceptance slow = judged(nccl_text("NVIDIA H100 80GB HBM3", 8, 232));
  ASSERT_EQ(slow.findings.size(), 1);
  EXPECT_EQ(slow.findings[0].severity, Severity::error);
  EXPECT_THAT(slow.findings[0].message,
              AllOf(HasSubstr("dgx0"), HasSubstr("232 GB/s"), HasSubstr("out.txt:11")));
}

TEST(Acceptance, JudgesNcclAgainstTheLinksThatTheHostsHave) {
  const std::string text = nccl_text("NVIDIA H100 80GB HBM3", 32, 185);
  EXPECT_EQ(grade_of(text), Grade::fail);
  EXPECT_EQ(grade_of(text, "", {4, LaneSpeed::hdr}), Grade::pass);
}

TEST(Acceptance, FailsWrongValuesAndAbortsButNotUnknownHardware) {
  EXPECT_EQ(judged(nccl_text("H100", 8, 480, 3)).findings.at(0).kind,
            FindingKind::nccl_wrong_values);
  EXPECT_EQ(grade_of("# nThread 1 nGpus 1\ndgx0: Test NCCL failure common.cu:1 'x'\n"),
            Grade::fail);
  EXPECT_EQ(grade_of(nccl_text("NVIDIA H100 PCIe", 8, 20)), Grade::not_judged);
}

/// The largest message of each published result.
std::map<std::string, NcclResult> published_nccl_results() {
  Table table =
      must(Table::parse(must(read_text_file(in_data("measured/nccl_busbw.csv"), 1 << 20))));
  must(table.use_header(0));
  std::map<std::string, NcclResult> results;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto cell = [&](std::string_view name) {
      return std::string(table.cell(row, table.column({name}).value()));
    };
    results[cell("run")] = {
        .collective = must(parse_named(nccl_collective_names, cell("collective"), "")),
        .ranks = std::stoi(cell("ranks")),
        .gpu = cell("gpu"),
        .rows = {{.size = std::stod(cell("size_bytes")) * units::byte,
                  .bus = std::stod(cell("busbw_gbs")) * units::GB / units::s}}};
  }
  return results;
}

TEST(Acceptance, FailsNoPublishedResultAndPassesNoneAtHalfItsSpeed) {
  NEEDS_DATA();
  const AcceptanceRules rules = must(load_acceptance_rules());
  std::map<Grade, int> whole;
  std::map<Grade, int> halved;
  for (auto [name, result] : published_nccl_results()) {
    const Verdict verdict = judge_nccl(result, {built_in_catalog()}, rules);
    ++whole[verdict.grade];
    EXPECT_THAT(verdict.grade, testing::AnyOf(Grade::pass, Grade::warning)) << name;
    result.rows[0].bus *= 0.5;
    const Verdict slower = judge_nccl(result, {built_in_catalog()}, rules);
    ++halved[slower.grade];
  }
  EXPECT_EQ(halved[Grade::pass], 0);
  EXPECT_GE(whole[Grade::pass], 50);
  std::cout << fmt::format("{} pass and {} warn; at half their speed, {} fail and {} warn\n",
                           whole[Grade::pass], whole[Grade::warning], halved[Grade::fail],
                           halved[Grade::warning]);
}

TEST(Acceptance, JudgesOsuBandwidthAgainstTheLink) {
  const std::string text =
      "# OSU MPI Bandwidth Test v7.2\n# Size  Bandwidth (MB/s)\n1  4.1\n4194304  24610.5\n";
  EXPECT_EQ(grade_of(text, "dgx-a100:2"), Grade::pass);
  EXPECT_EQ(grade_of(text, "dgx-h100:2"), Grade::fail);
  // NCCL's rows, later in the same log, are not OSU's.
  EXPECT_EQ(judged(text + nccl_text("H100", 8, 480), "dgx-h100:2").verdicts.at(1).grade,
            Grade::fail);
  EXPECT_EQ(grade_of(text, "", {4, LaneSpeed::hdr}), Grade::pass);
  EXPECT_EQ(grade_of(replace_all(text, "MPI", "MPI Bi-Directional"), "dgx-a100:2"), Grade::fail);
  EXPECT_EQ(grade_of(text), Grade::not_judged);
  EXPECT_EQ(grade_of(replace_all(text, "24610", "246100"), "dgx-a100:2"), Grade::not_judged);
}

TEST(Acceptance, JudgesOsuLatencyByWhereTheBuffersAre) {
  const std::string text =
      "# OSU MPI-CUDA Latency Test v5.7\n# Send Buffer on DEVICE (D)\n0  1.1\n1  4.5\n";
  EXPECT_EQ(grade_of(text), Grade::pass);
  EXPECT_EQ(grade_of(replace_all(text, "DEVICE (D)", "HOST (H)")), Grade::fail);
  EXPECT_EQ(grade_of(replace_all(text, "Latency", "Allreduce Latency")), Grade::not_judged);
  EXPECT_EQ(grade_of("# OSU MPI Latency Test v7.2\nsegmentation fault\n"), Grade::fail);
}

TEST(Acceptance, JudgesThePublishedDcgmResults) {
  NEEDS_DATA();
  const auto text = [](const std::string& name) {
    return contents_of(in_data("telemetry/dcgmi_diag_" + name));
  };
  EXPECT_THAT(judged(text("pass.json")).findings, IsEmpty());
  EXPECT_EQ(judged(text("r4.txt")).verdicts.at(0).summary, "18 of 18 passed");
  EXPECT_EQ(grade_of(text("warn.json")), Grade::warning);
  EXPECT_EQ(grade_of(text("fail.json")), Grade::fail);
  EXPECT_THAT(judged(text("fail.json")).findings.at(0).action, HasSubstr("nvidia-persistenced"));
}

TEST(Acceptance, NamesTheHostAndGpuInDcgmsTables) {
  const Acceptance result = judged(
      "dgx1: | Diagnostic | Result |\n"
      "dgx2: | Diagnostic | Result |\n"
      "dgx1: +-----  Hardware  ----+-----+\n"
      "dgx1: | GPU Memory | Pass - GPUs: 0, 1     |\n"
      "dgx2: | memory     | Fail                  |\n"
      "dgx1: |            | Fail - GPU: 2         |\n"
      "dgx1: | Warning    | GPU 2 is too hot; th  |\n"
      "dgx1: |            | ermal limit reached.  |\n"
      "dgx2: |            | GPU0: Pass            |\n"
      "dgx2: |            | GPU5: Fail            |\n");
  ASSERT_EQ(result.findings.size(), 2);
  EXPECT_THAT(result.findings[0].message,
              HasSubstr("GPU 2 of dgx1: GPU 2 is too hot; thermal limit"));
  EXPECT_THAT(result.findings[1].message, HasSubstr("failed on GPU 5 of dgx2"));
}

TEST(Acceptance, ReadsTheJsonOfDcgm4) {
  const Acceptance result =
      judged(R"({"DCGM Diagnostic": {"test_categories": [{"category": "Hardware",
      "tests": [{"name": "memory", "test_summary": {"status": "Fail"}, "results": [
        {"entity_id": 0, "status": "Pass"},
        {"entity_id": 3, "status": "Fail", "warnings": [{"warning": "ECC error"}]}]}]}]}})");
  ASSERT_EQ(result.findings.size(), 1);
  EXPECT_THAT(result.findings[0].message, HasSubstr("failed on GPU 3: ECC error"));
}

}  // namespace
}  // namespace joulepod::test
