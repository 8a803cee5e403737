// A program checks the sections of the config that it uses, and `doctor` checks them all.

#include "support/fake_node.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

TEST(ConfigSections, AMistakeInAnothersSectionStopsNoProfile) {
  for (const char* mistake :
       {"[budget]\nleese = \"60s\"", "[budget]\nlease = \"soon\"", "[budget]\nlease = 60s",
        "[starts]\nenabled = \"yes", "[server]\nurl = \"ftp://x\"", "[site]\npeu = 1.2",
        "[accounting.nodes]\n\"dgx[1-\" = \"dgx-h100\""}) {
    SCOPED_TRACE(mistake);
    const FakeNode node;
    node.configure(mistake);
    EXPECT_EQ(node.prolog("1", "0", "max-q-training").err, "");
    EXPECT_EQ(node.run({"profile", "set", "400W", "--gpus", "1"}).status, 0);
    EXPECT_EQ(node.limits()[0], max_q_h100_watts);
    EXPECT_EQ(node.limits()[1], 400);

    const JsonInput config = node.run({"doctor", "--json"}).json()["checks"][0];
    EXPECT_EQ(config["severity"], "error");
    EXPECT_THAT(config["message"].get<std::string>(), HasSubstr("config.toml:"));
  }
}

TEST(ConfigSections, TheAgentStartsWithAMistakeInTheBudget) {
  const FakeNode node;
  node.configure("[node]\ndefault_profile = \"400W\"\n[budget]\nlease = 60s");
  const auto agent = node.start_agent();
  EXPECT_TRUE(eventually([&] { return node.limits()[7] == 400; }));
}

TEST(ConfigSections, TheServerChecksItsOwnAndNotTheNodes) {
  const TempDir folder;
  const auto make_token = [&](const std::string& config) {
    return joulepod({"server", "token", "create", "ada", "--role", "viewer", "--state-dir",
                     folder / "state", "--config", folder.write("config.toml", config)});
  };
  EXPECT_EQ(make_token("[meter]\nbucket = 15min\n[slurm]\nenabld = true").status, 0);
  const Finished refused = make_token("[meter]\nbucket = 15min\n[budget]\nleese = \"60s\"");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("config.toml:4: unknown key \"leese\" in [budget]"));
}

TEST(ConfigSections, WhatBelongsToNoSectionStopsEveryProgram) {
  const FakeNode node;
  node.configure("[budget]\nlease = \"60s\"\n[nod]\nobserve = true");
  const Finished refused = node.run({"profile", "set", "400W"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("did you mean \"node\""));
  EXPECT_EQ(node.writes(), 0);
}

TEST(ConfigSections, ASectionMayBeWrittenInAnyWayThatTomlAllows) {
  for (const char* text : {"node.default_profile = \"400W\"\nbudget.lease = \"60s\"",
                           "node = { default_profile = \"400W\" }",
                           "[budget]\nprotected_partitions = [\n  \"a\",\n]\n  [ \"node\" ] # "
                           "ours\ndefault_profile = \"400W\""}) {
    const FakeNode node;
    const TempDir folder;
    const Finished status = joulepod(
        {"profile", "status", "--json", "--config", folder.write("config.toml", text),
         "--state-dir", folder / "state", "--nvml-library", node.path("libnvidia-ml.so.1")});
    EXPECT_EQ(status.json()["gpus"][0]["profile"], "400W") << text << status.err;
  }
}

}  // namespace joulepod::test
