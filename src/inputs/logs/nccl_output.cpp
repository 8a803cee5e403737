#include "inputs/logs/nccl_output.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/core/limits.hpp"
#include "base/core/utf8.hpp"
#include "base/formats/values.hpp"
#include "inputs/logs/terminal_codes.hpp"
#include "inputs/logs/tool_lines.hpp"

namespace joulepod {
namespace {

constexpr Bandwidth nccl_rate_unit = units::GB / units::s;
constexpr Duration nccl_time_unit = 1e-6 * units::s;

/// A row, with the columns that show which collective it is of.
struct NcclLine {
  NcclRow row;
  double elements_in_size = 1;
  bool reduces = false;
  bool rooted = false;
  /// Validation ran, but not in place: only alltoall and sendrecv skip that.
  bool unchecked_in_place = false;
  double wrong = 0;
};

double nccl_element_bytes(std::string_view type) {
  if (type.ends_with("64") || type == "double") return 8;
  if (type.ends_with("16") || type == "half") return 2;
  if (type.ends_with("8") || type.starts_with("f8") || type == "char") return 1;
  return 4;
}

/// size count type [redop] [root] time algbw busbw wrong time algbw busbw wrong [timestamp]
std::optional<NcclLine> nccl_line(std::vector<std::string_view> words) {
  // Drops the timestamp's date and clock.
  while (!words.empty() && words.back().size() > 4 &&
         (words.back()[4] == '-' || words.back()[2] == ':')) {
    words.pop_back();
  }
  if (words.size() < 11 || words.size() > 13 || !is_letter(words[2].front())) return std::nullopt;
  const std::size_t first = words.size() - 8;
  const auto number_in_column = [&](std::size_t column) {
    const auto number = to_number(words[column]);
    return number >= 0 && number <= 1e15 ? number : std::nullopt;
  };
  const auto size = number_in_column(0);
  const auto count = number_in_column(1);
  const auto time = number_in_column(first);
  const auto bus = number_in_column(first + 2);
  const auto in_place_time = number_in_column(first + 4);
  const auto in_place_bus = number_in_column(first + 6);
  if (!size || !count || !time || !bus || !in_place_time || !in_place_bus) return std::nullopt;
  NcclLine line{.row = {.size = *size * units::byte,
                        .time = *time * nccl_time_unit,
                        .bus = *bus * nccl_rate_unit,
                        .in_place_bus = *in_place_bus * nccl_rate_unit}};
  if (*count > 0) line.elements_in_size = *size / *count / nccl_element_bytes(words[2]);
  for (std::size_t column = 3; column < first; ++column) {
    const auto root = to_number(words[column]);
    line.rooted |= root && *root >= 0;
    line.reduces |= !root && words[column] != "none";
  }
  line.unchecked_in_place = words[first + 3] != "N/A" && words[first + 7] == "N/A";
  for (const std::string_view cell : {words[first + 3], words[first + 7]}) {
    // Old releases print the largest rounding error here, such as 2e-07, not a count.
    line.wrong += std::floor(std::max(to_number(cell).value_or(0), 0.0));
  }
  return line;
}

NcclCollective collective_shown_by(const NcclLine& line) {
  using enum NcclCollective;
  const bool shared_out = line.elements_in_size > 1.5;
  if (line.rooted && shared_out) return gather;
  if (line.rooted) return line.reduces ? reduce : broadcast;
  if (line.unchecked_in_place) return shared_out ? all_to_all : send_receive;
  if (shared_out) return line.reduces ? reduce_scatter : all_gather;
  return all_reduce;
}

/// An all-reduce's bus bandwidth is 2(n - 1)/n times size / time (nccl-tests, PERFORMANCE.md).
std::optional<int> ranks_shown_by(const NcclLine& line, NcclCollective collective) {
  double ranks = line.elements_in_size;
  if (collective == NcclCollective::all_reduce) {
    // A low bandwidth, printed to two decimals, is too coarse to give the count.
    if (line.row.bus < 10 * nccl_rate_unit) return std::nullopt;
    ranks = 2 / (2 - line.row.bus * line.row.time / line.row.size);
  }
  if (!(ranks > 1.5 && ranks < limits::gpus)) return std::nullopt;
  return static_cast<int>(std::lround(ranks));
}

class NcclReader {
 public:
  NcclReader(const TextFile& file, Warnings& warnings) : file_(file), warnings_(warnings) {}

