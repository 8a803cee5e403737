#include "support/slurm_cluster.hpp"

namespace joulepod::test {

TEST(RealSlurmPrivacy, AUserSeesOfANodeWhatSqueueShowsThem) {
  NEEDS_SLURM();
  const SlurmCluster slurm({.nodes = 1,
                            .slurm_conf = "Include private.conf\n",
                            .prepare = [](const SlurmCluster& cluster) {
                              cluster.folder().write("private.conf", "privatedata=Usage,Job\n");
                            }});
  const FakeNode& node = slurm.node(1);
  const Words as_nobody{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"};
  const std::string others = slurm.submit({"--uid=daemon", "--gres=gpu:1"}, "true");
  const std::string own =
      slurm.submit({"--uid=nobody", "--gres=gpu:1", "--power-profile=max-q-training"},
                   "printenv JOULEPOD_PROFILE");
  slurm.wait_until_idle();
  EXPECT_EQ(slurm.output_of(own), "max-q-training\n");
  const auto in_squeue = [&] {
    return slurm.run(as_nobody + Words{"squeue", "-h", "--states=all", "-o%A"}).out;
  };
  EXPECT_EQ(in_squeue(), own + '\n');
  EXPECT_NE(slurm.run(as_nobody + Words{"cat", node.path("state/ledger.sqlite")}).status, 0);

  const auto agent = node.start_agent();
  const auto listed = [&] { return slurm.run(node.command_as_nobody({"jobs", "--json"})).json(); };
  ASSERT_EQ(listed()["jobs"].size(), 1);
  EXPECT_EQ(listed()["jobs"][0]["job_id"], own);

  slurm.folder().write("private.conf", "PrivateData=usage\n");
  slurm.run({"scontrol", "reconfigure"});
  EXPECT_TRUE(eventually([&] { return contains(in_squeue(), others); }));
  EXPECT_TRUE(eventually([&] { return listed()["jobs"].size() == 2; }));
}

}  // namespace joulepod::test
