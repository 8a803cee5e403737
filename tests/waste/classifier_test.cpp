#include "operation/activity/busy_clock.hpp"
#include "support/recorded_workloads.hpp"

namespace joulepod::test {
namespace {

const GpuEnvelope h100{
    .idle_power = 68 * units::W, .limit = 700 * units::W, .top_clock = 1980 * units::MHz};
constexpr Bandwidth gigabyte_a_second = units::GB / units::s;

/// An H100 with a process, and nothing on any counter.
GpuCounters loaded() {
  return {.utilisation = 0,
          .memory_utilisation = 0,
          .processes = 1,
          .memory_used = 30 * units::GiB,
          .sm_clock = 1980 * units::MHz,
          .power = 122 * units::W,
          .sm = 0,
          .tensor = 0,
          .floating_point = 0,
          .dram = 0,
          .nvlink = Bandwidth{},
          .pcie = 0.01 * gigabyte_a_second};
}

GpuCounters changed(GpuCounters counters, const std::function<void(GpuCounters&)>& change) {
  change(counters);
  return counters;
}

GpuCounters spinning() {
  return changed(loaded(), [](GpuCounters& c) {
    c.utilisation = 1;
    c.sm = 0.2;
    c.power = 152 * units::W;
  });
}

GpuCounters training() {
  return changed(spinning(), [](GpuCounters& c) {
    c.dram = 0.4;
    c.power = 600 * units::W;
  });
}

Activity with(const GpuCounters& counters, const std::function<void(GpuCounters&)>& change) {
  return classify(changed(counters, change), h100);
}

std::vector<Activity> together(const std::vector<std::pair<int, GpuCounters>>& gpus,
                               Bandwidth network = {}) {
  std::vector<HeldSample> samples;
  samples.reserve(gpus.size());
  for (const auto& [job, counters] : gpus)
    samples.push_back({.held_since = job * units::s, .counters = counters, .envelope = h100});
  return classify_node(samples, [&] { return network; });
}

/// What each of the steps, of so many minutes, counts as in the end.
std::string spells_of(const std::vector<std::pair<Activity, double>>& steps) {
  std::vector<Spell> spells;
  Duration now;
  for (const auto& [activity, minutes] : steps) {
    extend_spells(spells, {.begin = now, .end = now + minutes * units::min, .activity = activity},
                  {});
    now += minutes * units::min;
  }
  std::vector<std::string> words;
  words.reserve(spells.size());
  for (const Spell& spell : spells)
    words.push_back(fmt::format("{} {}", name_in(activity_names, spell.counts_as()),
                                spell.length() / units::min));
  return join(words, ", ");
}

ClockedGpu clocked(std::string_view node, int index, double clock_share, double heat_share,
                   double limit_share) {
  return {.node = node,
          .index = index,
          .clock = {.busy = units::h,
                    .clock_share = clock_share,
                    .heat_share = heat_share,
                    .limit_share = limit_share}};
}

}  // namespace

TEST(Classifier, NamesTheFourActivities) {
  EXPECT_EQ(classify(training(), h100), Activity::working);
  EXPECT_EQ(classify(loaded(), h100), Activity::idle);
  EXPECT_EQ(classify(spinning(), h100), Activity::hung);
  EXPECT_EQ(with(loaded(),
                 [](GpuCounters& c) {
                   c.processes = 0;
                   c.memory_used = units::MiB;
                 }),
            Activity::empty);
}

TEST(Classifier, AnySignOfWorkIsNoHang) {
  EXPECT_EQ(with(spinning(), [](GpuCounters& c) { c.power = 500 * units::W; }), Activity::working);
  EXPECT_EQ(with(spinning(), [](GpuCounters& c) { c.tensor = 0.02; }), Activity::working);
  EXPECT_EQ(with(spinning(), [](GpuCounters& c) { c.floating_point = 0.001; }), Activity::working);
  EXPECT_EQ(with(spinning(), [](GpuCounters& c) { c.memory_utilisation = 0.01; }),
            Activity::working);
  EXPECT_EQ(with(spinning(), [](GpuCounters& c) { c.nvlink = gigabyte_a_second; }),
            Activity::working);
  EXPECT_EQ(with(spinning(), [](GpuCounters& c) { c.utilisation = 0.8; }), Activity::working);
  EXPECT_EQ(with(spinning(), [](GpuCounters& c) { c.sm_clock = 700 * units::MHz; }),
            Activity::working)
      << "at a low clock, that power is work";
}

TEST(Classifier, ACopyOrAnEngineWithNoCounterIsNotIdle) {
  EXPECT_EQ(with(loaded(), [](GpuCounters& c) { c.pcie = gigabyte_a_second; }), Activity::working);
  EXPECT_EQ(with(loaded(), [](GpuCounters& c) { c.power = 300 * units::W; }), Activity::working);
}

TEST(Classifier, AProcessThatAContainerHidesStillCounts) {
  EXPECT_EQ(with(loaded(), [](GpuCounters& c) { c.processes = 0; }), Activity::idle);
}

TEST(Classifier, WhatTheCountersCannotShowIsUnknown) {
  EXPECT_EQ(classify({.processes = 0, .power = 70 * units::W}, h100), Activity::unknown);
  EXPECT_EQ(classify({.utilisation = 1, .power = 150 * units::W}, h100), Activity::unknown);
  EXPECT_EQ(classify({.utilisation = 1, .memory_utilisation = 0}, h100), Activity::unknown);
  EXPECT_EQ(classify(spinning(), {.top_clock = h100.top_clock}), Activity::unknown);
  EXPECT_EQ(classify({.utilisation = 1, .memory_utilisation = 0, .power = 150 * units::W}, h100),
            Activity::hung);
}

TEST(Classifier, GpusThatWaitForTheirJobsCheckpointAreWorking) {
  const GpuCounters saving =
      changed(loaded(), [](GpuCounters& c) { c.pcie = 5 * gigabyte_a_second; });
  EXPECT_THAT(together({{1, saving}, {1, spinning()}, {2, spinning()}}),
              ElementsAre(Activity::working, Activity::working, Activity::hung));
  EXPECT_THAT(together({{1, loaded()}, {1, spinning()}}, gigabyte_a_second),
              ElementsAre(Activity::working, Activity::working));
  EXPECT_THAT(together({{1, training()}, {1, loaded()}, {2, loaded()}}, gigabyte_a_second),
              ElementsAre(Activity::working, Activity::idle, Activity::idle))
      << "the first GPU explains the traffic";
}

TEST(Spells, OnceOnePassesItsThresholdAllOfItCounts) {
  using enum Activity;
  EXPECT_EQ(spells_of({{working, 1}, {idle, 2}, {idle, 2}, {working, 1}}), "working 6");
  EXPECT_EQ(spells_of({{working, 1}, {idle, 3}, {idle, 3}, {working, 1}}),
            "working 1, idle 6, working 1");
  EXPECT_EQ(spells_of({{hung, 4}, {working, 1}, {hung, 4}, {hung, 1}}), "working 5, hung 5");
  EXPECT_EQ(spells_of({{empty, 1}, {idle, 1}, {unknown, 1}}), "empty 1, unknown 2");
}

TEST(Straggler, IsTheGpuThatHeatOrALimitHoldsBelowItsPeersOnAnyNode) {
  std::vector gpus{clocked("a", 0, 0.9, 0, 1), clocked("a", 1, 0.88, 0, 1),
                   clocked("b", 0, 0.91, 0, 1), clocked("b", 1, 0.85, 0, 1)};
  EXPECT_FALSE(find_straggler(gpus)) << "boards differ a little under one cap";
  gpus[3] = clocked("b", 1, 0.6, 0, 0);
  EXPECT_FALSE(find_straggler(gpus)) << "nothing holds it back";
  gpus[3] = clocked("b", 1, 0.63, 0.4, 0.6);
  const Straggler hot = find_straggler(gpus).value();
  EXPECT_EQ(std::tuple(hot.node, hot.index, hot.cause, hot.others),
            std::tuple("b", 1, Restraint::heat, 0));
  EXPECT_NEAR(hot.clock_gap, 0.3, 1e-9);
  gpus[2] = clocked("b", 0, 0.5, 0, 1);
  EXPECT_EQ(find_straggler(gpus).value().cause, Restraint::limit);
  EXPECT_EQ(find_straggler(gpus).value().others, 1);
}

TEST(PublishedCounters, NoWorkingJobIsCalledHung) {
  NEEDS_DATA();
  for (const RecordedSet& set : recorded_sets()) {
    for (const bool has_gpm : {true, false}) {
      const HangCount count = count_hangs(set.workloads, set.envelope, has_gpm);
      EXPECT_GT(count.workloads, 100) << set.name;
      EXPECT_EQ(count.called_hung, 0) << set.name;
      // Most runs are shorter than the threshold, so this is the check that tells.
      EXPECT_LT(count.longest_likeness, SpellThresholds{}.hung_after / 2) << set.name;
    }
  }
}

}  // namespace joulepod::test
