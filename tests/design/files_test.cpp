#include <unistd.h>

#include <regex>

#include "inputs/hardware/cluster_file.hpp"
#include "superpod/design/compute_fabric.hpp"
#include "superpod/fabric/cable_list.hpp"
#include "superpod/fabric/drawing/drawing.hpp"
#include "superpod/fabric/exports/ibsim_net.hpp"
#include "support/slurm_cluster.hpp"

namespace joulepod::test {
namespace {

FabricGraph fabric_for(const std::string& spec) {
  return must(designed_fabric(must(load_cluster(spec, must(load_catalog())))));
}

Finished design_into(const TempDir& folder, const Words& flags) {
  Finished done = joulepod(Words{"pod", "design", "--output", folder.path()} + flags);
  EXPECT_EQ(done.status, 0) << done.err;
  return done;
}

int occurrences(std::string_view text, std::string_view part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1))
    ++count;
  return count;
}

TEST(CableList, ReadsBackWhatItWrites) {
  const std::string text = cable_list_csv(fabric_for("dgx-h100:31"));
  EXPECT_TRUE(is_cable_list(text));
  const FabricGraph graph = must(read_cable_list({"cables.csv", text}));
  EXPECT_EQ(graph.links().size(), 252 + 256);
  EXPECT_EQ(cable_list_csv(graph), text);
}

TEST(CableList, ReadsAListThatSomeoneTyped) {
  const FabricGraph graph = must(
      read_cable_list({"plan.csv",
                       "Hall 2;;;;\nSource;Source Port;Destination;Destination Port;Speed\n"
                       "dgx1;mlx5_0;leaf a;1;NDR\ndgx2 HCA-1;;leaf a;2;400G\nleaf a;33;spine;1;\n"
                       "spine;1;leaf a;33;\n"}));
  ASSERT_EQ(graph.links().size(), 3);
  EXPECT_EQ(graph.device(0).host + '/' + graph.device(0).adapter, "dgx1/mlx5_0");
  EXPECT_TRUE(graph.device(1).is_switch());
  EXPECT_EQ(graph.device(2).host, "dgx2");
  EXPECT_EQ(to_text(graph.link(0).rate) + to_text(graph.link(1).rate), "4xNDR4xNDR");
  EXPECT_FALSE(graph.link(2).rate.known());
}

TEST(CableList, NamesTheLineOfAMistake) {
  const auto error = [](const std::string& rows) {
    return error_of(read_cable_list({"c.csv", "from,from_port,to,to_port,version\n" + rows}));
  };
  EXPECT_THAT(error("a,1,b,1,1\na,2,b,1,1\n"), HasSubstr("c.csv:3: port 1 of \"b\" is used twice"));
  EXPECT_THAT(error("a,x,b,1,1\n"), HasSubstr("c.csv:2: port"));
  EXPECT_THAT(error("a,1,b,1,2\n"), HasSubstr("newer joulepod"));
  EXPECT_THAT(error_of(read_cable_list({"c.csv", "a,b\n1,2\n"})), HasSubstr("from_device"));
}

TEST(IbsimNet, KeepsRepeatedNamesApartAndSlowsNdr) {
  FabricGraph graph;
  graph.connect({graph.add({.name = "sw\"1"}), 1}, {graph.add({.name = "sw\"1"}), 2},
                {4, LaneSpeed::ndr});
  Warnings warnings;
  EXPECT_THAT(ibsim_net(graph, warnings), AllOf(HasSubstr("\"sw_1\""), HasSubstr("\"sw_1~1\""),
                                                HasSubstr("4xHDR"), Not(HasSubstr("NDR"))));
  EXPECT_EQ(warnings.size(), 1);
}

TEST(Drawing, MarksFindingsAndKeepsNamesAsText) {
  FabricGraph graph = fabric_for("dgx-a100:20");
  graph.device(160).name = "<script>alert(1)</script>";
  const std::string svg = fabric_svg(graph, {{.severity = Severity::info, .devices = {8}},
                                             {.severity = Severity::error, .devices = {0, 160}}});
  EXPECT_THAT(svg, Not(HasSubstr("<script")));
  EXPECT_EQ(occurrences(svg, "data-findings=\"2\""), 2);
  EXPECT_EQ(occurrences(svg, "data-findings"), 2);
}

