#include <filesystem>

#include "base/os/users.hpp"
#include "cluster/served_cluster.hpp"

namespace joulepod::test {

TEST(RealSlurmMail, CarriesTheReceiptOfAllNodesOfAJobWithOrWithoutGpus) {
  NEEDS_SLURM();
  const TempDir post;
  post.write("mail", R"(#!/bin/sh
{ echo "$2"; /bin/cat; } >"$0.$$" && /bin/mv "$0.$$" "$0.$3.$SLURM_JOB_MAIL_TYPE"
)");
  std::filesystem::permissions(post / "mail", std::filesystem::perms::owner_all);
  // On the controller, the %n in the config's path is the host's name.
  const auto give_controller_a_config = [](const SlurmCluster& slurm) {
    std::filesystem::create_symlink("node1", slurm.folder() / short_host_name());
  };
  const ServedCluster pod({.setup_flags = {"--mail", "--mail-program", post / "mail"},
                           .prepare = give_controller_a_config});
  const auto mail = [&](const std::string& name) {
    eventually([&] { return std::filesystem::exists(post / ("mail." + name)); }, 60);
    return contents_of(post / ("mail." + name));
  };
  pod.slurm.submit({"--nodes=2", "--gres=gpu:2", "--mail-type=BEGIN,END", "--mail-user=wide"},
                   R"(srun sh -c 'echo steps=40 tokens=8000 >"$JOULEPOD_PROGRESS"')");
  pod.slurm.submit({"--cpus-per-task=4", "--mail-type=FAIL", "--mail-user=cpus"}, "false");
  pod.slurm.submit({"--array=1-2", "--gres=gpu:1", "--mail-type=END", "--mail-user=array"}, "true");

  EXPECT_THAT(mail("wide.Began"), ::testing::MatchesRegex("Slurm Job_id=5000 [^\n]*\n"));
  EXPECT_THAT(mail("wide.Ended"), AllOf(HasSubstr("4 x NVIDIA H100 80GB HBM3 of node[1-2]"),
                                        ::testing::ContainsRegex("Per token +8000 +[0-9]")));
  EXPECT_THAT(mail("cpus.Failed"), HasSubstr("4 of the node's 16 CPUs"));
  EXPECT_THAT(mail("array.Ended"), HasSubstr("All 2 together"));
}

}  // namespace joulepod::test
