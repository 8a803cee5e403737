#include "superpod/fabric/dumps/opensm_log.hpp"

#include <array>

#include "base/core/text.hpp"
#include "base/core/utf8.hpp"
#include "inputs/logs/scanner.hpp"

namespace joulepod {
namespace {

constexpr std::string_view started_mark = "-> OpenSM ";
constexpr std::string_view routed_mark = " tables configured on all switches";
constexpr std::string_view unrouted_mark = "No routing engine able to";
constexpr std::string_view failed_mark = " cannot build ";

/// The word before `mark`, without a colon.
std::string word_before(std::string_view line, std::string_view mark) {
  std::string_view before = line.substr(0, line.find(mark));
  if (before.ends_with(':')) before.remove_suffix(1);
  return printable(cut_text(before.substr(before.rfind(' ') + 1), 32));
}

/// The errors that are logged since the last routing.
struct RoutingErrors {
  /// The first engine that is named as failing.
  std::string failed;
  bool not_a_fat_tree = false;
  std::string reason;

  void note(std::string_view line) {
    // ftree's own errors: "ERR AB0B: Different number of ports in an upward port group ..."
    Scanner scanner(line);
    if (reason.empty() && scanner.until("ERR AB") && scanner.until(":")) {
      reason = printable(cut_text(scanner.rest(), 200));
      if (reason.ends_with(':')) reason.pop_back();
    }
    if (failed.empty() && contains(line, failed_mark)) failed = word_before(line, failed_mark);
    not_a_fat_tree |= contains(line, "is not a fat-tree") || contains(line, "is not fat-tree");
  }

  /// Empty if none failed.
  [[nodiscard]] std::string engine() const {
    return failed.empty() && not_a_fat_tree ? "ftree" : failed;
  }
};

}  // namespace

bool is_opensm_log(std::string_view text) {
  constexpr std::array<std::string_view, 6> marks{started_mark, routed_mark,  unrouted_mark,
                                                  "SUBNET UP",  "] 0x02 -> ", "] 0x01 -> "};
  return std::ranges::any_of(marks, [&](std::string_view mark) { return contains(text, mark); });
}

std::optional<Routing> read_opensm_log(const TextFile& file, Warnings& warnings) {
  std::optional<Routing> routing;
  RoutingErrors errors;
  // The engine that was in use since OpenSM started, for a log level that hides the errors.
  std::string earlier;
  scan_lines(file.text, [&](std::string_view line, int number) {
    const auto where = [&] { return fmt::format("{}:{}", file.name, number); };
    if (contains(line, started_mark)) {
      earlier.clear();
    } else if (contains(line, unrouted_mark)) {
      routing = Routing{.where = where(), .reason = errors.reason};
    } else if (contains(line, routed_mark)) {
      routing = Routing{
          .where = where(), .engine = word_before(line, routed_mark), .reason = errors.reason};
      if (routing->engine != opensm_default_engine) earlier = routing->engine;
      const std::string wanted = errors.engine().empty() ? earlier : errors.engine();
      if (wanted != routing->engine) routing->failed_engine = wanted;
    } else {
      return errors.note(line);
    }
    errors = {};
  });
  if (!routing) {
    warnings.push_back(fmt::format(
        "{}: no routing is logged in it; give the log that reaches back to the last heavy sweep",
        file.name));
  }
  return routing;
}

}  // namespace joulepod
