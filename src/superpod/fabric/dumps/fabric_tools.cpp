#include "superpod/fabric/dumps/fabric_tools.hpp"

#include <cstdlib>
#include <filesystem>

#include "base/core/limits.hpp"
#include "base/core/named.hpp"
#include "base/os/process.hpp"
#include "inputs/logs/scanner.hpp"
#include "superpod/fabric/dumps/odd_lines.hpp"

namespace joulepod {
namespace {

struct FabricTool {
  std::string_view name;
  std::string_view package;
};

constexpr std::array<FabricTool, 5> fabric_tools{{{"ibnetdiscover", "infiniband-diags"},
                                                  {"iblinkinfo", "infiniband-diags"},
                                                  {"ibdiagnet", "ibutils2"},
                                                  {"ibstat", "infiniband-diags"},
                                                  {"ibstatus", "infiniband-diags"}}};

/// Each device that does not answer costs a time-out.
constexpr Duration fabric_tool_patience = 10 * units::min;

Failure tool_failure(const FabricTool& tool, const Captured& done) {
  const std::string_view said = trim(done.err.empty() ? done.out : done.err);
  return failure(
      "{} failed with status {}, saying {}; run it as root on a host of the fabric, or "
      "give a file of its output",
      tool.name, done.status, quote(said.substr(said.rfind('\n') + 1)));
}

/// ibdiagnet writes its results in a folder, and its status tells of the fabric's errors too.
Result<TextFile> run_ibdiagnet(const FabricTool& tool) {
  std::string folder = environment("TMPDIR").value_or("/tmp") + "/joulepod-ibdiagnet-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) return failure("cannot make {}", printable(folder));
  const auto done = capture({{"ibdiagnet", "-o", folder}, {}, fabric_tool_patience});
  auto file = read_text_file(folder + "/ibdiagnet2.net_dump", limits::data_file_bytes);
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
  if (!done) return Failure(done.error());
  if (!file) return tool_failure(tool, *done);
  return TextFile{"ibdiagnet", std::move(file->text)};
}

Result<TextFile> run_fabric_tool(const FabricTool& tool, Warnings& warnings) {
  const std::string name(tool.name);
  if (!find_program(name)) {
    return failure("{} is not installed; install {}, or give a file of its output", name,
                   tool.package);
  }
  if (name == "ibdiagnet") return run_ibdiagnet(tool);
  Captured done = TRY(capture({{name}, {}, fabric_tool_patience}));
  // ibstat may fail on one adapter after it has listed the others.
  if (trim(done.out).empty() || (done.status != 0 && !contains(done.out, "Port "))) {
    return tool_failure(tool, done);
  }
  OddLines odd(name + " (standard error)", warnings);
  scan_lines(done.err, [&](std::string_view line, int number) { odd.skip(number, line); });
  odd.finish();
  return TextFile{name, std::move(done.out)};
}

}  // namespace

Result<std::vector<TextFile>> gather_fabric_files(const std::vector<std::string>& paths,
                                                  std::string_view tools, Warnings& warnings) {
  std::vector<TextFile> files;
  files.reserve(paths.size());
  for (const std::string& path : paths) {
    files.push_back(
        TRY(read_text_file(path == "-" ? "/dev/stdin" : path, limits::data_file_bytes)));
  }
  if (tools.empty() && !paths.empty()) return files;
  for (const std::string_view name : split(tools.empty() ? "ibnetdiscover" : tools, ',')) {
    const FabricTool tool = TRY(located("--run", find_named(fabric_tools, name, "tool")));
    files.push_back(TRY(run_fabric_tool(tool, warnings)));
  }
  return files;
}

}  // namespace joulepod
