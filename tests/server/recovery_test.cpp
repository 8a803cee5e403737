// No cap outlives its reason, whatever becomes of the server or of a node's files.

#include <csignal>
#include <filesystem>

#include "base/os/clock.hpp"
#include "server/budgeted_pod.hpp"

namespace joulepod::test {

using ::testing::Each;

TEST_F(BudgetedPod, ANodeThatLosesItsJournalsGetsItsBaselinesBackFromTheServer) {
  nodes[0].prolog("1", "0", "max-q-inference");
  ASSERT_TRUE(has_busy_gpus(1));
  ASSERT_EQ(set({"5.6kW"}).status, 0);
  agents[0]->stop(SIGKILL);
  server.stop(SIGKILL);
  std::filesystem::remove_all(nodes[0].path("state"));
  std::filesystem::remove_all(nodes[0].runtime_folder());
  agents[0] = nodes[0].start_agent();
  EXPECT_LT(nodes[0].status()["gpus"][7]["baseline"]["power_limit_w"], 700);

  server.start();
  server.run({"budget", "remove", "cluster"});
  EXPECT_TRUE(eventually([&] { return caps(0) == 8 * 700; }));
  EXPECT_FALSE(nodes[0].board(0).lock);
}

TEST_F(BudgetedPod, ALowBaselineIsFlaggedAndRestoringToTheDefaultMendsIt) {
  const auto attention = [&] { return server.ask("GET", "/api/v1/overview")["attention"].dump(); };
  nodes[0].change(3, [](fake::Board& board) {
    board.limit = 225 * units::W;
    board.lock = {{}, 1200 * units::MHz};
  });
  nodes[0].run({"profile", "restore"});
  EXPECT_TRUE(eventually([&] { return contains(attention(), "--to-default"); }));
  EXPECT_EQ(server.ask("GET", "/api/v1/nodes/node1")["low_baseline"], true);
  EXPECT_THAT(nodes[0].run({"profile", "status"}).out, HasSubstr("baseline of 225 W"));

  EXPECT_EQ(nodes[0].run({"profile", "restore", "--to-default"}).status, 0);
  EXPECT_THAT(nodes[0].limits(), Each(700));
  EXPECT_FALSE(nodes[0].board(3).lock);
  EXPECT_TRUE(eventually([&] { return !contains(attention(), "--to-default"); }));
}

TEST_F(BudgetedPod, WithNoServerAWindowOpensAndClosesOnTime) {
  ASSERT_EQ(set({"6.8kW", "--name", "now", "--for", "5s"}).status, 0);
  ASSERT_EQ(set({"10kW", "--name", "later", "--from", "15s", "--for", "1s"}).status, 0);
  ASSERT_TRUE(eventually([&] { return budget()["limits"][0]["kept_alone"] == true; }));
  server.stop(SIGKILL);
  EXPECT_THAT(nodes[0].limits(), Each(300));
  for (const int watts : {700, 500, 700}) {
    EXPECT_TRUE(comes_to(0, 0, watts));
    EXPECT_TRUE(comes_to(1, 7, watts));
  }
}

TEST_F(BudgetedPod, WithNoAgentAndABrokenConfigAPrologStillDropsAnEndedWindowsCap) {
  ASSERT_EQ(set({"6.8kW", "--for", "3s"}).status, 0);
  agents[0]->stop(SIGKILL);
  nodes[0].configure("[node]\nnonsense = 1");
  ASSERT_TRUE(comes_to(1, 0, 700));
  pause_for(0.5 * units::s);
  nodes[0].prolog("1", "0");
  EXPECT_EQ(nodes[0].limits()[0], 700);
}

TEST_F(BudgetedPod, ARestoredServerCountsANodeAtItsFullLimitUntilItReports) {
  ASSERT_EQ(set({"9.2kW"}).status, 0);
  const TempDir backups;
  ASSERT_EQ(server.administer({"backup", backups / "then"}).status, 0);
  server.run({"budget", "remove", "cluster"});
  ASSERT_TRUE(eventually([&] { return caps(0) + caps(1) == 16 * 700; }));
  for (const auto& agent : agents) agent->stop(SIGKILL);
  server.stop(SIGKILL);
  std::filesystem::remove_all(server.state_dir());
  ASSERT_EQ(server.administer({"restore", backups / "then"}).status, 0);

  server.start();
  EXPECT_EQ(budget()["limits"][0]["bound_w"], 13'200);
  EXPECT_NE(budget()["limits"][0]["state"], "met");
  agents[0] = nodes[0].start_agent();
  EXPECT_TRUE(comes_to(0, 0, 200)) << "it makes up for the other";
  agents[1] = nodes[1].start_agent();
  EXPECT_TRUE(eventually([&] { return caps(0) == 3600 && caps(1) == 3600; }));
}

TEST_F(BudgetedPod, AServerWhoseFolderWasCopiedBackLearnsThatFromAnyNode) {
  ASSERT_EQ(set({"9.2kW"}).status, 0);
  const TempDir backups;
  ASSERT_EQ(server.administer({"backup", backups / "then"}).status, 0);
  server.run({"budget", "remove", "cluster"});
  ASSERT_TRUE(eventually([&] { return caps(0) + caps(1) == 16 * 700; }));
  agents[1]->stop(SIGKILL);
  server.stop(SIGKILL);
  std::filesystem::remove_all(server.state_dir());
  std::filesystem::copy(backups / "then", server.state_dir());
  server.start();
  EXPECT_TRUE(comes_to(0, 0, 200));
}

TEST_F(BudgetedPod, ARestartOfTheServerMovesNoCap) {
  nodes[0].prolog("1", all_eight);
  ASSERT_EQ(set({"9.2kW"}).status, 0);
  ASSERT_TRUE(eventually([&] { return caps(0) == 8 * 700 && caps(1) == 8 * 200; }));
  const int writes = nodes[0].writes();
  agents[1]->stop(SIGKILL);
  server.stop(SIGKILL);
  server.start();
  ASSERT_TRUE(has_busy_gpus(8));
  pause_for(units::s);
  agents[1] = nodes[1].start_agent();
  EXPECT_TRUE(eventually([&] { return budget()["limits"][0]["state"] == "met"; }));
  EXPECT_EQ(nodes[0].writes(), writes);
}

class ShortLeasePod : public BudgetedPod {
 protected:
  ShortLeasePod() : BudgetedPod("lease = \"4s\"") {}
};

TEST_F(ShortLeasePod, WithNoServerNodesMoveToEvenSharesLoweringsFirst) {
  nodes[0].prolog("1", all_eight);
  ASSERT_EQ(set({"9.2kW"}).status, 0);
  ASSERT_TRUE(eventually([&] { return caps(0) == 8 * 700 && caps(1) == 8 * 200; }));
  server.stop(SIGKILL);
  nodes[1].prolog("2", all_eight);
  int peak = 0;
  EXPECT_TRUE(eventually([&] {
    // The lender first, since a raise that is seen then came after any lowering that is seen.
    const int lender = caps(1);
    const int borrower = caps(0);
    peak = std::max(peak, lender + borrower);
    return lender == 8 * 450 && borrower == 8 * 450;
  }));
  EXPECT_EQ(peak, 7200);
  EXPECT_THAT(nodes[1].run({"profile", "status"}).out, HasSubstr("even share"));

  nodes[1].epilog("2");
  server.start();
  EXPECT_TRUE(comes_to(0, 0, 700));
}

}  // namespace joulepod::test
