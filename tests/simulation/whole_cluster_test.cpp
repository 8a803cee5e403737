#include "simulation/episode.hpp"

namespace joulepod::test::simulation {

TEST(WholeCluster, KeepsItsLimitsCapsNoMoreThanTheyNeedAndEndsAtItsBaselines) {
  const Tally tally = run_episodes(1, 5000);
  EXPECT_GT(tally.limit_checks, 10'000);
  EXPECT_GT(tally.limit_checks_with_no_server, 1000);
  EXPECT_LT(tally.limit_checks_with_a_node_let_off, tally.limit_checks / 4);
  EXPECT_GT(tally.capped_jobs_checked, 50);
  EXPECT_GT(tally.baselines_from_the_server, 10);
}

}  // namespace joulepod::test::simulation
