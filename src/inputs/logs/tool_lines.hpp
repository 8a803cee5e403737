#pragma once

#include <string_view>
#include <vector>

#include "inputs/logs/scanner.hpp"

namespace joulepod {

/// A line that a benchmark printed, without what its launcher put in front.
struct ToolLine {
  /// Counts from 1.
  int number = 0;
  std::string_view text;
  /// Split at spaces and tabs.
  std::vector<std::string_view> words;
};

/// Drops the tags of `mpirun --tag-output` ("[1,0]<stdout>:") and `srun --label` (" 0: ").
ToolLine tool_line(int number, std::string_view text);

/// Visits each line that is not blank.
template <class Visit>
void for_each_tool_line(std::string_view text, const Visit& visit) {
  scan_lines(text, [&](std::string_view whole, int number) {
    const ToolLine line = tool_line(number, whole);
    if (!line.words.empty()) visit(line);
  });
}

}  // namespace joulepod