TEST(Drawing, ShowsEveryHostOfTheLargestPodOnAFewScreens) {
  const std::string svg = fabric_svg(fabric_for("dgx-h100:2048"));
  EXPECT_EQ(occurrences(svg, "<title>node"), 2048);
  EXPECT_EQ(occurrences(svg, "<title>core"), 256);
  std::smatch height;
  const std::string head = svg.substr(0, 200);
  ASSERT_TRUE(std::regex_search(head, height, std::regex(R"(viewBox="0 0 960 (\d+))")));
  EXPECT_LT(std::stoi(height[1]), 1600);
}

TEST(PodDesignCommand, WritesAClusterFileThatPlanReads) {
  const TempDir folder;
  const JsonInput json = design_into(folder, {"--cluster", "dgx-h100:127", "--json"}).json();
  EXPECT_EQ(json["compute_fabric"]["leaf"], 32);
  EXPECT_EQ(json["compute_fabric"]["spine"], 16);
  EXPECT_EQ(json["compute_fabric"]["core"], 0);
  const Finished plan = joulepod({"plan", in_source("examples/gpt3-512-gpus.toml"), "--cluster",
                                  folder / "cluster.toml", "--json"});
  ASSERT_EQ(plan.status, 0) << plan.err;
  EXPECT_EQ(plan.json()["cluster"]["nodes"], 127);
  EXPECT_THAT(contents_of(folder / "topology.conf"),
              AllOf(HasSubstr("SwitchName=unit04 Nodes=node[097-127]\n"), Not(HasSubstr("ufm"))));
}

TEST(PodDesignCommand, CarriesTheUsersOwnHardwareIntoTheClusterFile) {
  const TempDir folder;
  design_into(folder, {"--cluster", in_source("examples/cluster.toml")});
  const Cluster cluster = must(load_cluster(folder / "cluster.toml", must(load_catalog())));
  EXPECT_EQ(cluster.system.nic, 200 * units::Gbit_per_s);
  EXPECT_EQ(cluster.oversubscription, 2);
}

TEST(PodDesignCommand, KeepsTheOrderOfSystemsThatAreLikeEachOther) {
  const TempDir folder;
  const std::string catalog = folder.write(
      "own.toml",
      "[sources]\nmeter = \"Our PDU\"\nlabel = \"The rating plate\"\n"
      "[system]\nz = { like = \"dgx-h100\", nic = \"200Gb/s\" }\na = { like = \"z\" }\n");
  design_into(folder, {"--cluster", "a:4", "--catalog", catalog});
  const Cluster cluster = must(load_cluster(folder / "cluster.toml", must(load_catalog())));
  EXPECT_EQ(cluster.system.nic, 200 * units::Gbit_per_s);
}

TEST(PodDesignCommand, MakesABlockOfEachNvlinkRack) {
  const TempDir folder;
  design_into(folder, {"--cluster", "dgx-gb200:72", "--hosts", "tray[01-72]"});
  EXPECT_THAT(
      contents_of(folder / "topology-block.conf"),
      AllOf(HasSubstr("BlockName=unit04 Nodes=tray[55-72]\n"), HasSubstr("BlockSizes=18,36,72\n")));
  design_into(folder, {"--cluster", "dgx-gb200:20"});
  EXPECT_THAT(contents_of(folder / "topology-block.conf"),
              AllOf(HasSubstr("unit02 holds it to 2, not 18"), HasSubstr("BlockSizes=2,4\n")));
}

TEST(PodDesignCommand, SaysWhatToChangeWhenNothingFits) {
  for (const auto& [flags, remedy] : std::vector<std::pair<Words, std::string>>{
           {{"dgx-h100"}, "dgx-h100:32"},
           {{"dgx-h100", "--power", "5kW"}, "allow at least"},
           {{"dgx-h100:127", "--power", "1MW"}, "leave the node count out"},
           {{"dgx-gb200:18", "--rack-power", "40kW"}, "120 kW"},
           {{"dgx-h100:4", "--hosts", "a[1-3]"}, "name them all"},
           {{"dgx-h100:2", "--hosts", "a,a"}, "named twice"},
           {{"dgx-h100:4", "--storage", "bestt"}, "did you mean"}}) {
    const Finished done = joulepod(Words{"pod", "design", "--cluster"} + flags);
    EXPECT_EQ(done.status, 2) << flags[0];
    EXPECT_THAT(done.err, HasSubstr(remedy));
  }
}

TEST(PodDesignCommand, RealSlurmLoadsTheTreeFile) {
  NEEDS_SLURM();
  const auto write_topology = [](const SlurmCluster& cluster) {
    design_into(cluster.folder(), {"--cluster", "dgx-a100:160", "--hosts", "node[1-160]"});
  };
  // Two nodes run. The others are known to the controller alone.
  const SlurmCluster slurm({.slurm_conf = "TopologyPlugin=topology/tree\n"
                                          "NodeName=node[3-160] NodeHostname=localhost "
                                          "NodeAddr=127.0.0.1 Port=[7003-7160] State=DOWN\n",
                            .prepare = write_topology});
  const std::string shown = slurm.run({"scontrol", "show", "topology"}).out;
  EXPECT_THAT(shown, HasSubstr("SwitchName=unit02 Level=0 LinkSpeed=1 Nodes=node[21-40]"));
  EXPECT_THAT(shown, HasSubstr("SwitchName=spines01 Level=1 LinkSpeed=1 Nodes=node[1-140]"));
  EXPECT_THAT(shown, HasSubstr("SwitchName=cores01 Level=2 LinkSpeed=1 Nodes=node[1-160]"));
  EXPECT_EQ(slurm.run({"srun", "--nodes=2", "--switches=1", "printenv", "SLURM_TOPOLOGY_ADDR"})
                .out.size(),
            2 * std::string("cores01.spines01.unit01.node1\n").size());
}

}  // namespace
}  // namespace joulepod::test
