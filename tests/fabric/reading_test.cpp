#include "checking.hpp"

namespace joulepod::test {
namespace {

CheckReport checked_data(const std::string& name, Warnings* warnings = nullptr) {
  return checked({must(read_text_file(in_data("fabric/" + name), 1 << 26)).text}, warnings);
}

TEST(PublishedDumps, EachLinkCountsOnce) {
  NEEDS_DATA();
  struct Counts {
    const char* file;
    int switches;
    int links;
    std::size_t warnings;
  };
  for (const Counts& counts :
       std::initializer_list<Counts>{{"gb200_su_ndr_2025.txt", 40, 1114, 0},
                                     {"edr_with_stderr_2016.txt", 2, 10, 1},
                                     {"full_flag_faked.txt", 8, 18, 0},
                                     {"ibdiagnet_net_dump_excerpt.txt", 9, 8, 0},
                                     {"iblinkinfo_ibsim_degraded.txt", 12, 512, 0},
                                     {"lab_mixed_2021.txt", 2, 16, 0},
                                     {"plafrim_2016.txt", 9, 201, 0},
                                     {"ports_flag.txt", 4, 4, 0},
                                     {"ports_flag2.txt", 5, 3, 0},
                                     {"ports_flag3.txt", 1, 0, 1}}) {
    Warnings warnings;
    const CheckReport report = checked_data(counts.file, &warnings);
    EXPECT_EQ(report.summary.switches, counts.switches) << counts.file;
    EXPECT_EQ(report.summary.links, counts.links) << counts.file;
    EXPECT_EQ(warnings.size(), counts.warnings) << counts.file;
  }
}

TEST(PublishedDumps, TheGb200UnitHasItsKnownFaults) {
  NEEDS_DATA();
  const CheckReport report = checked_data("gb200_su_ndr_2025.txt");
  EXPECT_EQ(report.affected_by(FindingKind::missing_uplink), 558 - 532);
  Words others = findings_of(report);
  std::erase_if(others, [](const std::string& line) { return line.starts_with("missing_uplink"); });
  EXPECT_THAT(others, ::testing::UnorderedElementsAre(
                          finding("missing_switch", {"A09-P1-IBLEAF-03-01"}),
                          finding("rail_swap", {"b08-p1-dgx-08-c01 HCA-5", "HCA-6"}),
                          finding("port_swap", {"06-c07 HCA-2", "06-c08 HCA-2", "LEAF-02-06"}),
                          finding("port_swap", {"06-c02 HCA-1", "port 4"}),
                          finding("port_swap", {"01-c12 HCA-2", "port 11"}),
                          finding("port_swap", {"01-c14 HCA-6", "port 11"}),
                          finding("unnamed_host", {"74 adapters"})));
}

TEST(PublishedDumps, SeleneLacksOnlyCables) {
  NEEDS_DATA();
  const CheckReport report = checked_data("selene_compute_hdr_2021.txt");
  EXPECT_EQ(report.summary.switches, 666);
  EXPECT_EQ(report.summary.links, 12'852);
  EXPECT_EQ(report.summary.compute_hosts, 458);
  EXPECT_EQ(report.summary.cores, 140);
  EXPECT_EQ(report.affected_by(FindingKind::missing_uplink), 13);
  EXPECT_EQ(report.affected_by(FindingKind::missing_spine_link), 16);
  EXPECT_EQ(report.findings.size(), 13 + 16);
}

TEST(PublishedDumps, TheDirectorFabricHasNoRails) {
  NEEDS_DATA();
  const CheckReport report = checked_data("director_hdr_putty_2021.txt");
  EXPECT_EQ(report.summary.switches, 400);
  EXPECT_EQ(report.summary.links, 8723);
  EXPECT_EQ(report.summary.rails, 0);
  EXPECT_EQ(report.affected_by(FindingKind::missing_uplink), 5);
  EXPECT_EQ(report.affected_by(FindingKind::dead_adapter), 3);
  EXPECT_EQ(report.findings.size(), 5 + 3 + 1);
}

TEST(PublishedDumps, HostsAreJudgedAgainstTheirOwnHardware) {
  NEEDS_DATA();
  for (const char* name : {"ibstat_h100_active.txt", "ibstatus_a100_active.txt"}) {
    EXPECT_THAT(findings_of(checked_data(name)), IsEmpty()) << name;
  }
  EXPECT_THAT(findings_of(checked_data("ibstat_h100_some_down.txt")),
              ElementsAre(finding("dead_adapter", {"mlx5_11", "mlx5_5"})));
  Warnings warnings;
  EXPECT_EQ(checked_data("ibstat_a100_ibpanic.txt", &warnings).host_ports, 8);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("mlx5_8")));
}

TEST(Dumps, AnUnreadableLineIsAWarning) {
  const MadeUpFabric fabric(FabricShape{});
  std::string text = fabric.ibnetdiscover();
  text.insert(text.find("[3]\t"),
              "src/query_smp.c:195; umad bad status 110; Connection timed out\n"
              "[17]\n[999]\t\"S-0000000000000002\"[1]\n");
  Warnings warnings;
  const CheckReport report = checked({text}, &warnings);
  EXPECT_EQ(report.summary.links, fabric.cables.size());
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("dump.txt:10: "), HasSubstr("dump.txt:11: "),
                                    HasSubstr("dump.txt:12: ")));
}

