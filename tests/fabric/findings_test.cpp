#include "checking.hpp"

namespace joulepod::test {
namespace {

constexpr FabricShape three_tiers{.units = 4, .rails = 4, .units_per_group = 2};

/// Each fault must give the same one finding from the pattern and from the cable list.
class Faults : public ::testing::TestWithParam<bool> {
 protected:
  void start_with(const FabricShape& shape) {
    plan = MadeUpFabric(shape);
    fabric = plan;
  }

  [[nodiscard]] CheckReport report() const {
    return GetParam() ? checked({fabric.ibnetdiscover(), cable_list_of(plan)}) : checked(fabric);
  }
  [[nodiscard]] Words found() const { return findings_of(report()); }

  MadeUpFabric plan{FabricShape{}};
  MadeUpFabric fabric = plan;
};

INSTANTIATE_TEST_SUITE_P(By, Faults, ::testing::Bool(),
                         [](const auto& each) { return each.param ? "CableList" : "Pattern"; });

TEST_P(Faults, NoneInASoundFabric) {
  EXPECT_THAT(found(), IsEmpty());
  start_with(three_tiers);
  EXPECT_THAT(found(), IsEmpty());
  EXPECT_EQ(report().summary.cores, 16);
}

TEST_P(Faults, APulledUplink) {
  fabric.pull({"leaf03", 11});
  EXPECT_THAT(found(),
              ElementsAre(finding("missing_uplink", {"leaf03", "port 11 to spine02 port 5"})));
  EXPECT_DOUBLE_EQ(report().capacity.health.uplinks, 7.0 / 8);
  EXPECT_EQ(report().capacity.oversubscription, 1);
}

TEST_P(Faults, BothCablesOfATransceiver) {
  fabric.pull({"leaf03", 11});
  fabric.pull({"leaf03", 12});
  EXPECT_THAT(found(), ElementsAre(finding("missing_uplink", {"leaf03", "ports 11 and 12"})));
}

TEST_P(Faults, APulledCoreLink) {
  start_with(three_tiers);
  fabric.pull({"spine06", 7});
  EXPECT_THAT(found(),
              ElementsAre(finding("missing_spine_link", {"spine06", "port 7 to core07 port 2"})));
}

TEST_P(Faults, APulledHostCable) {
  fabric.pull({"node011 mlx5_2"});
  EXPECT_THAT(found(),
              ElementsAre(finding("dead_adapter", {"node011", "mlx5_2 to leaf11 port 3"})));
  EXPECT_EQ(report().capacity.health.rail, 0.5);
}

TEST_P(Faults, ANarrowLinkAndASlowOne) {
  fabric.at({"node003 mlx5_0"}).rate = "1xHDR";
  fabric.at({"leaf02", 9}).rate = "4xEDR";
  EXPECT_THAT(found(), ElementsAre(finding("narrow_link", {"node003 mlx5_0", "leaf01 port 3"}),
                                   finding("slow_link", {"leaf02 port 9", "spine01 port 3"})));
  EXPECT_EQ(report().capacity.health.rail, 0.25);
}

TEST_P(Faults, ASwitchThatIsSlowOnEveryPort) {
  for (int port = 1; port <= 16; ++port) fabric.at({"leaf05", port}).rate = "4xEDR";
  EXPECT_THAT(found(), ElementsAre(finding("slow_link", {"16 links of leaf05"})));
}

TEST_P(Faults, ARailSwap) {
  fabric.cross({"node002 mlx5_4"}, {"node002 mlx5_6"});
  EXPECT_THAT(found(), ElementsAre(finding("rail_swap", {"node002 mlx5_4", "node002 mlx5_6"})));
  EXPECT_EQ(report().findings[0].action, "Exchange the cables at leaf07 port 2 and leaf05 port 2.");
}

TEST_P(Faults, APortSwap) {
  fabric.cross({"node002 mlx5_4"}, {"node005 mlx5_4"});
  EXPECT_THAT(found(), ElementsAre(finding("port_swap", {"node002", "node005", "leaf05"})));
  EXPECT_EQ(report().count(Severity::error), 0);
}

TEST_P(Faults, ASwapBetweenUnits) {
  fabric.cross({"node002 mlx5_4"}, {"node012 mlx5_4"});
  EXPECT_THAT(found(), ElementsAre(finding("wrong_leaf", {"node002", "node012"})));
}

TEST_P(Faults, ACableInAFreePort) {
  fabric.at({"node002 mlx5_4"}).upper.port = 40;
  EXPECT_THAT(found(), ElementsAre(finding("wrong_port", {"leaf05 port 40 instead of port 2"})));
}

TEST_P(Faults, AnUplinkSwap) {
  fabric.cross({"leaf01", 9}, {"leaf02", 11});
  EXPECT_THAT(found(), ElementsAre(finding("uplink_swap", {"leaf01 port 9", "leaf02 port 11"})));
}

TEST_P(Faults, AnyOneSwitchThatIsOff) {
  for (const FabricShape& shape : {FabricShape{}, three_tiers}) {
    for (const char* name :
         {"leaf01", "leaf04", "leaf11", "leaf16", "spine01", "spine02", "spine04"}) {
      start_with(shape);
      fabric.power_off(name);
      EXPECT_THAT(found(), ElementsAre(finding("missing_switch", {name}))) << shape.rails;
    }
  }
  start_with(three_tiers);
  fabric.power_off("core06");
  EXPECT_THAT(found(), ElementsAre(finding("missing_switch", {"core06"})));
}

TEST_P(Faults, ALeafOfALoneUnit) {
  for (const char* name : {"leaf01", "leaf03", "leaf08"}) {
    start_with({.units = 1});
    fabric.power_off(name);
    EXPECT_THAT(found(), ElementsAre(finding("missing_switch", {"node001"}))) << name;
    EXPECT_EQ(report().capacity.health.rail, 0.5);
  }
}

TEST_P(Faults, ALeafThatLostItsOnlyHostIsNotMissing) {
  for (int host = 10; host <= 16; ++host) plan.power_off(fmt::format("node{:03}", host));
  fabric = plan;
  fabric.pull({"node009 mlx5_2"});
  EXPECT_THAT(found(), ElementsAre(finding("dead_adapter", {"node009", "leaf11 port 1"})));
}

TEST_P(Faults, UnnamedHostsAreOneWarningAndNotDead) {
  fabric.rename("node004 ", "MT4123 ConnectX6   Mellanox Technologies|");
  fabric.rename("node009", "localhost");
  fabric.rename("node010 mlx5_1", "MT4123 ConnectX6   Mellanox Technologies|x");
  EXPECT_THAT(found(), ElementsAre(finding("unnamed_host", {"17 adapters"})));
  EXPECT_EQ(report().summary.compute_hosts, 16);
}

TEST_P(Faults, OtherAdapterNamesAreNoFault) {
  for (int rail = 7; rail >= 0; --rail) {
    const auto rename = [&](std::string_view host, std::string_view style, int number) {
      fabric.rename(fmt::format("{} mlx5_{}", host, rail),
                    fmt::format("{} {}{}", host, style, number));
    };
    rename("node001", "HCA-", rail + 1);
    rename("node002", "mlx5_", 2 * rail);
    rename("node003", "ibp", 10 * rail + 9);
  }
  EXPECT_THAT(found(), IsEmpty());
}

TEST_P(Faults, AnyFewFaultsGiveOneFindingEach) {
  for_all(40, [&] {
    start_with({.units = any_int(2, 3), .rails = 4 * any_int(1, 2)});
    // Each kind of fault has a host or a switch of its own.
    const auto adapter = [](int host, int rail) {
      return Socket{fmt::format("node{:03} mlx5_{}", host, rail)};
    };
    const int rail = any_int(0, 3);
    const int faults = any_int(0, 63);
    if ((faults & 1) != 0) fabric.pull(adapter(1, any_int(0, 3)));
    if ((faults & 2) != 0) fabric.cross(adapter(2, rail), adapter(2, (rail + any_int(1, 3)) % 4));
    if ((faults & 4) != 0) fabric.cross(adapter(3, rail), adapter(any_int(4, 8), rail));
    if ((faults & 8) != 0) fabric.at(adapter(any_int(9, 16), rail)).rate = "2xHDR";
    if ((faults & 16) != 0) fabric.pull({"leaf02", any_int(9, 16)});
    if ((faults & 32) != 0) fabric.cross({"leaf05", any_int(9, 12)}, {"leaf07", any_int(13, 16)});
    const Words lines = found();
    holds(static_cast<int>(lines.size()) == std::popcount(static_cast<unsigned>(faults)),
          join(lines, "\n"));
  });
}

TEST(Pattern, AnEmptySlotAndAnEmptyUnitAreNoFault) {
  MadeUpFabric fabric({.units = 3});
  fabric.power_off("node003");
  for (int host = 17; host <= 24; ++host) fabric.power_off(fmt::format("node{:03}", host));
  const CheckReport report = checked(fabric);
  EXPECT_THAT(findings_of(report), IsEmpty());
  EXPECT_EQ(report.summary.leaves, 24);
}

TEST(Pattern, ServiceHostsAreNotJudgedAsCompute) {
  MadeUpFabric fabric(FabricShape{});
  fabric.cables.push_back({{"ufm1 mlx5_0"}, {"leaf03", 30}, "4xEDR"});
  fabric.cables.push_back({{"ufm1 mlx5_1"}, {"leaf04", 30}, "4xEDR"});
  fabric.cables.push_back({{"login mlx5_0"}, {"spine01", 60}});
  const CheckReport report = checked(fabric);
  EXPECT_THAT(findings_of(report), IsEmpty());
  EXPECT_EQ(report.summary.spines, 4);
  EXPECT_EQ(report.summary.compute_hosts, 16);
}

TEST(Pattern, AUnitOfHostsWithFewerAdaptersIsOtherHardware) {
  MadeUpFabric fabric(FabricShape{});
  for (const char* leaf : {"leaf13", "leaf14", "leaf15", "leaf16"}) fabric.power_off(leaf);
  EXPECT_THAT(findings_of(checked(fabric)), IsEmpty());
}

TEST(Pattern, AStorageFabricIsNotJudgedAsRails) {
  MadeUpFabric fabric({.rails = 2});
  fabric.cross({"node002 mlx5_0"}, {"node002 mlx5_1"});
  EXPECT_THAT(findings_of(checked(fabric)), ElementsAre(finding("rail_swap"))) << "no servers yet";
  fabric.rename("node016", "oss1");
  EXPECT_THAT(findings_of(checked(fabric)), IsEmpty());
  EXPECT_EQ(checked(fabric).summary.rails, 0);
  EXPECT_THAT(findings_of(checked({fabric.ibnetdiscover()}, nullptr, {.use = FabricUse::compute})),
              ElementsAre(finding("rail_swap")));
}

TEST(Pattern, OversubscriptionIsOneFinding) {
  const CheckReport report = checked(MadeUpFabric({.hosts_per_unit = 16}));
  EXPECT_THAT(findings_of(report),
              ElementsAre(finding("oversubscription", {"2:1", "16 switches"})));
  EXPECT_EQ(report.capacity.oversubscription, 2);
  EXPECT_EQ(report.capacity.health, LinkHealth{});
}

TEST(Pattern, NamesTellWhichEndOfTheSpinesIsMissing) {
  for (const char* name : {"spine01", "spine04"}) {
    MadeUpFabric fabric(FabricShape{});
    for (Cable& cable : fabric.cables) cable.lower.port += cable.lower.on_switch() ? 20 : 0;
    fabric.power_off(name);
    EXPECT_THAT(findings_of(checked(fabric)), ElementsAre(finding("missing_switch", {name})));
  }
}

TEST(Pattern, UplinksAtBothEndsOfASwitchHideNoSpines) {
  MadeUpFabric fabric({.hosts_per_unit = 16});
  for (Cable& cable : fabric.cables) cable.lower.port += cable.lower.port > 20 ? 40 : 0;
  EXPECT_THAT(findings_of(checked(fabric)), ElementsAre(finding("oversubscription")));
}

TEST(Pattern, AnUnnamedHostCanHaveADeadAdapter) {
  MadeUpFabric fabric(FabricShape{});
  fabric.pull({"node004 mlx5_3"});
  fabric.rename("node004", "localhost");
  EXPECT_THAT(findings_of(checked(fabric)),
              ElementsAre(finding("dead_adapter", {"leaf04 port 4"}), finding("unnamed_host")));
}

TEST(CableList, ShowsWhatNoPatternCan) {
  const MadeUpFabric plan(FabricShape{});
  MadeUpFabric fabric = plan;
  fabric.power_off("node003");
  fabric.cables.push_back({{"stranger mlx5_0"}, {"leaf01", 30}});
  for (int rail = 0; rail < 8; ++rail) {
    fabric.cross({fmt::format("node005 mlx5_{}", rail)}, {fmt::format("node006 mlx5_{}", rail)});
  }
  EXPECT_THAT(findings_of(checked({fabric.ibnetdiscover(), cable_list_of(plan)})),
              ElementsAre(finding("missing_host", {"node003"}), finding("port_swap", {"node005"}),
                          finding("unexpected_link", {"stranger"})));
}

TEST(CableList, RenamedDevicesAreFoundByTheirPlace) {
  const MadeUpFabric plan(FabricShape{});
  MadeUpFabric fabric = plan;
  fabric.rename("node", "dgx");
  fabric.rename("leaf07", "spare");
  fabric.pull({"dgx002 mlx5_6"});
  Warnings warnings;
  EXPECT_THAT(findings_of(checked({fabric.ibnetdiscover(), cable_list_of(plan)}, &warnings)),
              ElementsAre(finding("dead_adapter", {"dgx002", "spare port 2"})));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("16 hosts have another name")));
}

}  // namespace
}  // namespace joulepod::test
