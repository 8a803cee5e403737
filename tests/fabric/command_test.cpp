#include "checking.hpp"

namespace joulepod::test {
namespace {

class PodCommands : public ::testing::Test {
 protected:
  [[nodiscard]] std::string dump() const {
    return folder.write("dump.txt", fabric.ibnetdiscover());
  }

  [[nodiscard]] std::string job() const {
    return folder.write("job.toml",
                        "[model]\npreset = \"llama3-8b\"\n[training]\ngpus = 128\nseq_len = 4096\n"
                        "global_batch = 128\nsteps = 20000\n[plan]\nsite = \"california\"\n");
  }

  TempDir folder;
  MadeUpFabric fabric{FabricShape{}};
};

TEST_F(PodCommands, TheStatusSaysWhetherThereAreErrors) {
  const Finished sound = joulepod({"pod", "check", dump()});
  EXPECT_EQ(sound.status, 0) << sound.err;
  EXPECT_THAT(sound.out,
              AllOf(::testing::StartsWith("Passed"), HasSubstr(" 20: 16 leaf, 4 spine")));

  fabric.pull({"node011 mlx5_2"});
  const Finished faulty = joulepod({"pod", "check", dump(), "--json"});
  EXPECT_EQ(faulty.status, 1);
  const JsonInput first = faulty.json()["findings"][0];
  EXPECT_EQ(first["severity"], "error");
  EXPECT_EQ(first["host"], "node011");
  EXPECT_EQ(first["switch"], "leaf11");
  EXPECT_EQ(first["port"], 3);

  const Finished other = joulepod({"pod", "check", folder.write("notes.txt", "hello\n")});
  EXPECT_EQ(other.status, 2);
  EXPECT_THAT(other.err, AllOf(HasSubstr("notes.txt"), HasSubstr("ibnetdiscover")));
}

TEST_F(PodCommands, ADumpMayHaveCrlfAndAShellPromptBeforeIt) {
  fabric.pull({"node011 mlx5_2"});
  for (const std::string prompt : {"[root@ufm1 ~]# ", "> ", "\x1b[32mufm1\x1b[m$ "}) {
    const std::string text =
        replace_all(prompt + "ibnetdiscover\n" + fabric.ibnetdiscover(), "\n", "\r\n");
    EXPECT_THAT(
        findings_of(joulepod({"pod", "check", folder.write("dump.txt", text), "--json"}).json()),
        ElementsAre(finding("dead_adapter", {"node011", "leaf11 port 3"})));
  }
}

TEST_F(PodCommands, NamesStayTextOnThePageAndInTheTerminal) {
  fabric.pull({"node011 mlx5_2"});
  fabric.rename("leaf11", "<script>\x1b[2J");
  const Finished done = joulepod({"pod", "check", dump(), "--html", folder / "report.html"});
  EXPECT_THAT(done.out, AllOf(HasSubstr("<script>"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(contents_of(folder / "report.html"),
              AllOf(HasSubstr("&#60;script&#62;"), HasSubstr("<svg"), Not(HasSubstr("<script"))));
}

TEST_F(PodCommands, FaultsHaveAPriceAndSoundLinksHaveNone) {
  const auto priced = [&] {
    return joulepod({"pod", "check", dump(), "--job", job(), "--json"}).json()["job"];
  };
  EXPECT_EQ(priced()["slowdown"], 0);
  fabric.at({"node003 mlx5_0"}).rate = "2xHDR";
  const JsonInput half = priced();
  fabric.at({"node003 mlx5_0"}).rate = "1xHDR";
  const JsonInput quarter = priced();
  for (const char* key : {"slowdown", "extra_energy_kwh", "extra_carbon_kg"}) {
    EXPECT_GT(half[key], 0) << key;
    EXPECT_GT(quarter[key], half[key]) << key;
  }
}

TEST_F(PodCommands, PredictUsesTheLinksAsTheyAre) {
  const auto step_time = [&] {
    const Finished written = joulepod({"pod", "topology", dump(), "--output", folder / "out"});
    EXPECT_EQ(written.status, 0) << written.err;
    return joulepod({"predict", job(), "--cluster", folder / "out/cluster.toml", "--json"})
        .json()["runs"][0]["step_s"]
        .get<double>();
  };
  const double sound = step_time();
  EXPECT_THAT(contents_of(folder / "out/topology.conf"), HasSubstr("Nodes=node[009-016]"));
  fabric.at({"node003 mlx5_0"}).rate = "1xHDR";
  EXPECT_GT(step_time(), sound);
}

TEST_F(PodCommands, ADomainThatSlurmMayNotKnowIsWarnedOf) {
  const std::string text = replace_all(fabric.ibnetdiscover(), " mlx5_", ".lab mlx5_");
  EXPECT_THAT(joulepod({"pod", "topology", folder.write("dump.txt", text)}).err,
              HasSubstr("NodeName"));
}

TEST_F(PodCommands, TheClusterFileHasTheAdaptersRate) {
  joulepod({"pod", "topology", dump(), "--system", "dgx-h100", "--output", folder.path()});
  EXPECT_THAT(contents_of(folder / "cluster.toml"), HasSubstr("nic = \"200Gb/s\""));
  EXPECT_EQ(joulepod({"predict", job(), "--cluster", folder / "cluster.toml"}).status, 0);
}

TEST_F(PodCommands, APodWithItsOwnNamesIsComparedByItsCounts) {
  fabric.rename("leaf", "l");
  const JsonInput json =
      joulepod({"pod", "check", dump(), "--cluster", "dgx-h100:64", "--json"}).json();
  EXPECT_THAT(findings_of(json), ElementsAre(finding("design_mismatch", {"16 hosts instead of 64"}),
                                             finding("slow_link", {"256 links", "4xNDR"})));
}

TEST_F(PodCommands, EveryDesignPassesItsOwnCheck) {
  for (const char* cluster : {"dgx-a100:20", "dgx-a100:141", "dgx-h100:33", "dgx-h100:127",
                              "dgx-h100:257", "dgx-b300:144", "dgx-gb200:144", "dgx-gb200:290"}) {
    ASSERT_EQ(joulepod({"pod", "design", "--cluster", cluster, "--output", folder.path()}).status,
              0);
    const Finished done = joulepod({"pod", "check", folder / "fabric.net", "--json"});
    EXPECT_THAT(findings_of(done.json()), IsEmpty()) << cluster;
  }
}

TEST_F(PodCommands, BenchmarksAreJudgedInTheSameReport) {
  const std::string slow = folder.write("osu.txt",
                                        "# OSU MPI Bandwidth Test v7.2\n# Size      Bandwidth "
                                        "(MB/s)\n2097152   6000.00\n4194304   6100.00\n");
  const Finished done = joulepod({"pod", "check", dump(), slow, "--json"});
  EXPECT_EQ(done.status, 1) << done.err;
  EXPECT_EQ(done.json()["benchmarks"].size(), 1);
  EXPECT_EQ(done.json()["findings"].size(), 1);
}

TEST_F(PodCommands, AToolThatFailsIsQuoted) {
  folder.write("bin/ibnetdiscover", "#!/bin/sh\necho \"can't open UMAD port\" >&2\nexit 255\n");
  const Finished done = joulepod({"pod", "check"}, {"PATH=" + folder / "bin"});
  EXPECT_EQ(done.status, 1);
  EXPECT_THAT(done.err, HasSubstr("can't open UMAD port"));
}

TEST_F(PodCommands, IbdiagnetIsReadFromItsFolder) {
  folder.write("bin/ibdiagnet", R"(#!/bin/sh
{ echo '"leaf1", Mellanox, 0xa1, LID 1'
  echo '# : IB# : Sta : LWA : LSA : Neighbor Guid : N# : Neighbor Description'
  echo '1 : 1 : ACT : 4x : 50 : 0xc1 : 1 : "n1 mlx5_0"'; } >"$2/ibdiagnet2.net_dump"
exit 1
)");
  const Finished done =
      joulepod({"pod", "check", "--run", "ibdiagnet", "--json"}, {"PATH=" + folder / "bin"});
  EXPECT_EQ(done.json()["summary"]["links"], 1);
}

}  // namespace
}  // namespace joulepod::test
