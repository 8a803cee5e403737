#include "operation/ledger/views/receipt_activity.hpp"
#include "waste/watched_node.hpp"

namespace joulepod::test {
namespace {

double gpu_minutes(const Receipt& receipt, Activity activity) {
  return receipt.by_activity[activity][Tally::gpu_s] / 60;
}

double mean_watts(const Receipt& receipt, Activity activity) {
  const Tally& part = receipt.by_activity[activity];
  return part[Tally::gpu_mj] / 1000 / part[Tally::gpu_s];
}

}  // namespace

TEST(ActivityMeter, ALongSpellCountsWholeAndAShortOneIsWorkAcrossBuckets) {
  WatchedNode watched(2);
  watched.start("1", {0, 1});
  watched.run_for(13 * units::min + 10 * units::s, working_load);
  watched.run_for(4 * units::min, idle_load);
  watched.run_for(10 * units::min, working_load);
  watched.run_for(7 * units::min, idle_load);
  watched.run_for(9 * units::min, working_load);
  watched.run_for(20 * units::min, hung_load);
  watched.run_for(50 * units::s, no_load);
  watched.node.finish("1");

  const Receipt receipt = watched.node.receipt("1");
  EXPECT_NEAR(gpu_minutes(receipt, Activity::working), 2 * (36 + 1 / 6.0), 1e-3);
  EXPECT_NEAR(gpu_minutes(receipt, Activity::idle), 2 * 7, 1e-3);
  EXPECT_NEAR(gpu_minutes(receipt, Activity::hung), 2 * 20, 1e-3);
  EXPECT_NEAR(gpu_minutes(receipt, Activity::empty), 2 * 5 / 6.0, 1e-3);
  EXPECT_EQ(gpu_minutes(receipt, Activity::unknown), 0);
  EXPECT_NEAR(mean_watts(receipt, Activity::idle), 117, 2);
  EXPECT_NEAR(mean_watts(receipt, Activity::hung), 152, 2);
  EXPECT_THAT(advice_for(receipt).value_or(""), HasSubstr("hung for 31."));
  for (const UsageBatch& batch : watched.node.delivered) {
    for (const UsageRow& row : batch.rows) EXPECT_LE(row.period.length(), 15 * units::min);
  }
}

TEST(ActivityMeter, AJobThatEndsInAPauseLosesNothing) {
  WatchedNode watched(1);
  watched.start("1", {0});
  watched.run_for(14 * units::min, working_load);
  watched.run_for(3 * units::min, idle_load);
  EXPECT_EQ(std::ranges::count(watched.node.journal.meter.open, true, &OpenRow::is_closed), 1);
  watched.node.finish("1");
  EXPECT_NEAR(gpu_minutes(watched.node.receipt("1"), Activity::working), 17, 1e-3);
  EXPECT_THAT(watched.node.journal.meter.open, IsEmpty());
}

TEST(ActivityMeter, TimeThatNobodySampledIsUnknownAndSoIsAPauseThatItCuts) {
  WatchedNode watched(1);
  watched.start("1", {0});
  watched.run_for(2 * units::min, working_load);
  watched.run_for(3 * units::min, idle_load);
  watched.is_sampled = false;
  watched.run_for(10 * units::min);
  watched.is_sampled = true;
  watched.run_for(4 * units::min);
  watched.node.finish("1");
  const Receipt receipt = watched.node.receipt("1");
  EXPECT_NEAR(gpu_minutes(receipt, Activity::unknown), 13, 0.1);
  EXPECT_EQ(gpu_minutes(receipt, Activity::idle), 0);
}

TEST(ActivityMeter, ARebootKeepsTheEnergyOfAPause) {
  WatchedNode watched(1);
  watched.start("1", {0});
  watched.run_for(2 * units::min, idle_load);
  const double used_mj = watched.node.boards[0].energy_mj;
  watched.node.moment = {watched.node.moment.wall + units::h, units::min, "second boot"};
  watched.node.sample();
  EXPECT_EQ(watched.node.receipt("1").by_activity[Activity::unknown][Tally::gpu_mj], used_mj);
}

TEST(ActivityMeter, TheNextJobDoesNotInheritASpell) {
  WatchedNode watched(1);
  watched.start("1", {0});
  watched.run_for(10 * units::min, idle_load);
  watched.node.finish("1");
  watched.start("2", {0});
  watched.run_for(2 * units::min);
  watched.node.finish("2");
  EXPECT_NEAR(gpu_minutes(watched.node.receipt("1"), Activity::idle), 10, 1e-3);
  EXPECT_EQ(gpu_minutes(watched.node.receipt("2"), Activity::idle), 0);
}

TEST(ActivityMeter, ABoardThatJobsShareIsNoOnesWork) {
  WatchedNode watched(1);
  watched.start("1", {0});
  watched.start("2", {0});
  watched.run_for(10 * units::min, hung_load);
  watched.node.finish("1");
  EXPECT_EQ(activity_words(watched.node.receipt("1")), "unknown");
  EXPECT_TRUE(activity_json(watched.node.receipt("1"))["hung_share"].is_null());
}

TEST(Advice, CountsTheGpusThatNeverHadAProcess) {
  WatchedNode watched(4);
  watched.start("1", {0, 1, 2, 3});
  watched.run_for(units::min);
  watched.node.boards[2].set_load(working_load);
  watched.run_for(20 * units::min);
  watched.node.finish("1");
  EXPECT_THAT(advice_for(watched.node.receipt("1")).value_or(""),
              HasSubstr("3 of 4 GPUs never had a process; ask for 1"));
}

TEST(Advice, NamesAStragglerAndSaysNothingToASoundJob) {
  WatchedNode watched(4);
  watched.start("1", {0, 1});
  watched.start("2", {2, 3});
  watched.run_for(units::min);
  watched.node.boards[3].hot_clock = 1200 * units::MHz;
  watched.run_for(5 * units::min, working_load);
  watched.node.finish("1");
  watched.node.finish("2");
  EXPECT_EQ(advice_for(watched.node.receipt("1")), std::nullopt);
  EXPECT_THAT(advice_for(watched.node.receipt("2")).value_or(""),
              AllOf(HasSubstr("GPU 3 of node1"), HasSubstr("by heat")));
  EXPECT_LT(watched.node.receipt("2").findings.clock_share,
            watched.node.receipt("1").findings.clock_share);
}

TEST(Conservation, ActivitysPartsAddUpToTheJobsEnergyUnderCrashes) {
  int crashes = 0;
  int wasteful = 0;
  for_all(30, [&] {
    WatchedNode watched(2);
    ClockworkNode& node = watched.node;
    node.config.meter.bucket = any_int(1, 15) * units::min;
    watched.start("1", {0, 1});
    node.next_mishap = [] {
      return static_cast<ClockworkNode::Mishap>(std::max(0, any_int(-8, 3)));
    };
    const Duration began = node.moment.uptime;
    Duration at_most_hung;
    for (int steps = any_int(1, 6); steps > 0; --steps) {
      const Duration length = any_int(1, 90) * WatchedNode::step;
      for (SimulatedBoard& board : node.boards) {
        board.set_load(std::array{working_load, idle_load, hung_load, no_load}.at(any_int(0, 3)));
        if (board.waiting == Waiting::spinning) at_most_hung += length;
      }
      watched.is_sampled = any_int(0, 5) > 0;
      if (any_int(0, 3) == 0) node.ask("1", any_int(0, 1) == 0 ? "max-q-training" : "default");
      if (any_int(0, 9) == 0) node.activity_log.gpus.clear();
      watched.run_for(length);
    }
    while (!node.journal.jobs.empty()) node.finish("1");
    node.next_mishap = [] { return ClockworkNode::Mishap::none; };
    node.sample();

    const Receipt receipt = node.receipt("1");
    Tally parts;
    for (const Tally& part : receipt.by_activity.values) parts.add(part);
    holds(parts[Tally::gpu_mj] == node.boards[0].energy_mj + node.boards[1].energy_mj,
          "the parts have what the counters have");
    holds(parts[Tally::host_mj] == receipt.tally[Tally::host_mj], "the host's parts add up");
    holds(std::abs(parts[Tally::gpu_s] - 2 * (node.moment.uptime - began) / units::s) < 1e-3,
          "all GPU time is counted once");
    // A spell is taken to go on for three steps after its last sample.
    holds(receipt.by_activity[Activity::hung][Tally::gpu_s] * units::s <=
              at_most_hung + 2 * units::min,
          "no more is hung than was");
    crashes += node.crashes;
    wasteful += parts[Tally::wasted_mj] > 0 ? 1 : 0;
  });
  EXPECT_GT(crashes, 30);
  EXPECT_GT(wasteful, 10);
}

}  // namespace joulepod::test
