#include "apps/cli/fabric_arguments.hpp"
#include "inputs/hardware/hardware_settings.hpp"
#include "superpod/fabric/views/topology_json.hpp"

namespace joulepod {
namespace {

struct PodTopologyArguments {
  FabricArguments fabric;
  HardwareSettings hardware;
  OptionalSetting output;
  bool blocks = false;
};

Result<Output> run(const PodTopologyArguments& arguments, Context& context) {
  Warnings& warnings = context.warnings;
  const CheckRequest request =
      TRY(arguments.fabric.request(TRY(catalog_of(arguments.hardware)), warnings));
  const CheckReport report = TRY(check_fabric(request, warnings));
  const bool with_cluster = arguments.output || context.json;
  const TopologyFiles files = TRY(topology_files(request, report, with_cluster, warnings));
  std::string text = arguments.blocks ? files.slurm.blocks : files.slurm.tree;
  if (arguments.output) text = TRY(write_topology_files(files, arguments.output->text));
  return Output{context.json ? to_text(topology_json(files, report, warnings)) : text};
}

}  // namespace

void add_pod_topology(const Command& pod) {
  const auto arguments = std::make_shared<PodTopologyArguments>();
  const Command command = pod.subcommand(
      "topology",
      "Turn a dump into Slurm's topology.conf, and a cluster file of the links as they are");
  arguments->fabric.declare(command, "The dump");
  command.option("--catalog", "FILE", "Your own GPUs, switches and systems",
                 arguments->hardware.catalog);
  command.flag("--block", "Print the file for topology/block, not for topology/tree",
               arguments->blocks);
  command.option("--output", "DIR",
                 "Write topology.conf, topology-block.conf and cluster.toml here",
                 arguments->output);
  command.action([arguments](Context& context) { return run(*arguments, context); });
}

}  // namespace joulepod
