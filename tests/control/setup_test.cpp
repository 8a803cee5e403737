#include "support/fake_node.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

TEST(Setup, LeavesAConfThatItCannotEditByLineAsItIs) {
  const FakeNode node("h100", 1);
  for (const auto& [text, words] :
       {std::pair{"PrologFlags=Serial,\\\nNoHold\n", "slurm.conf:1: give"},
        {"ClusterName=pod\rProlog=/site/prolog\r", "LF line ends"}}) {
    const TempDir etc;
    const std::string conf = etc.write("slurm.conf", text);
    EXPECT_THAT(node.run({"slurm", "setup", "--install", "--slurm-conf", conf}).err,
                HasSubstr(words));
    EXPECT_EQ(contents_of(conf), text);
  }
}

}  // namespace joulepod::test
