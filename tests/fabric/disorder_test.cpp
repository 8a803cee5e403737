#include <random>

#include "checking.hpp"
#include "superpod/fabric/drawing/drawing.hpp"

namespace joulepod::test {
namespace {

enum class Shuffled { hosts, uplinks, both_apart, every_switch_port };

void shuffle_sockets(const std::vector<Socket*>& sockets, std::mt19937& random) {
  for (std::size_t i = sockets.size(); i > 1; --i)
    std::swap(*sockets[i - 1], *sockets[random() % i]);
}

MadeUpFabric cabled_at_random(const FabricShape& shape, Shuffled what, unsigned seed) {
  MadeUpFabric fabric(shape);
  std::vector<Socket*> of_hosts;
  std::vector<Socket*> of_uplinks;
  std::vector<Socket*> all;
  for (Cable& cable : fabric.cables) {
    (cable.lower.on_switch() ? of_uplinks : of_hosts).push_back(&cable.upper);
    all.push_back(&cable.upper);
    if (cable.lower.on_switch()) all.push_back(&cable.lower);
  }
  std::mt19937 random(seed);
  if (what == Shuffled::hosts || what == Shuffled::both_apart) shuffle_sockets(of_hosts, random);
  if (what == Shuffled::uplinks || what == Shuffled::both_apart)
    shuffle_sockets(of_uplinks, random);
  if (what == Shuffled::every_switch_port) shuffle_sockets(all, random);
  return fabric;
}

bool lacks_a_pattern(const CheckReport& report) {
  return report.affected_by(FindingKind::no_pattern) > 0;
}

/// Each switch has two hosts, and two cables to each of its four neighbours.
MadeUpFabric torus_of(int side) {
  MadeUpFabric fabric;
  const auto name = [&](int x, int y) { return fmt::format("switch{}x{}", x % side, y % side); };
  for (int i = 0; i < side * side; ++i) {
    const int x = i / side;
    const int y = i % side;
    for (int k = 0; k < 2; ++k) {
      fabric.cables.push_back({{fmt::format("node{:03} mlx5_0", 2 * i + k)}, {name(x, y), 1 + k}});
      fabric.cables.push_back({{name(x, y), 3 + k}, {name(x + 1, y), 5 + k}});
      fabric.cables.push_back({{name(x, y), 7 + k}, {name(x, y + 1), 9 + k}});
    }
  }
  return fabric;
}

}  // namespace

TEST(NoPattern, AFabricThatIsCabledAtRandomFails) {
  const std::vector<FabricShape> shapes{
      {.units = 1},
      {},
      {.units = 1, .hosts_per_unit = 32, .cables_per_spine = 8},
      {.units = 2, .hosts_per_unit = 16, .rails = 4, .spines = 16, .cables_per_spine = 1},
      {.units = 12, .hosts_per_unit = 16, .rails = 1, .spines = 8},
      {.units = 4, .rails = 4, .units_per_group = 2}};
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    for (const Shuffled what :
         {Shuffled::hosts, Shuffled::uplinks, Shuffled::both_apart, Shuffled::every_switch_port}) {
      // A host with one adapter may be on any leaf.
      if (what == Shuffled::hosts && shapes[i].rails == 1) continue;
      for (unsigned seed = 1; seed <= 3; ++seed) {
        SCOPED_TRACE(fmt::format("shape {}, way {}, seed {}", i, static_cast<int>(what), seed));
        const CheckReport report = checked(cabled_at_random(shapes[i], what, seed));
        EXPECT_GT(report.count(Severity::error), 0);
        // A few uplinks over a few spines can come out near enough to a pattern to be judged by it.
        EXPECT_TRUE(lacks_a_pattern(report) || what == Shuffled::uplinks);
      }
    }
  }
}

TEST(NoPattern, OneScrambledUnitIsFoundAmongSoundOnes) {
  MadeUpFabric fabric(FabricShape{.units = 3});
  std::vector<Socket*> sockets;
  for (Cable& cable : fabric.cables) {
    if (!cable.lower.on_switch() && cable.lower.device < "node009") sockets.push_back(&cable.upper);
  }
  std::mt19937 random(1);
  shuffle_sockets(sockets, random);
  EXPECT_THAT(findings_of(checked(fabric)),
              Contains(finding("no_pattern", {"node001, node002 and 6 more"})));
}

TEST(NoPattern, ACableListSaysThatItIsMeant) {
  const MadeUpFabric fabric = cabled_at_random({}, Shuffled::both_apart, 1);
  EXPECT_EQ(checked({fabric.ibnetdiscover(), cable_list_of(fabric)}).count(Severity::error), 0);
}

TEST(NoPattern, OtherDesignsThanRailsHaveOne) {
  EXPECT_FALSE(lacks_a_pattern(checked(torus_of(4))));
  // Hosts fill one leaf after the other, and each leaf has its odd uplinks on other spines.
  MadeUpFabric packed;
  for (int i = 0; i < 120; ++i) {
    const std::string leaf = fmt::format("leaf{}", i / 20);
    packed.cables.push_back({{fmt::format("node{:03} mlx5_{}", i / 8, i % 8)}, {leaf, i % 20 + 1}});
    packed.cables.push_back({{leaf, i % 20 + 21}, {fmt::format("spine{}", i % 7), i / 7 + 1}});
  }
  EXPECT_THAT(findings_of(checked(packed)), IsEmpty());
}

TEST(NoPattern, PublishedFabricsHaveOne) {
  NEEDS_DATA();
  for (const char* name : {"gb200_su_ndr_2025.txt", "director_hdr_putty_2021.txt",
                           "plafrim_2016.txt", "full_flag_faked.txt", "lab_mixed_2021.txt"}) {
    const TextFile file = must(read_text_file(in_data(std::string("fabric/") + name), 1 << 26));
    EXPECT_FALSE(lacks_a_pattern(checked({file.text}))) << name;
  }
}

TEST(FabricMarks, TheHostsOfADeadCableAndOfADeadLeafAreMarked) {
  const auto drawn = [](const MadeUpFabric& fabric) {
    const CheckReport report = checked(fabric);
    return fabric_svg(report.graph, report.findings);
  };
  MadeUpFabric pulled{FabricShape{}};
  pulled.pull({"node003 mlx5_2"});
  EXPECT_THAT(drawn(pulled),
              AllOf(HasSubstr("node003, in finding 1"), Not(HasSubstr("node004, in"))));
  MadeUpFabric off{FabricShape{}};
  off.power_off("leaf02");
  EXPECT_THAT(drawn(off), AllOf(HasSubstr("node008, in finding 1"), Not(HasSubstr("node009, in"))));
}

}  // namespace joulepod::test