  void read(const ToolLine& line) {
    if (line.text.front() == '#') {
      read_comment(line);
    } else if (const auto parsed = nccl_line(line.words)) {
      add(*parsed, line.number);
    } else if (contains(line.text, "Test NCCL failure") ||
               contains(line.text, "Test CUDA failure") || contains(line.text, "Test failure") ||
               contains(line.text, "Test timeout")) {
      note_failure(line);
    } else if (line.words.size() > 3 && to_number(line.words[0]) && to_number(line.words[1])) {
      if (warned_of_broken_row_) return;
      warned_of_broken_row_ = true;
      warnings_.push_back(
          fmt::format("{}:{}: a row is cut or mixed with other output; such rows "
                      "are left out",
                      file_.name, line.number));
    }
  }

  std::vector<NcclResult> finish() {
    end_table();
    return std::move(runs_);
  }

 private:
  void read_comment(const ToolLine& line) {
    const bool names_test = contains(line.text, "test starting:");
    const bool opens_table = names_test || contains(line.text, "nThread") ||
                             contains(line.text, "Using devices") || contains(line.text, "busbw");
    if (opens_table && !run_.where.empty()) end_table();
    if (names_test) {
      const std::string_view program = line.words.back();
      const auto named = parse_named(nccl_collective_names,
                                     program.substr(0, program.find("_perf")), "collective");
      run_.collective = named ? std::optional(*named) : std::nullopt;
      unknown_collective_ = !named;
    }
    if (line.words.size() > 2 && line.words[1] == "Rank") read_device(line);
    if (contains(line.text, "Out of bounds") && contains(line.text, "FAILED")) note_failure(line);
  }

  /// # Rank 0 [Group 0] Pid 2574 on node01 device 0 [0000:0f:00] NVIDIA A100-SXM4-40GB
  void read_device(const ToolLine& line) {
    const auto after = [&](std::string_view word) {
      const auto at = std::ranges::find(line.words, word);
      return line.words.end() - at > 1 ? at[1] : std::string_view();
    };
    const auto rank = integer_in(0, limits::gpus)(after("Rank"));
    const int group = integer_in(0, limits::gpus)(after("Group")).value_or(0);
    if (!rank || after("on").empty()) return;
    listed_ranks_ = std::max(listed_ranks_, *rank + 1);
    run_.groups = std::max(run_.groups, group + 1);
    if (group == 0 && hosts_.insert(after("on")).second)
      run_.hosts.push_back(printable(after("on")));
    const std::size_t bus = line.text.rfind(']');
    if (bus != std::string_view::npos) run_.gpu = printable(trim(line.text.substr(bus + 1)));
  }

  void add(const NcclLine& line, int number) {
    place(number);
    run_.wrong_values += line.wrong;
    if (line.row.size == Bytes{} || line.row.time == Duration{}) return;
    run_.rows.push_back(line.row);
    if (!largest_ || line.row.size > largest_->row.size) largest_ = line;
  }

  void note_failure(const ToolLine& line) {
    place(line.number);
    if (run_.failure.empty()) run_.failure = printable(cut_text(line.text, 200));
  }

  void place(int number) {
    if (run_.where.empty()) run_.where = fmt::format("{}:{}", file_.name, number);
  }

  void end_table() {
    if (listed_ranks_ > 0) run_.ranks = std::max(listed_ranks_ / run_.groups, 1);
    if (largest_ && !unknown_collective_) {
      const NcclCollective collective = run_.collective.value_or(collective_shown_by(*largest_));
      run_.collective = collective;
      if (!run_.ranks) run_.ranks = ranks_shown_by(*largest_, collective);
    }
    if (largest_ || !run_.failure.empty()) runs_.push_back(std::move(run_));
    run_ = {};
    largest_.reset();
    hosts_.clear();
    listed_ranks_ = 0;
    unknown_collective_ = false;
  }

  const TextFile& file_;
  Warnings& warnings_;
  std::vector<NcclResult> runs_;
  NcclResult run_;
  std::optional<NcclLine> largest_;
  std::set<std::string_view> hosts_;
  int listed_ranks_ = 0;
  bool warned_of_broken_row_ = false;
  bool unknown_collective_ = false;
};

}  // namespace

bool is_nccl_output(std::string_view text) {
  return (contains(text, "algbw") && contains(text, "busbw")) || contains(text, "# nThread ");
}

Result<std::vector<NcclResult>> read_nccl_output(const TextFile& file, Warnings& warnings) {
  const std::string text = without_terminal_codes(file.text);
  NcclReader reader(file, warnings);
  for_each_tool_line(text, [&](const ToolLine& line) { reader.read(line); });
  std::vector<NcclResult> runs = reader.finish();
  if (runs.empty()) {
    return bad_input("{}: has no rows of nccl-tests results; save all that all_reduce_perf prints",
                     file.name);
  }
  return runs;
}

}  // namespace joulepod
