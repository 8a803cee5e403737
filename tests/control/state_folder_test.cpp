// Nothing stays capped, whatever becomes of a node's state folder.

#include <csignal>
#include <filesystem>
#include <fstream>

#include "support/slurm_cluster.hpp"

namespace joulepod::test {

namespace fs = std::filesystem;

/// Runs a hook in a mount namespace of its own, after the shell command `mounts` on the folder $0.
Finished hook_after(const FakeNode& node, const std::string& mounts, const char* hook,
                    const Words& variables) {
  return run(
      Words{"unshare", "--mount", "sh", "-c", mounts + " && exec \"$@\"", node.path("state")} +
          node.command({"slurm", hook}),
      variables);
}

TEST(StateFolder, ACapIsUndoneAfterTheFolderIsRemovedPutBackOrDamaged) {
  NEEDS_ROOT();
  const std::vector<std::function<void(const FakeNode&)>> faults{
      [](const FakeNode& node) { fs::remove_all(node.path("state")); },
      [](const FakeNode& node) {
        fs::copy_file(node.path("old.json"), node.path("state/journal.json"),
                      fs::copy_options::overwrite_existing);
      },
      [](const FakeNode& node) {
        fs::copy_file(in_source("tests/stored/journal-1.json"), node.path("state/journal.json"),
                      fs::copy_options::overwrite_existing);
      },
      [](const FakeNode& node) {
        // As the first release wrote it.
        JsonInput old = JsonInput::parse(contents_of(node.path("old.json")));
        old.erase("revision");
        std::ofstream(node.path("state/journal.json")) << old;
      },
      [](const FakeNode& node) { std::ofstream(node.path("state/journal.json")) << "{\"vers"; }};
  for (const auto& fault : faults) {
    const FakeNode node("h100", 2);
    node.run({"profile", "clear"});
    fs::copy_file(node.path("state/journal.json"), node.path("old.json"));
    node.prolog("1", "0", "225W");
    node.prolog("2", "1", "max-q-inference");
    node.use_joules(0, 7);
    fault(node);
    EXPECT_EQ(node.status()["gpus"][0]["baseline"]["power_limit_w"], 700);
    for (const char* job : {"1", "2"}) EXPECT_EQ(node.epilog(job).err, "");
    EXPECT_EQ(node.limits()[0], 700);
    EXPECT_FALSE(node.board(1).lock);
    EXPECT_EQ(node.receipt("1")["gpu_energy_j"], 7);
  }
}

TEST(StateFolder, TheAgentServesUsersAgainAfterItIsRemoved) {
  NEEDS_ROOT();
  const FakeNode node("h100", 1);
  node.prolog("1", "0");
  const auto agent = node.start_agent();
  fs::rename(node.path("state"), node.path("gone"));
  fs::remove_all(node.path("gone"));
  EXPECT_TRUE(eventually([&] {
    return run(node.command_as_nobody({"profile", "set", "max-q-training"})).status == 0;
  }));
  EXPECT_EQ(node.limits()[0], max_q_h100_watts);
}

TEST(StateFolder, OneThatIsReadOnlyOrFullLeavesNoCapOnAndEachUserPaysForTheirOwn) {
  NEEDS_ROOT();
  for (const char* mounts :
       {R"(mount --bind -o ro "$0" "$0")",
        R"(cp -a "$0/." "$0.copy" && mount -t tmpfs -o size=1m none "$0" && cp -a "$0.copy/." "$0")"
        R"( && ! cat /dev/zero > "$0/filler" 2> /dev/null)"}) {
    const FakeNode node("h100", 1);
    node.prolog("1", "0", "225W");
    node.use_joules(0, 10);
    EXPECT_THAT(hook_after(node, mounts, "epilog", hook_variables("1", "0", "")).err,
                HasSubstr("lasts only until a reboot"));
    EXPECT_EQ(node.limits()[0], 700);
    hook_after(node, mounts, "prolog", hook_variables("2", "0", ""));
    node.use_joules(0, 30);

    node.run({"profile", "clear"});
    EXPECT_EQ(node.limits()[0], 700) << "the ended job's cap does not return";
    node.epilog("2");
    EXPECT_EQ(node.receipt("1")["gpu_energy_j"], 10);
    EXPECT_EQ(node.receipt("2")["gpu_energy_j"], 30);
  }
}

TEST(StateFolder, AnEpilogThatCanWriteNothingAtAllIsStillRemembered) {
  const FakeNode node("h100", 1);
  node.prolog("1", "0", "225W");
  run(Words{"sh", "-c", "trap '' XFSZ; ulimit -f 0; exec \"$@\"", "sh"} +
          node.command({"slurm", "epilog"}),
      hook_variables("1", "0", ""));
  node.run({"profile", "clear"});
  EXPECT_EQ(node.limits()[0], 700);
  EXPECT_EQ(node.receipt("1")["end_estimated"], true);
}

TEST(StateFolder, ADamagedLedgerIsSetAsideAndMeteringGoesOn) {
  const FakeNode node("h100", 1);
  node.prolog("1", "0");
  const std::string rubbish(8192, 'x');
  std::ofstream(node.path("state/ledger.sqlite")) << rubbish;
  node.use_joules(0, 5);
  EXPECT_EQ(node.epilog("1").err, "");
  EXPECT_EQ(node.receipt("1")["gpu_energy_j"], 5);
  EXPECT_THAT(contents_of(node.path("state/joulepod.log")), HasSubstr("was damaged"));
  EXPECT_TRUE(
      std::ranges::any_of(fs::directory_iterator(node.path("state")),
                          [&](const auto& file) { return contents_of(file.path()) == rubbish; }));
}

TEST(StateFolder, UsageThatTheLedgerCannotTakeDoesNotGrowTheJournalAndIsNotLost) {
  const FakeNode node;
  fs::create_directories(node.path("state/ledger.sqlite"));
  for (int gpu = 1; gpu < 8; ++gpu) node.prolog(std::to_string(900 + gpu), std::to_string(gpu));
  for (int job = 1; job <= 20; ++job) {
    node.prolog(std::to_string(job), "0");
    node.use_joules(0, 1);
    node.epilog(std::to_string(job));
  }
  const JsonInput journal = JsonInput::parse(contents_of(node.path("state/journal.json")));
  EXPECT_GT(journal["meter"]["sequence"], 300);
  EXPECT_LT(journal["meter"]["outbox"]["rows"].size(), 200);

  fs::remove(node.path("state/ledger.sqlite"));
  for (int gpu = 1; gpu < 8; ++gpu) node.epilog(std::to_string(900 + gpu));
  EXPECT_EQ(node.run({"report", "--json"}).json()["total"]["gpu_energy_j"], 20);
}

}  // namespace joulepod::test
