#include "gpu/nvml_gpu.hpp"
#include "support/fake_node.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

TEST(HiddenGpus, AreToldFromLostOnesHoweverNvmlHidesThem) {
  const FakeNode node;
  const std::string library = node.path("libnvidia-ml.so.1");
  for (const char* variable : {fake::refusing_variable, fake::renumbering_variable}) {
    ::setenv(variable, "0,1", 1);
    const GpuSet set = must(open_nvml_gpus(library));
    ::unsetenv(variable);
    EXPECT_TRUE(set.partial) << variable;
    EXPECT_EQ(set.gpus.size(), 2);
    EXPECT_THAT(set.unreachable, IsEmpty());
  }
  node.change(3, [](fake::Board& board) { board.lost = true; });
  const GpuSet set = must(open_nvml_gpus(library));
  EXPECT_FALSE(set.partial);
  EXPECT_THAT(set.unreachable, ElementsAre(HasSubstr("GPU 3")));
}

}  // namespace joulepod::test
