#include "cluster/served_cluster.hpp"

namespace joulepod::test {

TEST(RealSlurmReceipts, TheAdminCommentGetsTheFiguresAndKeepsWhatTheSiteWrote) {
  NEEDS_SLURM();
  NEEDS_PROGRAM("slurmdbd");
  const ServedCluster pod({.accounting = true}, "admin_comment = true");
  pod.slurm.run({"sacctmgr", "-i", "add", "account", "operations"});
  const Finished made = pod.slurm.run(
      {"sacctmgr", "-i", "add", "user", "daemon", "account=operations", "adminlevel=admin"});
  ASSERT_EQ(made.status, 0) << made.err << made.out;
  const std::string plain = pod.slurm.start({"--gres=gpu:1"});
  const std::string quoted = pod.slurm.start({"--gres=gpu:1"});
  pod.slurm.run({"scontrol", "update", "JobId=" + plain, "AdminComment=ticket=12"});
  pod.slurm.run({"scontrol", "update", "JobId=" + quoted, R"(AdminComment={"Site": 1})"});
  pod.slurm.release(quoted);
  pod.slurm.release(plain);
  const auto comment_of = [&](const std::string& job) {
    return pod.slurm.run({"sacct", "-XnP", "--format=AdminComment", "--jobs=" + job}).out;
  };
  ASSERT_TRUE(eventually([&] { return contains(comment_of(plain), "joulepod_kwh="); }, 60))
      << pod.server->err();
  EXPECT_THAT(comment_of(plain), AllOf(::testing::StartsWith("ticket=12 joulepod_it_kwh="),
                                       HasSubstr("joulepod_kg_co2e=unknown"),
                                       HasSubstr("joulepod_evidence=simulated")));
  EXPECT_TRUE(eventually([&] { return contains(pod.server->err(), "capitals or quotes"); }));
  EXPECT_EQ(comment_of(quoted), "{\"Site\": 1}\n");
}

}  // namespace joulepod::test
