#include "checking.hpp"
#include "simulated_subnet.hpp"

namespace joulepod::test {
namespace {

/// The LID that `ibnetdiscover -p` gives a switch.
std::string lid_of(const SimulatedSubnet& subnet, const std::string& name) {
  const std::string ports = subnet.tool({"ibnetdiscover", "-p"});
  for (const std::string_view line : split(ports, '\n')) {
    if (contains(line, "( '" + name + "'")) return words_of(line).at(1);
  }
  throw std::runtime_error("no switch " + name);
}

TEST(RealTools, ADesignIsSoundUntilCablesArePulledNarrowedAndSwapped) {
  for (const char* program : {"ibsim", "opensm", "ibnetdiscover"}) NEEDS_PROGRAM(program);
  NEEDS(!umad2sim_library().empty(), "libumad2sim0");
  const TempDir design;
  const Words cluster{"--cluster", "dgx-a100:40"};
  ASSERT_EQ(joulepod(Words{"pod", "design", "--output", design.path()} + cluster).status, 0);
  const SimulatedSubnet subnet(design / "fabric.net");

  const std::vector<Words> references{{}, cluster, {"--cables", design / "cables.csv"}};
  const auto check = [&](const Words& arguments) {
    return joulepod(Words{"pod", "check", "--json"} + arguments, subnet.environment()).json();
  };
  for (const Words& reference : references) {
    const JsonInput sound = check(reference + Words{subnet.log(), "--run", "ibnetdiscover,ibstat"});
    EXPECT_THAT(findings_of(sound), IsEmpty());
    EXPECT_EQ(sound["summary"]["compute_hosts"], 40);
    EXPECT_EQ(sound["summary"]["routing"], "ftree");
  }

  subnet.tool({"ibportstate", lid_of(subnet, "leaf02"), "7", "width", "1"});
  subnet.console(R"(Unlink "leaf03"[25]
Unlink "leaf12"[5]
Unlink "leaf05"[9]
Unlink "leaf06"[9]
Link "leaf05"[9] "node009 mlx5_7"[1]
Link "leaf06"[9] "node009 mlx5_6"[1]
Unlink "leaf09"[2]
Unlink "leaf09"[3]
Link "leaf09"[2] "node023 mlx5_0"[1]
Link "leaf09"[3] "node022 mlx5_0"[1])");
  const auto exactly_those =
      ElementsAre(finding("dead_adapter", {"node025", "mlx5_3 to leaf12 port 5"}),
                  finding("missing_uplink", {"leaf03", "port 25"}),
                  finding("narrow_link", {"node007 mlx5_1 to leaf02 port 7", "1xHDR"}),
                  finding("rail_swap", {"node009 mlx5_6", "node009 mlx5_7"}),
                  finding("routing_fallback", {"ftree to minhop"}),
                  finding("port_swap", {"node022 mlx5_0", "node023 mlx5_0"}));
  // The new links are active once OpenSM has swept again.
  Words last;
  eventually([&] {
    last = findings_of(check({subnet.log(), "--run", "iblinkinfo"}));
    return ::testing::Value(last, exactly_those);
  });
  EXPECT_THAT(last, exactly_those);
  for (const Words& reference : references) {
    EXPECT_THAT(findings_of(check(reference + Words{subnet.log(), "--run", "ibnetdiscover"})),
                exactly_those);
  }
  for (const Words& format : std::vector<Words>{{"ibnetdiscover", "-p"},
                                                {"ibnetdiscover", "--full"},
                                                {"ibnetdiscover", "-g"},
                                                {"iblinkinfo", "-l"}}) {
    const JsonInput json = check({design.write("dump.txt", subnet.tool(format)), subnet.log()});
    EXPECT_THAT(findings_of(json), exactly_those) << join(format, " ");
    EXPECT_THAT(json["warnings"], IsEmpty()) << join(format, " ");
  }
}

}  // namespace
}  // namespace joulepod::test
