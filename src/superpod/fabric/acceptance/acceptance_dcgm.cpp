#include "superpod/fabric/acceptance/acceptance_rules.hpp"

namespace joulepod {
namespace {

/// By a part of the test's name or of DCGM's message. The first that matches counts.
constexpr std::array<std::pair<std::string_view, std::string_view>, 7> diag_remedies{{
    {"persistence", "Start nvidia-persistenced, or run `nvidia-smi -pm 1`."},
    {"environment", "Unset the CUDA variables, such as CUDA_VISIBLE_DEVICES, and run it again."},
    {"graphics", "Stop the processes that hold the GPUs, and run it again."},
    {"remap", "Reset the GPU so that it remaps its rows, and replace it if that fails."},
    {"thermal", "Check the node's cooling, and run it again."},
    {"pcie", "Check the GPU's PCIe width and its NVLinks (nvidia-smi -q), and reseat the board."},
    {"deployment",
     "Mend the driver's installation and the devices' permissions, and run it again."},
}};

std::string diag_remedy(const DiagTest& test) {
  const std::string text = lower(test.name + ' ' + test.detail + ' ' + test.category);
  for (const auto& [part, remedy] : diag_remedies) {
    if (contains(text, part)) return std::string(remedy);
  }
  return "Drain the node, reset the GPU and run it again; if it recurs, send the vendor the output "
         "of nvidia-bug-report.sh.";
}

Finding diag_finding(const DiagRun& run, const DiagTest& test) {
  const bool failed = test.status == DiagStatus::fail;
  std::string message =
      fmt::format("DCGM's test {} {}", quote(test.name), failed ? "failed" : "warned");
  if (!test.gpus.empty()) message += " on GPU " + join(test.gpus, ", ");
  if (!run.host.empty()) message += (test.gpus.empty() ? " on " : " of ") + run.host;
  if (!test.detail.empty()) message += ": " + test.detail;
  if (message.ends_with('.')) message.pop_back();
  Finding finding{.kind = failed ? "dcgm_failed" : "dcgm_warning",
                  .message = std::move(message),
                  .action = diag_remedy(test)};
  if (!run.host.empty()) finding.places.push_back({run.host});
  return finding;
}

}  // namespace

Verdict judge_diag(const DiagRun& run, Findings& findings) {
  Verdict verdict{run.where, "dcgmi diag",
                  "dcgmi diag" + (run.host.empty() ? "" : " on " + run.host)};
  int passed = 0;
  int skipped = 0;
  bool loaded = false;
  for (const DiagTest& test : run.tests) {
    passed += test.status == DiagStatus::pass ? 1 : 0;
    if (test.status == DiagStatus::skip) {
      ++skipped;
      continue;
    }
    loaded |= test.category != "deployment";
    record_grade(test.status == DiagStatus::fail   ? Grade::fail
                 : test.status == DiagStatus::warn ? Grade::warning
                                                   : Grade::pass,
                 verdict, diag_finding(run, test), findings);
  }
  verdict.summary = fmt::format("{} of {} passed", passed, run.tests.size());
  if (skipped > 0) verdict.summary += fmt::format(", {} skipped", skipped);
  if (!loaded) verdict.test += ", software only";
  if (!loaded && skipped > 0) {
    record_grade(
        Grade::not_judged, verdict,
        {.kind = "benchmark_not_judged",
         .message = "DCGM skipped every test that loads the GPUs",
         .action = "Install DCGM's plugins for this CUDA version, and run `dcgmi diag -r 3`."},
        findings);
  }
  return verdict;
}

}  // namespace joulepod