TEST(Dumps, OneThatPastingMadeUnreadableIsRefusedWithTheLineAndTheCause) {
  const std::string text =
      "Switch 40 \"S-a1\" # \"leaf1\"\n[1] \"H-c1\"[1] # \"n1 mlx5_0\" lid 2 4xHDR\n";
  for (const auto& [pasted, message] : std::vector<std::pair<std::string, std::string>>{
           {replace_all(text, " ", "\u00a0"), "dump.txt:1: has a no-break space"},
           {replace_all(text, "\"", "\u201d"), "dump.txt:1: has a curly quote"},
           {"Bob wrote:\n> " + replace_all(text, "\n", "\n> "),
            "dump.txt:2: has the \">\" of a quoted mail"}}) {
    Warnings warnings;
    EXPECT_THAT(error_of(check_fabric({.files = {{"dump.txt", pasted}}}, warnings)),
                HasSubstr(message));
  }
}

TEST(Dumps, ColoursChangeNothing) {
  MadeUpFabric fabric({.rails = 4});
  fabric.pull({"node002 mlx5_1"});
  const std::string text = fabric.ibnetdiscover();
  const std::string coloured = replace_all(text, "Switch", "\x1b[01;31m\x1b[KSwitch\x1b[m\x1b[K");
  Warnings warnings;
  EXPECT_THAT(findings_of(checked({coloured}, &warnings)),
              ElementsAre(finding("dead_adapter", {"node002", "leaf02 port 2"})));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST(Dumps, APastedLineThatStillParsesIsAWarning) {
  Warnings warnings;
  checked({"Switch 40 \"S-a1\" # \"leaf1\"\n[1] \"H-c1\"[1] # \"n1\u00a0mlx5_0\" lid 2 4xHDR\n"},
          &warnings);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("dump.txt:2: has a no-break space")));
}

TEST(Dumps, ANodeNameMapNamesAnAdapterOnItsSwitchsLine) {
  const CheckReport report =
      checked({"Switch 40 \"S-a1\" # \"leaf1\"\n[1] \"H-c1\"[1](c1) # \"dgx1 mlx5_0\" lid 2 4xHDR\n"
               "Ca 1 \"H-c1\" # \"MT4123 ConnectX6 Mellanox Technologies\"\n"
               "[1](c1) \"S-a1\"[1] # lid 2 lmc 0 \"leaf1\" lid 1 4xHDR\n"});
  EXPECT_EQ(report.summary.named_hosts, 1);
}

