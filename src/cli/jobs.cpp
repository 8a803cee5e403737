#include "cli/ledger_arguments.hpp"

namespace joulepod {
namespace {

struct JobsArguments : LedgerArguments {
  std::vector<std::string> ids;
  bool hugging_face = false;
};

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
  command.action([arguments](Context& context) -> Result<Output> {
    if (!arguments->ids.empty()) arguments->query.ids = Setting{join(arguments->ids, ","), "ID"};
    return Output{TRY(arguments->ask(
        answer_jobs, arguments->hugging_face ? Format::hugging_face : arguments->format(context),
        context))};
  });
}

}  // namespace joulepod
