#include <set>

#include "apps/cli/command.hpp"
#include "base/formats/host_list.hpp"
#include "superpod/design/design_files.hpp"
#include "superpod/design/views/design_views.hpp"
#include "superpod/fabric/device_names.hpp"

namespace joulepod {
namespace {

struct PodDesignArguments {
  DesignSettings settings;
  OptionalSetting hosts, adapters, output, html;
  bool no_copper = false;
};

Result<std::vector<std::string>> parse_distinct_names(std::string_view list) {
  std::vector<std::string> names = TRY(expand_hosts(list));
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (!is_host_name(name))
      return bad_input("{} is no usable name; use letters, digits, dots and dashes", quote(name));
    if (seen.contains(name)) return bad_input("{} is named twice; name it once", quote(name));
    seen.insert(name);
  }
  return names;
}

Result<Output> run(const PodDesignArguments& arguments, Context& context) {
  Warnings& warnings = context.warnings;
  DesignRequest request = TRY(read_design_request(arguments.settings, warnings));
  request.copper = !arguments.no_copper;
  TRY(update(arguments.hosts, parse_distinct_names, request.hosts));
  TRY(update(arguments.adapters, parse_distinct_names, request.adapters));
  const PodDesign design = TRY(design_pod(request, warnings));

  if (arguments.html) TRY(write_text_file(arguments.html->text, design_html(design, warnings)));
  std::vector<std::string> written;
  if (arguments.output) {
    written = TRY(write_design_files(design, arguments.settings, arguments.output->text, warnings));
  }
  if (arguments.html) written.push_back(arguments.html->text);
  return Output{context.json ? design_json(design, written, warnings)
                             : design_text(design, written)};
}

}  // namespace

void add_pod_design(const Command& pod) {
  const auto arguments = std::make_shared<PodDesignArguments>();
  const Command command =
      pod.subcommand("design", "Size a pod: its fabrics, cables, racks, power and cooling");
  command.option("--cluster", "SYSTEM[:NODES]|FILE",
                 "Such as dgx-h100:127, or dgx-h100 with --power", arguments->settings.cluster,
                 /*required=*/true);
  command.options(design_keys, arguments->settings);
  command.flag("--no-copper", "Use fibre for short cables too", arguments->no_copper);
  command.option("--hosts", "LIST", "The nodes' names, such as dgx[001-127]", arguments->hosts);
  command.option("--adapters", "LIST", "A node's adapters by rail, such as mlx5_[0-7]",
                 arguments->adapters);
  command.option("--output", "DIR",
                 "Write the cluster file, cable list, topology.conf, ibsim net file and drawings",
                 arguments->output);
  command.option("--html", "FILE", "Write the design and its drawings as one self-contained page",
                 arguments->html);
  command.action([arguments](Context& context) { return run(*arguments, context); });
}

}  // namespace joulepod
