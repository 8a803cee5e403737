#include "apps/cli/calibrate_meters.hpp"
#include "apps/cli/command.hpp"
#include "apps/cli/finished_jobs.hpp"
#include "apps/config/accounting.hpp"
#include "operation/ledger/query_settings.hpp"
#include "planning/calibrate/views/calibration_views.hpp"
#include "planning/plan/files/measured_job.hpp"
#include "planning/serving/calibration_sources.hpp"

namespace joulepod {
namespace {

struct CalibrateArguments {
  CalibrateSettings calibrate;
  NodeSettings node;
  QuerySettings query;
  OptionalSetting ledger;
  CalibrationMeters meters;
  bool jobs = false;
};

Result<std::vector<Receipt>> receipts_to_calibrate_from(const CalibrateArguments& arguments,
                                                        Context& context) {
  if (arguments.calibrate.job && !arguments.query.ids) {
    return bad_input("say which receipts ran {}, as in --id 4711,4712",
                     quote(arguments.calibrate.job->text));
  }
  const Config config = TRY(load_config(arguments.node, {.gpus = true}));
  const Ledger ledger = TRY(open_ledger(config, arguments.ledger, LedgerStore::Access::read));
  const JobQuery query = TRY(
      read_job_query(arguments.query, usual_calibration_receipts, context.now, context.warnings));
  // Carbon plays no part, so no provider is asked.
  Warnings about_the_site;
  const Config no_site;
  return find_jobs(*ledger, query, factor_source(no_site, {}, context.now, about_the_site));
}

Result<Output> run(const CalibrateArguments& arguments, Context& context) {
  const QuerySettings& query = arguments.query;
  for (const OptionalSetting& setting : {query.ids, query.limit}) {
    if (setting && !arguments.jobs) return bad_input("{} goes with --jobs", setting->place);
  }
  if (arguments.ledger && !arguments.jobs && !arguments.meters.in_ledger)
    return bad_input("--ledger goes with --jobs or --meters");
  for (const OptionalSetting& setting : {query.from, query.to}) {
    if (setting && !arguments.jobs && !arguments.meters.are_asked_for())
      return bad_input("{} goes with --jobs or --meters", setting->place);
  }
  std::optional<std::vector<FinishedJob>> jobs;
  if (arguments.jobs) {
    jobs.emplace();
    for (const Receipt& receipt : TRY(receipts_to_calibrate_from(arguments, context)))
      jobs->push_back(finished_job_of(receipt));
  }
  CalibrateSettings settings = arguments.calibrate;
  settings.metered = TRY(arguments.meters.read(arguments.node, query, arguments.ledger, context));
  const auto job_on = [&](std::optional<int> gpus) {
    return measured_job(settings.job->text, settings.hardware, gpus, context.warnings);
  };
  const CalibrationReport report =
      TRY(calibrate(settings, jobs, job_on, serving_sources(), context.warnings));
  return Output{context.json ? calibration_json(report, context.warnings)
                             : calibration_text(report)};
}

}  // namespace

void add_calibrate(const Command& root) {
  const auto arguments = std::make_shared<CalibrateArguments>();
  const Command command =
      root.subcommand("calibrate", "Correct the predictions from this site's measurements");
  command.argument("JOB.toml", "The job that --log, --vllm-bench or --id is of",
                   arguments->calibrate.job,
                   /*required=*/false);
  command.options(calibrate_keys, arguments->calibrate);
  command.flag("--jobs", "The receipts in the ledger", arguments->jobs);
  command.option("--id", "LIST", "With --jobs: only these jobs", arguments->query.ids);
  command.option("--from", "TIME", "With --jobs or meters: a time, or how long ago: 30d",
                 arguments->query.from);
  command.option("--to", "TIME", "The end, which is not included", arguments->query.to);
  command.option("--limit", "N", "With --jobs: the latest N; 1000 by default",
                 arguments->query.limit);
  command.option("--ledger", "FILE", "With --jobs or --meters: in place of the node's own",
                 arguments->ledger);
  arguments->meters.declare(command);
  command.options(pattern_keys, arguments->calibrate.steps);
  HardwareSettings& hardware = arguments->calibrate.hardware;
  command.option("--cluster", "SYSTEM:NODES|FILE", "Where the job or the test ran",
                 hardware.cluster);
  command.option("--profile", "NAME", "With --log: the profile that it ran under",
                 hardware.profile);
  command.option("--catalog", "FILE", "Your own GPUs, switches and systems", hardware.catalog);
  command.options(node_keys, arguments->node);
  command.action([arguments](Context& context) { return run(*arguments, context); });
}

}  // namespace joulepod
