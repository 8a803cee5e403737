#include "support/fake_node.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

using ::testing::Each;

TEST(Profile, IsEmulatedOnAnH100AndRestored) {
  const FakeNode node;
  EXPECT_THAT(node.run({"profile", "set", "max-q-training"}).out,
              AllOf(HasSubstr("emulated"), HasSubstr("simulated")));
  EXPECT_THAT(node.limits(), Each(max_q_h100_watts));
  const int writes = node.writes();
  node.run({"profile", "set", "max-q-training"});
  EXPECT_EQ(node.writes(), writes);

  node.run({"profile", "set", "max-q-inference", "--gpus", "1"});
  EXPECT_EQ(node.limits()[1], 700);
  EXPECT_EQ(node.board(1).lock.value().high / units::MHz, 1785);
  EXPECT_EQ(node.run({"profile", "restore"}).status, 0);
  EXPECT_THAT(node.limits(), Each(700));
  EXPECT_FALSE(node.board(1).lock);
}

TEST(Profile, IsNativeOnAB200WithEitherCall) {
  for (const char* driver : {"fake-nvml", "fake-nvml-570"}) {
    const FakeNode node("b200", 2, driver);
    node.change(1, [](fake::Board& board) { board.requested = nvml::Mask::of({13}); });
    node.run({"profile", "set", "max-q-training"});
    EXPECT_THAT(node.board(1).requested.ids(), ElementsAre(1, 7));
    EXPECT_THAT(node.run({"profile", "set", "max_p,max_q,6"}).out,
                HasSubstr("max_q conflicts with max_p"));
    EXPECT_THAT(node.board(0).requested.ids(), ElementsAre(0, 6));
    EXPECT_EQ(node.status()["gpus"][0]["method"], "native");
    EXPECT_THAT(node.limits(), Each(1000));
    EXPECT_EQ(node.run({"profile", "clear"}).status, 0);
    EXPECT_THAT(node.board(0).requested.ids(), IsEmpty());
    EXPECT_THAT(node.board(1).requested.ids(), ElementsAre(13));
  }
}

TEST(Profile, AMissingSymbolDisablesOnlyItsFeature) {
  const FakeNode node("b200", 1, "fake-nvml-old");
  EXPECT_EQ(node.run({"profile", "set", "max-q-inference"}).status, 0);
  EXPECT_EQ(node.status()["gpus"][0]["method"], "emulated");
  EXPECT_LT(node.limits()[0], 1000);
}

TEST(Profile, AGpuBeforeVoltaGetsACapInPlaceOfAClockLock) {
  const FakeNode node("h100", 1);
  node.change(0, [](fake::Board& board) { board.architecture = nvml::volta - 1; });
  EXPECT_EQ(node.run({"profile", "set", "max-q-inference"}).status, 0);
  EXPECT_EQ(node.limits()[0], max_q_h100_watts);
}

TEST(Profile, ListWrapsALongDescription) {
  const FakeNode node("h100", 1);
  node.configure(fmt::format("[profile.night]\ncap = \"400W\"\ndescription = \"{}\"",
                             join(Words(30, "quiet"), " ")));
  const std::string text = node.run({"profile", "list"}).out;
  EXPECT_THAT(text, HasSubstr("defined: 400 W"));
  for (const std::string_view line : split(text, '\n')) EXPECT_LE(line.size(), 100) << line;
}

TEST(Profile, ADryRunChangesNothingAnywhere) {
  const FakeNode node;
  EXPECT_THAT(node.run({"profile", "set", "max-q-training", "--dry-run"}).out,
              HasSubstr("would have 655 W"));
  EXPECT_FALSE(file_exists(node.path("state/journal.json")));
  node.run({"profile", "set", "max-q-training"});
  const int writes = node.writes();
  for (const char* action : {"clear", "restore"})
    EXPECT_THAT(node.run({"profile", action, "--dry-run"}).out, HasSubstr("would have 700 W"));
  EXPECT_EQ(node.writes(), writes);
  EXPECT_EQ(node.status()["gpus"][0]["profile"], "max-q-training");
}