TEST(Dumps, ARoutersPortsAreNotThoseOfTheSwitchBeforeIt) {
  const std::string link = "==( 4X 53.125 Gbps Active/  LinkUp)==>";
  Warnings warnings;
  const CheckReport report =
      checked({fmt::format("Switch: 0xa1 leaf1:\n 1 5[  ] {0} 2 1[  ] \"gateway\" ( )\n"
                           "Router: gateway:\n 0xc1 2 1[  ] {0} 1 5[  ] \"leaf1\" ( )\n",
                           link)},
              &warnings);
  EXPECT_EQ(report.summary.switches, 1);
  EXPECT_EQ(report.summary.links, 1);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST(CableLists, AHostNeedsNoAdapters) {
  MadeUpFabric fabric({.rails = 4});
  std::string list = cable_list_of(fabric);
  for (int rail = 0; rail < 4; ++rail) {
    list = replace_all(list, fmt::format(" mlx5_{},1,", rail), fmt::format(",{},", rail + 1));
  }
  ASSERT_THAT(list, Not(HasSubstr("mlx5")));
  EXPECT_THAT(findings_of(checked({fabric.ibnetdiscover(), list})), IsEmpty());
  fabric.pull({"node002 mlx5_1"});
  EXPECT_THAT(findings_of(checked({fabric.ibnetdiscover(), list})),
              ElementsAre(finding("dead_adapter", {"node002", "leaf02 port 2"})));
}

TEST(Dumps, OneThatIsCutShortShowsNoAbsence) {
  const std::string text = MadeUpFabric(FabricShape{}).ibnetdiscover();
  EXPECT_THAT(findings_of(checked({text.substr(0, text.find("# \"leaf05\"\n") - 40)})),
              ElementsAre(finding("incomplete_dump")));
}

TEST(Dumps, DamageOfAnyKindIsSurvived) {
  const MadeUpFabric small({.hosts_per_unit = 3, .rails = 4, .spines = 2});
  for_all(150, [&] {
    MadeUpFabric fabric = small;
    const auto any_cable = [&]() -> Cable& {
      return fabric.cables[any_int(0, static_cast<int>(fabric.cables.size()) - 1)];
    };
    for (int i = any_int(0, 30); i > 0; --i) {
      std::swap(any_cable().upper, any_int(0, 1) == 0 ? any_cable().upper : any_cable().lower);
    }
    for (int i = any_int(0, 20); i > 0; --i) fabric.pull(Socket(any_cable().upper));
    const CheckReport report = checked(fabric);
    holds(report.summary.links == static_cast<int>(fabric.cables.size()), "each link counts once");
    Warnings warnings;
    const auto compared = check_fabric(
        {.files = {{"a", fabric.ibnetdiscover()}, {"b", cable_list_of(small)}}}, warnings);
    holds(compared && (fabric.cables.size() == small.cables.size() || !compared->findings.empty()),
          "a pulled cable is found");
  });
}

TEST(Dumps, NetDumpLabelsBecomePortNumbers) {
  const std::string header =
      "  # : IB# : Sta : PhysSta : MTU : LWA : LSA : FEC mode : Retran : Neighbor Guid : N# : NLID "
      ": Neighbor Description\n";
  const CheckReport report = checked(
      {"\"MF0;leaf1:MQM9700/U1\", Mellanox, 0xa1, LID 1\n" + header +
       "  1/1/1 : 1 : ACT : LINK UP : 5 : 4x : 100 : RS : NO-RTR : 0xc1 : 1 : 5 : \"n1 mlx5_0\"\n"
       "  1/1/2 : 2 : INI : LINK UP : 5 : 2x : 100 : RS : NO-RTR : 0xc2 : 1 : 6 : \"n2 mlx5_0\"\n"
       "  1/2/1 : 3 : DOWN : POLL : N/A : N/A : N/A : N/A : N/A : : : :\n"
       "  1/17/1 : 33 : ACT : LINK UP : 5 : 4x : 100 : RS : NO-RTR : 0xb1 : 1/2/2 : 2 : \"a:b\"\n\n"
       "\"a:b\", Mellanox, 0xb1, LID 2\n" +
       header +
       "  1/2/2 : 4 : ACT : LINK UP : 5 : 4x : 100 : RS : NO-RTR : 0xa1 : 1/17/1 : 1 : "
       "\"leaf1\"\n"});
  EXPECT_EQ(report.summary.switches, 2);
  EXPECT_EQ(report.summary.links, 3);
  EXPECT_THAT(findings_of(report), AllOf(Contains(finding("inactive_link", {"leaf1 port 2"})),
                                         Contains(finding("narrow_link", {"2xNDR", "n2 mlx5_0"}))));
}

std::string ibstatus_of(const std::string& prefix, const std::vector<int>& rates) {
  std::string text;
  for (std::size_t i = 0; i < rates.size(); ++i) {
    text += fmt::format(
        "{0}Infiniband device 'mlx5_{1}' port 1 status:\n{0}\tstate:\t\t {2}\n"
        "{0}\tphys state:\t {3}\n{0}\trate:\t\t {4} Gb/sec\n{0}\tlink_layer:\t InfiniBand\n{0}\n",
        prefix, i, rates[i] > 0 ? "4: ACTIVE" : "1: DOWN",
        rates[i] > 0 ? "5: LinkUp" : "2: Polling", rates[i]);
  }
  return text;
}

TEST(AdapterStatus, SlowerPortsAreFaultsOnlyWhereTheSetIsShort) {
  EXPECT_THAT(findings_of(checked({ibstatus_of("a: ", {200, 200, 200, 200, 100, 100}) +
                                   ibstatus_of("b: ", {200, 50, 200, 200, 100, 100})})),
              ElementsAre(finding("slow_link", {"b runs below 200 Gb/s on mlx5_1"})));
}

TEST(AdapterStatus, WhatTheDumpShowsIsNotReportedTwice) {
  MadeUpFabric fabric({.rails = 4});
  fabric.pull({"node002 mlx5_1"});
  EXPECT_THAT(
      findings_of(checked({fabric.ibnetdiscover(), ibstatus_of("node002: ", {200, 0, 200, 200})})),
      ElementsAre(finding("dead_adapter", {"leaf02 port 2"})));
}

TEST(AdapterStatus, BenchmarksInTheSameLogAreJudgedToo) {
  EXPECT_THAT(findings_of(checked({ibstatus_of("", {200, 200, 200, 200}) +
                                   "# OSU MPI Latency Test v7.2\n1  25.0\n"})),
              ElementsAre(finding("osu_latency_high")));
}

TEST(OpenSmLog, AFabricThatNoEngineCanRouteIsAnError) {
  const CheckReport report = checked(
      {"0x02 -> osm_ucast_mgr_process: ftree tables configured on all switches\n"
       "0x01 -> osm_ucast_mgr_process: No routing engine able to successfully configure  switch "
       "tables on current fabric\n"});
  EXPECT_THAT(findings_of(report), ElementsAre(finding("routing_failed", {"dump.txt:2"})));
  EXPECT_EQ(report.routing, "");
}

TEST(OpenSmLog, OnlyTheLastRoutingCounts) {
  const auto routed = [](std::string_view engine) {
    return fmt::format("0x02 -> osm_ucast_mgr_process: {} tables configured on all switches\n",
                       engine);
  };
  const std::string failed = "0x01 -> ucast_mgr_route: ftree: cannot build lid matrices\n";
  const auto fallback = ElementsAre(finding("routing_fallback", {"from ftree to minhop"}));
  EXPECT_THAT(findings_of(checked({failed + routed("minhop")})), fallback);
  EXPECT_THAT(findings_of(checked({routed("ftree") + routed("minhop")})), fallback);
  EXPECT_THAT(findings_of(checked({"Fabric topology is not a fat-tree\n" +
                                   replace_all(failed, "ftree", "ar_ftree") + routed("ar_updn")})),
              ElementsAre(finding("routing_fallback", {"from ar_ftree to ar_updn"})));
  EXPECT_THAT(findings_of(checked({failed + routed("minhop") + routed("ftree")})), IsEmpty());
  EXPECT_THAT(findings_of(checked({routed("ftree") + "0x03 -> OpenSM 3.3\n" + routed("minhop")})),
              IsEmpty());
}

}  // namespace
}  // namespace joulepod::test
