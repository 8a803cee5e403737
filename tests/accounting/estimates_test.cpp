#include "accounting/books.hpp"
#include "accounting/clockwork_node.hpp"
#include "operation/ledger/import/gpu_estimate.hpp"

namespace joulepod::test {
namespace {

const std::string energy_header =
    "JobID|Partition|Start|End|NodeList|AllocTRES|ConsumedEnergyRaw\n";

/// A job of one hour.
std::string job_with(int id, const std::string& partition, const std::string& nodes,
                     const std::string& tres, const std::string& joules = "") {
  return fmt::format("{}|{}|2024-07-01T00:00:00|2024-07-01T01:00:00|{}|{}|{}\n", id, partition,
                     nodes, tres, joules);
}

double gpu_watts(const Books& books, const std::string& job) {
  const JsonInput receipt = books.receipt(job);
  return number_at(receipt, "gpu_energy_j") / (3600 * number_at(receipt, "gpu_hours"));
}

}  // namespace

TEST(Cards, NamesMatchTheRightCard) {
  for (const auto& [name, model] : std::vector<std::pair<std::string, std::string>>{
           {"a10", "a10"},
           {"NVIDIA A10G", "a10g"},
           {"a100", "a100-80gb"},
           {"NVIDIA A100-SXM4-40GB", "a100-40gb"},
           {"NVIDIA A100-PCIE-40GB", "a100-pcie-40gb"},
           {"nvidia_a100_80gb_pcie_1g.10gb", "a100-pcie-80gb"},
           {"l4", "l4"},
           {"NVIDIA L40", "l40"},
           {"nvidia_l40s", "l40s"},
           {"NVIDIA A40", "a40"},
           {"NVIDIA RTX A4000", "rtx-a4000"},
           {"Tesla T4", "t4"},
           {"NVIDIA T400", "NVIDIA T400"},
           {"tesla_v100-sxm2-32gb", "v100"},
           {"Tesla V100S-PCIE-32GB", "v100-pcie"},
           {"rtx2080ti", "rtx-2080-ti"},
           {"NVIDIA GeForce RTX 5090", "rtx-5090"},
           {"Quadro RTX 6000", "rtx-6000"},
           {"NVIDIA RTX A6000", "rtx-a6000"},
           {"NVIDIA RTX 6000 Ada Generation", "rtx-6000-ada"},
           {"NVIDIA RTX PRO 6000 Blackwell Server Edition", "rtx-pro-6000"},
           {"NVIDIA H100 80GB HBM3", "h100-80gb"},
           {"NVIDIA H100 PCIe", "h100-pcie"},
           {"h100nvl", "h100-nvl"},
           {"NVIDIA H200", "h200"},
           {"NVIDIA GH200 144G HBM3e", "gh200"}}) {
    EXPECT_EQ(estimate_gpu(the_catalog(), name, nullptr).model, model) << name;
  }
  EXPECT_EQ(estimate_gpu(the_catalog(), "a30_2g.12gb", nullptr).share, 0.5);
}

TEST(Cards, AreEstimatedWithinTheirLimitsAndAreNotPlannedFor) {
  for (const CardSpec& card : the_catalog().cards) {
    const GpuEstimate estimate = estimate_gpu(the_catalog(), card.name, &the_catalog().systems[1]);
    EXPECT_EQ(estimate.model, card.name);
    EXPECT_TRUE(estimate.rating.busy > card.idle_power && estimate.rating.busy <= card.limit);
    EXPECT_FALSE(the_catalog().gpu_named(card.name));
  }
}

TEST(Cards, AnUnknownTypeIsUnknownUntilItIsAdded) {
  const Books books;
  const std::string text = energy_header + job_with(1, "gpu", "n1", "gres/gpu:mi250=2");
  const JsonInput counts = books.import_text(text, {"--cluster", "dgx-h100"});
  EXPECT_EQ(counts["jobs_of_unknown_gpus"], 1);
  EXPECT_THAT(counts["warnings"].dump(), HasSubstr("[card."));
  EXPECT_TRUE(books.receipt("1").at("it_energy_kwh").is_null());
  EXPECT_EQ(books.report()["total"]["unknown_gpu_hours"], 2);

  const std::string cards = books.files.write(
      "cards.toml", "[card.\"mi250\"]\npower_limit = \"500W\"\nidle_power = \"90W\"\n");
  books.configure("[node]\ncatalog = \"" + cards + '"');
  EXPECT_EQ(books.import_text(text)["jobs_updated"], 1);
  EXPECT_NEAR(gpu_watts(books, "1"), 400, 100);
}

TEST(Cards, AnUntypedJobIsEstimatedByItsNodesOrItsPartition) {
  const Books books;
  books.configure(
      "[accounting]\ncluster = \"dgx-h100\"\n[accounting.partitions]\nold = \"dgx-a100\"\n"
      "[accounting.nodes]\n\"a[1-2]\" = \"dgx-a100\"");
  books.import_text(
      energy_header + job_with(1, "gpu", "n1", "gres/gpu:a100=1") +
      job_with(2, "old", "n2", "gres/gpu=1") + job_with(3, "gpu", "a1", "gres/gpu=1") +
      job_with(4, "gpu", "n3", "gres/gpu=1") + job_with(5, "gpu", "a2,n4", "gres/gpu=2,node=2"));
  const double a100 = gpu_watts(books, "1");
  EXPECT_NEAR(gpu_watts(books, "2"), a100, 0.01);
  EXPECT_NEAR(gpu_watts(books, "3"), a100, 0.01);
  EXPECT_GT(gpu_watts(books, "4"), 1.4 * a100);
  EXPECT_NEAR(gpu_watts(books, "5"), (a100 + gpu_watts(books, "4")) / 2, 0.01);
}

TEST(SlurmsEnergy, IsCheckedForEachOfAJobsNodes) {
  const Books books;
  const JsonInput counts =
      books.import_text(energy_header + job_with(1, "gpu", "n[1-4]", "gres/gpu=32", "144000000") +
                        job_with(2, "gpu", "n5", "gres/gpu=8", "144000000") +
                        job_with(3, "cpu", "n6", "cpu=8", "281474976710") +
                        job_with(4, "gpu", "n7", "gres/gpu:mi250=8", "14400000"));
  EXPECT_EQ(counts["slurm_energies_left_out"], 2);
  EXPECT_THAT(counts["warnings"].dump(), HasSubstr("input:3: "));
  EXPECT_EQ(books.receipt("1")["it_energy_kwh"], 40);
  EXPECT_EQ(books.receipt("2")["evidence"], "estimated");
  EXPECT_EQ(books.receipt("4")["it_energy_kwh"], 4);
  EXPECT_EQ(books.jobs().size(), 3);
}

TEST(SlurmsEnergy, ThePublishedCasesGiveTheirRightResult) {
  NEEDS_DATA();
  for (const auto& [name, warning] : {std::pair{"overflow", "more than the node can draw"},
                                      {"cpus_only", "less than it draws when idle"}}) {
    const Books books;
    const JsonInput counts =
        books.import_file(in_data(fmt::format("cases/sacct_energy_{}.txt", name)));
    EXPECT_THAT(counts["warnings"].dump(), AllOf(HasSubstr(".txt:2: "), HasSubstr(warning)));
    EXPECT_EQ(books.receipt("1")["evidence"], "estimated");
    EXPECT_NEAR(gpu_watts(books, "1"), 568, 1);
  }
  const Books t4;
  t4.import_file(in_data("cases/sacct_t4.txt"));
  EXPECT_NEAR(gpu_watts(t4, "1"), 60, 10);

  const Books stray;
  stray.import_file(in_data("cases/sacct_one_stray_byte.txt"));
  EXPECT_EQ(stray.receipt("1")["account"], "münchen");
  EXPECT_EQ(stray.receipt("2")["name"], "caf\ufffd");
}

}  // namespace joulepod::test
