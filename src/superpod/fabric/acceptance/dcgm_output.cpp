#include "superpod/fabric/acceptance/dcgm_output.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "base/core/text.hpp"
#include "base/core/utf8.hpp"
#include "base/formats/json.hpp"
#include "inputs/logs/tool_lines.hpp"

namespace joulepod {
namespace {

constexpr std::size_t longest_diag_detail = 600;
constexpr std::size_t most_diag_gpus = 72;
constexpr std::array<std::string_view, 2> diag_json_roots{"DCGM GPU Diagnostic", "DCGM Diagnostic"};

std::optional<Grade> diag_status(std::string_view word) {
  if (word == "pass") return Grade::pass;
  if (word == "fail") return Grade::fail;
  if (word == "warn") return Grade::warning;
  if (word == "skip" || word == "not") return Grade::not_judged;
  return std::nullopt;
}

DiagCategory diag_category(std::string_view heading) {
  const std::string name = fold(heading);
  if (name == "deployment") return DiagCategory::deployment;
  return name == "metadata" ? DiagCategory::metadata : DiagCategory::hardware;
}

/// "Pass - All", "Fail - GPUs: 0, 3" or "GPU3: Fail". Returns false for any other text.
bool add_diag_result(DiagTest& test, std::string_view text) {
  std::vector<std::string> words = words_of(text);
  if (words.size() == 2 && words[0].starts_with("gpu")) words = {words[1], words[0].substr(3)};
  const auto status = words.empty() ? std::nullopt : diag_status(words[0]);
  if (!status) return false;
  test.status = std::max(test.status, *status);
  if (*status < Grade::warning) return true;
  for (const std::string& word : words) {
    const bool is_number = !word.empty() && std::ranges::all_of(word, is_digit);
    if (is_number && test.gpus.size() < most_diag_gpus && std::ranges::count(test.gpus, word) == 0)
      test.gpus.push_back(word);
  }
  return true;
}

void add_diag_detail(DiagTest& test, std::string_view text, std::string_view separator) {
  if (text.empty() || test.detail.size() > longest_diag_detail) return;
  if (!test.detail.empty()) test.detail += separator;
  test.detail += printable(cut_text(text, longest_diag_detail));
}

/// One host's table, a row at a time.
class DiagTable {
 public:
  explicit DiagTable(DiagReport report) : report_(std::move(report)) {}

  void read(std::string_view row) {
    const std::vector<std::string_view> cells = split(row.substr(1), '|');
    if (cells.front().starts_with("---") && contains(cells.front(), "+")) {
      category_ = diag_category(cells.front());
    } else if (row.front() == '|' && cells.size() >= 2 && category_ != DiagCategory::metadata) {
      read_cells(trim(cells[0]), cells[1]);
    }
  }
  DiagReport finish() { return std::move(report_); }

 private:
  void read_cells(std::string_view name, std::string_view value) {
    std::vector<DiagTest>& tests = report_.tests;
    const bool complaint = name.starts_with("Warning") || name.starts_with("Error");
    if (complaint) {
      if (tests.empty()) tests.push_back({"Start-up", category_});
      // DCGM can mark a test as passed and still print a warning for it.
      const Grade least = name.starts_with("Error") ? Grade::fail : Grade::warning;
      tests.back().status = std::max(tests.back().status, least);
    }
    if (!name.empty()) {
      DiagTest test{printable(name), category_};
      in_message_ = complaint;
      if (!complaint && name != "Info" && !name.starts_with("Info:") &&
          add_diag_result(test, value))
        tests.push_back(std::move(test));
    } else if (tests.empty() || (starts_result(value) && add_diag_result(tests.back(), value))) {
      in_message_ = false;
    }
    // A message is cut into rows of a fixed width, also inside a word.
    if (in_message_ && value.size() > 3)
      add_diag_detail(tests.back(), value.substr(1, value.size() - 3), complaint ? " " : "");
  }

