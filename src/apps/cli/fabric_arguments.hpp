#pragma once

#include "apps/cli/command.hpp"
#include "superpod/fabric/checks/check.hpp"
#include "superpod/fabric/dumps/tools.hpp"

namespace joulepod {

/// What `pod check` and `pod topology` read.
struct FabricArguments {
  std::vector<std::string> files;
  OptionalSetting run, use, system;

  void declare(const Command& command, const std::string& files_help) {
    command.arguments("FILE", files_help + "; with none, ibnetdiscover is run", files);
    command.option("--run", "TOOLS",
                   "Run these too: ibnetdiscover, iblinkinfo, ibdiagnet, ibstat or ibstatus", run);
    command.option("--fabric", "USE", "compute, storage (not judged as rails), or auto", use);
    command.option("--system", "NAME", "What the hosts are, such as dgx-h200", system);
  }

  Result<CheckRequest> request(const Catalog& catalog, Warnings& warnings) const {
    CheckRequest request{.catalog = catalog};
    TRY(update(use, one_of(fabric_use_names), request.use));
    const auto named = [&](std::string_view name) {
      return find_named(catalog.systems, name, "system");
    };
    TRY(update(system, named, request.system));
    request.files = TRY(gather_fabric_files(files, run ? run->text : "", warnings));
    return request;
  }
};

}  // namespace joulepod
