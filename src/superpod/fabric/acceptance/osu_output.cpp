#include "superpod/fabric/acceptance/osu_output.hpp"

#include "base/formats/values.hpp"
#include "inputs/logs/tool_lines.hpp"

namespace joulepod {
namespace {

/// "OSU MPI[-CUDA] NAME Test v7.5". Collectives have a word before "Latency".
OsuTest osu_test_named(std::string_view title) {
  const std::string name = replace_all(fold(title), "cuda", "");
  if (name.starts_with("osumpibandwidthtest")) return OsuTest::bandwidth;
  if (name.starts_with("osumpibidirectionalbandwidthtest")) return OsuTest::both_ways_bandwidth;
  return name.starts_with("osumpilatencytest") ? OsuTest::latency : OsuTest::other;
}

void read_osu_line(const ToolLine& line, OsuResult& result) {
  if (contains(line.text, "Buffer on")) {
    result.gpu_buffers = contains(line.text, "DEVICE") || contains(line.text, "MANAGED");
  }
  // Another tool's table may follow in a job's log, and has other words in its rows.
  const auto is_cell = [](std::string_view word) {
    return to_number(word) || word == "Pass" || word == "Fail";
  };
  if (line.words.size() < 2 || !std::ranges::all_of(line.words, is_cell)) return;
  const auto size = to_number(line.words[0]);
  const auto value = to_number(line.words[1]);
  if (!size || !value || *size <= 0 || *value < 0) return;
  result.rows.push_back({*size * units::byte, *value});
  result.failed_validation |= contains(line.text, "Fail");
}

}  // namespace

bool is_osu_output(std::string_view text) { return contains(text, "# OSU "); }

std::vector<OsuResult> read_osu_output(const TextFile& file) {
  std::vector<OsuResult> results;
  for_each_tool_line(file.text, [&](const ToolLine& line) {
    if (is_osu_output(line.text)) {
      const std::string_view title = line.text.substr(line.text.find("OSU "), 80);
      results.push_back({.where = fmt::format("{}:{}", file.name, line.number),
                         .title = printable(title),
                         .test = osu_test_named(title),
                         .gpu_buffers = contains(title, "CUDA")});
    } else if (!results.empty()) {
      read_osu_line(line, results.back());
    }
  });
  return results;
}

}  // namespace joulepod
