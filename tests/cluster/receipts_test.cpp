#include <csignal>
#include <filesystem>

#include "base/os/clock.hpp"
#include "cluster/served_cluster.hpp"

namespace joulepod::test {
namespace {

/// "ALIAS STATE NAME" for each receipt, in order.
std::set<std::string> receipts_of(const ServedCluster& pod, const std::string& id) {
  const Finished done = pod.run({"jobs", id, "--json"});
  if (done.status != 0) return {done.err};
  std::set<std::string> lines;
  const JsonInput answer = done.json();
  for (const JsonInput& job : answer["jobs"]) {
    lines.insert(fmt::format("{} {} {}", json_text(job["array_id"]), json_text(job["state"]),
                             json_text(job["name"])));
  }
  return lines;
}

}  // namespace

TEST(RealSlurmReceipts, TheServerLearnsNamesStatesAndArrayIdsByItself) {
  NEEDS_SLURM();
  const ServedCluster pod({});
  pod.slurm.submit({"--array=1-3", "--gres=gpu:1", "--job-name=sweep"},
                   "test $SLURM_ARRAY_TASK_ID != 2");
  pod.slurm.wait_until_idle();
  pod.slurm.submit({"--gres=gpu:1", "--job-name=pair", ":", "--gres=gpu:1", "--job-name=pair"},
                   "true");
  pod.slurm.wait_until_idle();
  for (const auto& [id, receipts] : std::map<std::string, std::set<std::string>>{
           {"5000", {"5000_1 COMPLETED sweep", "5000_2 FAILED sweep", "5000_3 COMPLETED sweep"}},
           {"5000_2", {"5000_2 FAILED sweep"}},
           {"5003+1", {"5003+1 COMPLETED pair"}}}) {
    const auto is_complete = [&, id = id, receipts = receipts] {
      return receipts_of(pod, id) == receipts;
    };
    EXPECT_TRUE(eventually(is_complete, 40)) << ::testing::PrintToString(receipts_of(pod, id));
  }
}

TEST(RealSlurmReceipts, AJobWhoseOnlyNodeIsReimagedIsFilledToSlurmsEnd) {
  NEEDS_SLURM();
  const ServedCluster pod({});
  const std::string job = pod.slurm.start({"--gres=gpu:2", "--nodelist=node2", "--job-name=train"});
  const auto receipt = [&] { return pod.run({"jobs", job, "--json"}).json()["jobs"].at(0); };
  ASSERT_TRUE(eventually([&] { return receipts_of(pod, job).contains(" RUNNING train"); }));
  const FakeNode& node = pod.slurm.node(2);
  const std::string agent =
      run({"cat", fmt::format("/proc/{0}/task/{0}/children", pod.agents[1]->pid())}).out;
  ASSERT_EQ(::kill(std::stoi(agent), SIGKILL), 0);
  std::filesystem::remove_all(node.path("state"));
  std::filesystem::remove_all(node.runtime_folder());
  pause_for(4 * units::s);
  EXPECT_EQ(receipt()["state"], "RUNNING");
  pod.slurm.release(job);
  pod.slurm.wait_until_idle();
  const auto new_agent = node.start_agent(pod.slurm.inside());

  ASSERT_TRUE(eventually([&] { return receipt()["unseen_gpu_hours"] > 0; }, 60));
  EXPECT_EQ(receipt()["state"], "COMPLETED");
  EXPECT_GT(receipt()["unseen_gpu_hours"], 2 * 3 / 3600.0);
  EXPECT_GT(receipt()["gpu_energy_j"], 2 * 3 * 400);

  const FakeNode head;
  head.run({"import", pod.slurm.folder() / "server"});
  for (const char* key : {"state", "name", "unseen_gpu_hours", "gpu_energy_j"})
    EXPECT_EQ(head.receipt(job)[key], receipt()[key]) << "a merge keeps its " << key;
}

}  // namespace joulepod::test
