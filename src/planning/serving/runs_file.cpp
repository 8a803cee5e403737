#include <algorithm>
#include <cmath>

#include "base/core/limits.hpp"
#include "base/formats/human.hpp"
#include "inputs/workload/row_models.hpp"
#include "planning/serving/runs.hpp"

namespace joulepod {
namespace {

constexpr int most_worker_gpus = 1024;
constexpr std::array<Named<bool>, 2> pool_modes{{{"agg", false}, {"disagg", true}}};

/// The names of a worker's columns.
struct WorkerColumns {
  const char* tp;
  const char* attention_dp;
  const char* expert_tp;
  const char* ep;
};

/// Tables write 0 for a size that they do not know.
int size_or_one(RowReader& in, const char* column) {
  return std::max(1, in.number(column, integer_in(0, most_worker_gpus)).value_or(1));
}

/// The experts span all of a worker's GPUs, so where they span more than attention does, attention
/// has that many copies.
WorkerLayout worker_in(RowReader& in, const WorkerColumns& columns) {
  WorkerLayout layout{.tp = size_or_one(in, columns.tp),
                      .dp = size_or_one(in, columns.attention_dp),
                      .ep = size_or_one(in, columns.ep)};
  layout.dp = std::max(layout.dp, layout.ep * size_or_one(in, columns.expert_tp) / layout.tp);
  return layout;
}

Result<void> read_layout(RowReader& in, InferenceRun& run) {
  ServingLayout& layout = run.layout;
  const bool has_pools = in.get("mode", one_of(pool_modes)).value_or(false);
  if (has_pools) {
    layout.worker = worker_in(in, {"decode_tp_size", "decode_attention_dp_size",
                                   "decode_moe_tp_size", "decode_moe_ep_size"});
    layout.prefill = worker_in(in, {"prefill_tp_size", "prefill_attention_dp_size",
                                    "prefill_moe_tp_size", "prefill_moe_ep_size"});
    run.workers_unstated = in.count("decode_num_workers", 0) == 0;
    run.prefill_workers_unstated = in.count("prefill_num_workers", 0) == 0;
    layout.workers = size_or_one(in, "decode_num_workers");
    layout.prefill_workers = size_or_one(in, "prefill_num_workers");
  } else if (const int gpus = in.count("gpus", 0, most_worker_gpus)) {
    layout.worker.dp = std::max(size_or_one(in, "dp"), size_or_one(in, "attention_dp"));
    layout.worker.ep = size_or_one(in, "ep");
    layout.worker.tp = std::max(1, gpus / layout.worker.dp);
    if (layout.worker.gpus() != gpus || gpus % layout.worker.ep != 0)
      return bad_input("dp and ep must each divide gpus = {}; correct one of them", gpus);
  } else {
    layout.worker =
        worker_in(in, {"tp", in.count("dp", 0) > 0 ? "dp" : "attention_dp", "moe_tp", "ep"});
  }
  for (const WorkerLayout& worker : {layout.worker, layout.prefill}) {
    if (1LL * worker.tp * worker.dp > most_worker_gpus)
      return bad_input("a worker may have at most {} GPUs", most_worker_gpus);
  }
  for (const char* column : {"pp", "decode_pp_size", "prefill_pp_size"}) {
    if (size_or_one(in, column) > 1)
      return bad_input(
          "{} is more than 1, and pipelines are not modelled in serving; leave the row out",
          column);
  }
  return {};
}

void read_requests_in_flight(RowReader& in, InferenceRun& run) {
  const Parser<double> requests = number_in(0.5, limits::model_dimension);
  const auto batch = in.number(run.layout.has_pools() ? "decode_batch_size" : "batch", requests);
  run.concurrency = in.number("concurrency", requests);
  if (!run.concurrency) {
    run.batch = batch;
    if (batch && run.layout.has_pools()) *run.batch *= run.layout.workers * run.layout.worker.dp;
  } else if (batch && !run.workers_unstated) {
    // Beside a concurrency, a batch is the limit of each data-parallel rank.
    run.concurrency =
        std::min(*run.concurrency, *batch * run.layout.workers * run.layout.worker.dp);
  }
}

ServingMeasurements measurements_in(RowReader& in, int gpus) {
  const Parser<double> positive = number_in(1e-6, 1e9);
  const auto time_in = [&](const char* column) -> std::optional<Duration> {
    const auto ms = in.number(column, positive);
    return ms ? std::optional(*ms * units::s / 1000) : std::nullopt;
  };
  ServingMeasurements measured{.tokens_per_s = in.number("out_tokens_per_s", positive),
                               .prefill = time_in("ttft_ms"),
                               .first_token = time_in("measured_ttft_ms"),
                               .per_token = time_in("tpot_ms"),
                               .per_token_p90 = time_in("itl_p90_ms"),
                               .per_token_p99 = time_in("itl_p99_ms")};
  if (const auto each = in.number("out_tokens_per_s_per_gpu", positive))
    measured.tokens_per_s = measured.tokens_per_s.value_or(*each * gpus);
  if (const auto joules = in.number("energy_per_token_j", positive))
    measured.energy_per_token = *joules * units::J;
  return measured;
}

Result<InferenceRun> read_inference_run(RowReader& in, InferenceRun run, const Catalog& catalog,
                                        const ServingConstants& constants, RowModels& models) {
  run.id = in.get("id", parse_text).value_or(run.id);
  TRY(located(run.place, read_layout(in, run)));
  run.cluster = read_cluster(in, catalog, run.layout.gpus());
  Inference& inference = run.inference;
  inference.model = models.read(in);
  inference.weights = in.get("precision", parse_weight_precision)
                          .value_or(inference.model.precision.value_or(Precision::bf16));
  inference.cache = in.get("kv_cache", parse_precision)
                        .value_or(usual_cache_for(inference.weights, run.cluster.system.gpu));
  // Lengths can be the means of real requests.
  const Parser<double> length = number_in(1, limits::model_dimension);
  const auto input_len = in.number("input_len", length);
  const auto output_len = in.number("output_len", length);
  inference.input_len = static_cast<int>(std::lround(input_len.value_or(1)));
  inference.output_len = static_cast<int>(std::lround(output_len.value_or(1)));
  const auto engine =
      in.get("engine", [&](std::string_view name) { return constants.engine_named(name); });
  inference.engine = engine.value_or(constants.engines.front()).name;
  inference.prefix_share = in.get("prefix_cache", share_in(0, 1)).value_or(0);
  inference.release = in.release("release");
  if (!inference.release) inference.release = in.release("measured_on");
  read_requests_in_flight(in, run);
  run.measured = measurements_in(in, run.layout.gpus());
  if (!input_len) in.missing("input_len");
  if (!output_len && (run.measured.tokens_per_s || run.measured.per_token))
    in.missing("output_len");
  TRY(in.finish());
  return run;
}

}  // namespace

bool is_inference_table(const Table& table) {
  return table.column({"input_len", "output_len"}).has_value();
}

Result<std::vector<InferenceRun>> read_inference_runs(const Table& table, const Catalog& catalog,
                                                      const ServingConstants& constants,
                                                      Warnings& warnings) {
  RowModels models(table.file(), warnings);
  std::vector<InferenceRun> runs = TRY(
      read_each_run<InferenceRun>(table, warnings, [&](RowReader& in, const InferenceRun& blank) {
        return read_inference_run(in, blank, catalog, constants, models);
      }));
  std::vector<const InferenceRun*> unfit;
  for (const InferenceRun& run : runs) {
    if (!TRY(predict_inference(run, constants)).fits) unfit.push_back(&run);
  }
  if (!unfit.empty()) {
    warnings.push_back(
        fmt::format("{}: the weights and the batch do not fit on the row's GPUs, in {} in all; "
                    "check tp and precision. Where "
                    "not one request fits, the estimate is for as many more GPUs as it takes",
                    unfit.front()->place, counted(static_cast<int>(unfit.size()), "row")));
  }
  return runs;
}

}  // namespace joulepod
