#include "support/fake_node.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

TEST(Doctor, SaysHowToFixEachFault) {
  const FakeNode node;
  node.change(3, [](fake::Board& board) { board.persistent = false; });
  const TempDir etc;
  const Words conf{
      "SLURM_CONF=" +
      etc.write("slurm.conf", "GpuFreqDef=high\nProlog=/site/prolog\nPrologFlags=Serial\n")};
  const Finished before = node.run({"doctor", "--json"}, conf);
  EXPECT_EQ(before.status, 1);
  EXPECT_THAT(before.out, AllOf(HasSubstr("nvidia-persistenced"), HasSubstr("add Alloc"),
                                HasSubstr("remove GpuFreqDef"), HasSubstr("slurm setup")));

  EXPECT_THAT(node.run({"slurm", "setup"}, conf).out,
              AllOf(HasSubstr("PrologFlags=Serial,Alloc"), HasSubstr("optional ")));
  EXPECT_FALSE(file_exists(etc / "plugstack.conf"));
  node.run({"slurm", "setup", "--install"}, conf);
  EXPECT_EQ(node.run({"doctor"}, conf).status, 0);
  EXPECT_THAT(node.run({"slurm", "setup", "--install"}, conf).out, HasSubstr("nothing to do"));
  EXPECT_THAT(contents_of(etc / "slurm.conf.before-joulepod"), HasSubstr("Prolog=/site/prolog"));

  node.configure("[node]\non_drift = \"repiar\"");
  EXPECT_THAT(node.run({"doctor"}, conf).out, HasSubstr("config.toml:3"));
  EXPECT_EQ(node.writes(), 0);
}

}  // namespace joulepod::test