TEST(Profile, TheConfigDefinesMoreForEachModel) {
  const FakeNode node("h100", 1);
  node.change(0, [](fake::Board& board) { board.limit = 600 * units::W; });
  node.configure(R"(
[profile.quiet]
cap = "50%"
[profile.quiet.gpu.H100]
cap = "400W"
clock = "1500MHz"
[profile.quiet.gpu.B200]
native = ["max_q"]
[profile.high]
cap = "700W"
[profile.boost]
cap = "700W"
above_baseline = true)");
  EXPECT_THAT(node.run({"profile", "list"}).out, HasSubstr("defined: 400 W, up to 1500 MHz"));
  for (const auto& [name, watts] :
       {std::pair{"quiet", 400}, {"high", 600}, {"boost", 700}, {"max-p-training", 600}}) {
    node.run({"profile", "set", name});
    EXPECT_EQ(node.limits()[0], watts) << name;
  }
  const Finished misspelt = node.run({"profile", "set", "quite"});
  EXPECT_EQ(misspelt.status, 2);
  EXPECT_THAT(misspelt.err, HasSubstr("\"quiet\""));
}

TEST(Profile, ResetsOnlyALockThatItSet) {
  const FakeNode node("h100", 1);
  const ClockRange own{1200 * units::MHz, 1900 * units::MHz};
  node.change(0, [&](fake::Board& board) { board.lock = own; });
  node.run({"profile", "set", "max-q-training"});
  node.inject("SetGpuLockedClocks", nvml::no_permission);
  EXPECT_EQ(node.run({"profile", "set", "max-q-inference"}).status, 1);
  node.inject("", 0);
  node.run({"profile", "restore"});
  EXPECT_EQ(node.board(0).lock, own);

  node.configure("[baseline.gpu.H100]\nclock = [\"1200MHz\", \"1900MHz\"]");
  node.run({"profile", "set", "max-q-inference"});
  EXPECT_EQ(node.board(0).lock, (ClockRange{own.low, 1785 * units::MHz}));
  node.run({"profile", "restore"});
  EXPECT_EQ(node.board(0).lock, own);
}

TEST(Profile, ADefaultSurvivesARebootAndCanComeFromAnImagesConfig) {
  const FakeNode node("h100", 2);
  node.configure("[node]\ndefault_profile = \"max-q-training\"");
  node.run({"profile", "set", "max-q-inference", "--gpus", "1"});
  node.reboot();
  const auto agent = node.start_agent();
  EXPECT_THAT(node.limits(), ElementsAre(max_q_h100_watts, 700));
  EXPECT_TRUE(node.board(1).lock);

  node.run({"profile", "restore"});
  node.prolog("1", "0");
  EXPECT_THAT(node.limits(), Each(700));
  node.run({"profile", "clear"});
  EXPECT_THAT(node.limits(), Each(max_q_h100_watts));
}

TEST(Profile, StatusNamesTheWinnerAndWhyOthersLost) {
  const FakeNode node("h100", 1);
  node.run({"profile", "set", "max-q-training", "--lock"});
  node.prolog("7", "0", "max-p-training");
  EXPECT_EQ(node.limits()[0], max_q_h100_watts);
  EXPECT_THAT(node.status()["gpus"][0]["notes"].dump(),
              AllOf(HasSubstr("job 7"), HasSubstr("locked")));
  EXPECT_THAT(contents_of(node.path("jobs/7/status")),
              AllOf(HasSubstr("applied=max-q-training"), HasSubstr("locked")));
  node.run({"profile", "set", "max-q-training"});
  EXPECT_EQ(node.limits()[0], 700);
}

TEST(Profile, AWriteThatDoesNotTakeIsAFailure) {
  const FakeNode node("h100", 2);
  node.change(0, [](fake::Board& board) { board.ignores_writes = true; });
  const Finished done = node.run({"profile", "set", "max-q-training"});
  EXPECT_EQ(done.status, 1);
  EXPECT_THAT(done.err, HasSubstr("GPU 0: it was set to 655 W, but reads back as 700 W"));
  EXPECT_THAT(node.limits(), ElementsAre(700, max_q_h100_watts));
}

TEST(Profile, ANodeThatObservesIsNeverWrittenTo) {
  const FakeNode node;
  node.configure("[node]\nobserve = true\ndefault_profile = \"max-q-training\"");
  const auto agent = node.start_agent();
  node.prolog("1", "0", "max-q-inference");
  node.use_joules(0, 5);
  node.run({"run", "--profile", "max-q-training", "--gpus", "1", "--", "true"});
  node.epilog("1");
  node.run({"profile", "restore"});
  EXPECT_EQ(node.writes(), 0);
  EXPECT_EQ(node.receipt("1")["gpu_energy_j"], 5);
  EXPECT_EQ(node.receipt("1")["profile"], "default");
}

}  // namespace joulepod::test
