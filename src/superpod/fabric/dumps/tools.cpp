#include "superpod/fabric/dumps/tools.hpp"

#include <cstdlib>
#include <filesystem>

#include "base/core/limits.hpp"
#include "base/core/named.hpp"
#include "base/os/process.hpp"
#include "inputs/logs/scanner.hpp"
#include "superpod/fabric/dumps/skipped_lines.hpp"

namespace joulepod {
namespace {

struct FabricTool {
  std::string_view name;
  std::string_view package;
  Result<TextFile> (*run)(std::string_view name, Warnings& warnings);
};

/// The tools wait for each device that does not answer.
constexpr Duration fabric_tool_timeout = 10 * units::min;

Failure tool_failure(std::string_view name, const Captured& done) {
  const std::string_view said = trim(done.err.empty() ? done.out : done.err);
  return failure(
      "{} failed with status {}, saying {}; run it as root on a host of the fabric, or "
      "give a file of its output",
      name, done.status, quote(said.substr(said.rfind('\n') + 1)));
}

/// ibdiagnet writes its results in a folder. Its exit status also reports the fabric's errors, so
/// it is not checked.
Result<TextFile> run_ibdiagnet(std::string_view name, Warnings& /*warnings*/) {
  std::string folder = environment("TMPDIR").value_or("/tmp") + "/joulepod-ibdiagnet-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) return failure("cannot make {}", printable(folder));
  const auto done = capture({{"ibdiagnet", "-o", folder}, {}, fabric_tool_timeout});
  auto file = read_utf8_file(folder + "/ibdiagnet2.net_dump", limits::data_file_bytes);
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
  if (!done) return Failure(done.error());
  if (!file) return tool_failure(name, *done);
  return TextFile{"ibdiagnet", std::move(file->text)};
}

Result<TextFile> run_printing_tool(std::string_view name, Warnings& warnings) {
  Captured done = TRY(capture({{std::string(name)}, {}, fabric_tool_timeout}));
  // ibstat may fail on one adapter after it has listed the others.
  if (trim(done.out).empty() || (done.status != 0 && !contains(done.out, "Port "))) {
    return tool_failure(name, done);
  }
  SkippedLines skipped(fmt::format("{} (standard error)", name), warnings);
  scan_lines(done.err, [&](std::string_view line, int number) { skipped.skip(number, line); });
  skipped.finish();
  return TextFile{std::string(name), std::move(done.out)};
}

constexpr std::array<FabricTool, 5> fabric_tools{{
    {"ibnetdiscover", "infiniband-diags", run_printing_tool},
    {"iblinkinfo", "infiniband-diags", run_printing_tool},
    {"ibdiagnet", "ibutils2", run_ibdiagnet},
    {"ibstat", "infiniband-diags", run_printing_tool},
    {"ibstatus", "infiniband-diags", run_printing_tool},
}};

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
    if (!find_program(std::string(tool.name))) {
      return failure("{} is not installed; install {}, or give a file of its output", tool.name,
                     tool.package);
    }
    files.push_back(TRY(tool.run(tool.name, warnings)));
  }
  return files;
}

}  // namespace joulepod
