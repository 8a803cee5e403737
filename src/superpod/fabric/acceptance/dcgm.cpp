#include <array>

#include "superpod/fabric/acceptance/rules.hpp"

namespace joulepod {
namespace {

/// Remedies by a keyword in the test's name or in DCGM's message. The first match counts.
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> diag_remedies{{
    {"persistence", "Start nvidia-persistenced, or run `nvidia-smi -pm 1`."},
    {"environment", "Unset the CUDA variables, such as CUDA_VISIBLE_DEVICES, and run it again."},
    {"graphics", "Stop the processes that hold the GPUs, and run it again."},
    {"remap", "Reset the GPU so that it remaps its rows, and replace it if that fails."},
    {"thermal", "Check the node's cooling, and run it again."},
    {"pcie", "Check the GPU's PCIe width and its NVLinks (nvidia-smi -q), and reseat the board."},
}};

std::string diag_remedy(const DiagTest& test) {
  const std::string text = lower(test.name + ' ' + test.detail);
  for (const auto& [part, remedy] : diag_remedies) {
    if (contains(text, part)) return std::string(remedy);
  }
  if (test.category == DiagCategory::deployment)
    return "Mend the driver's installation and the devices' permissions, and run it again.";
  return "Drain the node, reset the GPU and run it again; if it recurs, send the vendor the output "
         "of nvidia-bug-report.sh.";
}

void record_diag_test(const DiagReport& report, const DiagTest& test, Verdict& verdict) {
  const bool failed = test.status == Grade::fail;
  std::string message =
      fmt::format("DCGM's test {} {}", quote(test.name), failed ? "failed" : "warned");
  if (!test.gpus.empty()) message += " on GPU " + join(test.gpus, ", ");
  if (!report.host.empty()) message += (test.gpus.empty() ? " on " : " of ") + report.host;
  if (!test.detail.empty()) message += ": " + test.detail;
  if (message.ends_with('.')) message.pop_back();
  const FindingKind kind = failed ? FindingKind::dcgm_failed : FindingKind::dcgm_warning;
  verdict.record(test.status, kind, message, diag_remedy(test));
}

}  // namespace

Verdict judge_diag(const DiagReport& report) {
  Verdict verdict{report.where, BenchmarkTool::dcgm,
                  "dcgmi diag" + (report.host.empty() ? "" : " on " + report.host)};
  if (!report.host.empty()) verdict.hosts = {report.host};
  int passed = 0;
  int skipped = 0;
  bool loaded = false;
  for (const DiagTest& test : report.tests) {
    if (test.status == Grade::pass) ++passed;
    if (test.status == Grade::not_judged) {
      ++skipped;
      continue;
    }
    loaded |= test.category != DiagCategory::deployment;
    record_diag_test(report, test, verdict);
  }
  verdict.summary = fmt::format("{} of {} passed", passed, report.tests.size());
  if (skipped > 0) verdict.summary += fmt::format(", {} skipped", skipped);
  if (!loaded) verdict.test += ", software only";
  if (!loaded && skipped > 0) {
    verdict.record(Grade::not_judged, FindingKind::benchmark_not_judged,
                   "DCGM skipped every test that loads the GPUs",
                   "Install DCGM's plugins for this CUDA version, and run `dcgmi diag -r 3`.");
  }
  return verdict;
}

}  // namespace joulepod
