#include "apps/cli/ledger_arguments.hpp"
#include "apps/cli/ledger_queries.hpp"

namespace joulepod {
namespace {

struct JobsArguments : LedgerArguments {
  std::vector<std::string> ids;
  bool hugging_face = false;
};

Result<Output> run(JobsArguments arguments, Context& context) {
  const std::string ids = join(arguments.ids, ",");
  if (!arguments.ids.empty()) arguments.query.ids = Setting{ids, "ID"};
  const Format format = arguments.hugging_face ? Format::hugging_face : arguments.format(context);
  const Config config = TRY(load_config(arguments.node, ledger_sections));
  const ReportOutlet outlet{.format = format, .sink = context.print};
  TRY(ask_ledger(config, QuerySubject::jobs, arguments, {&outlet, 1}, context));
  return Output{};
}

}  // namespace

void add_jobs(const Command& root) {
  const auto arguments = std::make_shared<JobsArguments>();
  const Command command = root.subcommand("jobs", "List jobs, or print a job's receipt");
  command.arguments("ID", "Jobs to print the receipts of", arguments->ids);
  command.options(job_list_keys, arguments->query);
  command.flag("--hugging-face", "Print their sum as a model card's co2_eq_emissions block",
               arguments->hugging_face);
  command.option("--training-type", "TEXT", "For that block: pre-training or fine-tuning",
                 arguments->training_type);
  arguments->declare(command);
  command.action([arguments](Context& context) { return run(*arguments, context); });
}

}  // namespace joulepod