  [[nodiscard]] bool starts_result(std::string_view value) const {
    return !in_message_ || contains(value, " - ") || trim(value).size() < 16;
  }

  DiagReport report_;
  DiagCategory category_ = DiagCategory::hardware;
  bool in_message_ = false;
};

std::vector<DiagReport> read_diag_tables(const TextFile& file) {
  std::vector<DiagTable> tables;
  std::map<std::string_view, std::size_t> table_of_host;
  for_each_tool_line(file.text, [&](const ToolLine& line) {
    const std::size_t start = line.text.find_first_of("|+");
    if (start == std::string_view::npos) return;
    const std::string_view prefix = trim(line.text.substr(0, start));
    if (!prefix.empty() && !prefix.ends_with(':')) return;
    const std::string_view host = prefix.substr(0, prefix.size() - 1);
    const std::string_view row = line.text.substr(start);
    if (fold(row) == "diagnosticresult") {
      table_of_host[host] = tables.size();
      tables.emplace_back(
          DiagReport{fmt::format("{}:{}", file.name, line.number), printable(host)});
    } else if (const auto table = table_of_host.find(host); table != table_of_host.end()) {
      tables[table->second].read(row);
    }
  });
  std::vector<DiagReport> reports;
  reports.reserve(tables.size());
  for (DiagTable& table : tables) reports.push_back(table.finish());
  return reports;
}

/// Warnings are a string, a list of strings, or a list of objects, by release.
void read_diag_json_result(const JsonInput& result, DiagTest& test) {
  std::string text = json_text(member(result, "status"));
  for (const std::string_view key : {"gpu_id", "gpu_ids", "entity_id"})
    text += " - " + json_text(member(result, key));
  add_diag_result(test, text);
  for (const JsonInput& warning : member(result, "warnings")) {
    add_diag_detail(test, json_text(warning.is_object() ? member(warning, "warning") : warning),
                    " ");
    if (!test.detail.empty()) test.status = std::max(test.status, Grade::warning);
  }
}

DiagReport read_diag_json(const JsonInput& root, const std::string& where) {
  DiagReport report{where};
  const std::string error = json_text(member(root, "runtime_error"));
  if (!error.empty()) {
    report.tests.push_back({.name = "Start-up", .status = Grade::fail});
    add_diag_detail(report.tests.back(), error, "");
  }
  for (const JsonInput& category : member(root, "test_categories")) {
    for (const JsonInput& entry : member(category, "tests")) {
      DiagTest test{printable(json_text(member(entry, "name"))),
                    diag_category(json_text(member(category, "category")))};
      for (const JsonInput& result : member(entry, "results")) read_diag_json_result(result, test);
      read_diag_json_result(member(entry, "test_summary"), test);
      report.tests.push_back(std::move(test));
    }
  }
  return report;
}

bool is_diag_json(std::string_view text) {
  return std::ranges::any_of(diag_json_roots, [&](std::string_view root) {
    return contains(text, fmt::format("\"{}\"", root));
  });
}

}  // namespace

bool is_dcgm_diag(std::string_view text) {
  return is_diag_json(text) || (contains(text, "| Diagnostic ") && contains(text, "| Result"));
}

Result<std::vector<DiagReport>> read_dcgm_diag(const TextFile& file) {
  std::vector<DiagReport> reports;
  if (is_diag_json(file.text)) {
    const JsonInput json = TRY(parse_json(file));
    for (const std::string_view root : diag_json_roots)
      reports.push_back(read_diag_json(member(json, root), file.name));
  } else {
    reports = read_diag_tables(file);
  }
  std::erase_if(reports, [](const DiagReport& report) { return report.tests.empty(); });
  if (reports.empty())
    return bad_input("{}: has no results of dcgmi diag; save all that it prints", file.name);
  for (DiagReport& report : reports) {
    for (DiagTest& test : report.tests) test.detail = std::string(trim(test.detail));
  }
  return reports;
}

}  // namespace joulepod
