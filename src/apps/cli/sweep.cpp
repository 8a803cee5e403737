#include "apps/cli/command.hpp"
#include "apps/cli/sweep_progress.hpp"
#include "base/core/limits.hpp"
#include "base/os/descriptor.hpp"
#include "planning/study/views/study_views.hpp"

namespace joulepod {
namespace {

struct SweepArguments {
  OptionalSetting file, html, shard, threads;
  bool csv = false;
  study::Flags flags;
};

Result<study::SweepRequest> sweep_request(const SweepArguments& arguments, bool json) {
  using study::RowFormat;
  if (arguments.csv && json) return bad_input("--csv and --json both go to stdout; give only one");
  study::SweepRequest request{.threads = study::usable_cores()};
  TRY(update(arguments.shard, study::parse_shard, request.shard));
  TRY(update(arguments.threads, integer_in(1, limits::threads), request.threads));
  if (arguments.csv) request.format = RowFormat::csv;
  if (json) request.format = RowFormat::json;
  request.write = [](std::string_view rows) { return write_all(STDOUT_FILENO, rows); };
  return request;
}

Result<Output> run(const SweepArguments& arguments, Context& context) {
  study::SweepRequest request = TRY(sweep_request(arguments, context.json));
  const study::Study what_if =
      TRY(study::Study::read(arguments.file->text, arguments.flags, context.now, context.warnings));
  // A page that cannot be written should fail before a long sweep, not after it.
  if (arguments.html) TRY(write_text_file(arguments.html->text, ""));
  request.progress = SweepProgress(request.format != study::RowFormat::none);
  const study::Summary summary = TRY(study::sweep(what_if, request));
  if (arguments.csv && !arguments.html) return Output{};

  const std::optional<study::Findings> findings = study::findings_of(what_if);
  const study::StudyView view{what_if, request.shard, summary, findings};
  if (arguments.html)
    TRY(write_text_file(arguments.html->text, study_html(view, context.warnings)));
  if (arguments.csv) return Output{};
  return Output{context.json ? study_json_closing(view, context.warnings) : study_text(view)};
}

}  // namespace

void add_sweep(const Command& root) {
  const auto arguments = std::make_shared<SweepArguments>();
  const Command command = root.subcommand(
      "sweep", "Run a what-if study: which of schedule, cooling, grid and start matters most");
  command.argument("STUDY.toml", "The study; a cluster or site flag pins that key of it",
                   arguments->file);
  command.flag("--csv", "Print every point as a row, in place of the summary", arguments->csv);
  command.option("--html", "FILE", "Also write the report as one self-contained page",
                 arguments->html);
  command.option("--shard", "I/N", "Only the Ith of N parts; I counts from 0 or from 1",
                 arguments->shard);
  command.option("--threads", "COUNT", "One for each usable core by default", arguments->threads);
  command.options(hardware_keys, arguments->flags.hardware);
  command.options(site_keys, arguments->flags.site);
  command.action([arguments](Context& context) { return run(*arguments, context); });
}

}  // namespace joulepod
