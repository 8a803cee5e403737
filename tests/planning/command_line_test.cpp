#include "support/testing.hpp"

namespace joulepod::test {

TEST(CommandLine, EachListedCommandHasHelpThatFitsTheTerminal) {
  std::vector<Words> commands{{}};
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const Finished help = joulepod(commands[i] + Words{"--help"});
    EXPECT_THAT(help.out, HasSubstr("Usage: " + join(Words{"joulepod"} + commands[i], " ")));
    bool listing = false;
    for (const std::string_view line : split(help.out, '\n')) {
      EXPECT_LE(line.size(), 100) << line;
      if (listing && line.size() > 2 && is_letter(line[2]))
        commands.push_back(commands[i] + Words{std::string(split(trim(line), ' ').front())});
      listing = line == "Subcommands:" || (listing && !line.empty());
    }
  }
  EXPECT_GT(commands.size(), 45);
  EXPECT_EQ(joulepod({"help", "profile", "set"}).out, joulepod({"profile", "set", "-h"}).out);
}

TEST(CommandLine, TheFirstUnknownWordIsTheOneNamed) {
  EXPECT_THAT(joulepod({"please", "plan"}).err, HasSubstr("unknown command \"please\""));
  EXPECT_THAT(joulepod({"--site=texas", "when"}).err, HasSubstr("flags come after its name"));
  EXPECT_THAT(joulepod({"pod", "desing"}).err, HasSubstr("did you mean \"design\""));
}

TEST(CommandLine, AFlagAnswersToItsAlias) {
  const auto start_by = [](const std::string& flag) {
    return joulepod({"when", "--duration", "6h", "--power", "40kW", "--site", "germany", "--json",
                     "--earliest", "2024-07-07T00:00Z", flag, "2024-07-07T08:00Z"})
        .json()["deadline"];
  };
  EXPECT_EQ(start_by("--finish-by"), "2024-07-07T08:00:00Z");
  EXPECT_EQ(start_by("--deadline"), "2024-07-07T08:00:00Z");
}

TEST(CommandLine, BashOffersCommandsAndFlagsButNotForAValue) {
  const std::string script =
      joulepod({"completion", "bash"}).out +
      R"(COMP_WORDS=("$0" "$@") COMP_CWORD=$#; _joulepod; printf %s "${COMPREPLY[*]}")";
  const auto offered = [&](const Words& typed) {
    return run(Words{"bash", "-c", script, "joulepod"} + typed).out;
  };
  EXPECT_EQ(offered({"profile", "s"}), "status set");
  EXPECT_EQ(offered({"profile", "set", "--l"}), "--lock");
  EXPECT_EQ(offered({"server", "--config", ""}), "");
  EXPECT_EQ(offered({"run", "--", "python", "--"}), "");
}

}  // namespace joulepod::test
