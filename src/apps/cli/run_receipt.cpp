#include "apps/cli/run_receipt.hpp"

#include "apps/cli/ledger_queries.hpp"
#include "apps/cli/own_jobs.hpp"
#include "base/os/clock.hpp"

namespace joulepod {

Result<std::string> receipt_of_run(const std::string& id, const Config& config,
                                   const SiteSettings& site, Format format, Warnings& warnings) {
  LedgerArguments arguments{
      .site = site, .query = {.ids = Setting{id}, .limit = Setting{"1"}}, .local = true};
  if (needs_agent(config, arguments) && !check_site_names_no_file(site)) {
    arguments.site = {};
    warnings.emplace_back(
        "Slurm has PrivateData=jobs, so the agent makes the receipt, and it reads no file for a "
        "user; the receipt is for the node's own site");
  }
  Context context{.now = wall_clock(), .warnings = std::move(warnings)};
  std::string receipt;
  const ReportOutlet outlet{.format = format, .sink = sink_into(receipt)};
  const Result<void> asked =
      ask_ledger(config, QuerySubject::jobs, arguments, {&outlet, 1}, context);
  warnings = std::move(context.warnings);
  if (!asked) return Failure(asked.error());
  return receipt;
}

}  // namespace joulepod
