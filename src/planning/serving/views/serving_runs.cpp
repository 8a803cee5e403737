#include "base/formats/human.hpp"
#include "planning/plan/views/error_tally.hpp"
#include "planning/serving/views/serving_json.hpp"
#include "planning/serving/views/serving_views.hpp"

namespace joulepod {
namespace {

/// Of the throughput if the run states it, and else of the time to the first token.
double inference_error(const InferenceRun& run, double time_ratio) {
  return (run.measured_tokens_per_s ? time_ratio : 1 / time_ratio) - 1;
}

ErrorTally inference_accuracy(const InferencePredictions& view) {
  ErrorTally tally;
  for (std::size_t i = 0; i < view.runs.size(); ++i) {
    if (const auto ratio = time_ratio(view.runs[i], view.predictions[i])) {
      tally.add(inference_error(view.runs[i], *ratio),
                *ratio >= view.constants.low && *ratio <= view.constants.high);
    }
  }
  return tally;
}

}  // namespace

std::string inference_runs_text(const InferencePredictions& view) {
  Sheet sheet{{"Run", "Batch", "Prefill", "Estimated tokens/s", "80% range", "Measured", "Error"},
              "lrrrrrr"};
  for (std::size_t i = 0; i < view.runs.size(); ++i) {
    const InferenceRun& run = view.runs[i];
    const InferencePrediction& prediction = view.predictions[i];
    const double rate = prediction.operation.tokens_per_s();
    const auto ratio = time_ratio(run, prediction);
    const std::string measured = run.measured_tokens_per_s
                                     ? format_number(*run.measured_tokens_per_s)
                                     : format(run.measured_first_token);
    sheet.rows.push_back({printable(run.id), fmt::format("{:.0f}", prediction.operation.batch),
                          format(prediction.prefill), format_number(rate),
                          fmt::format("{} to {}", format_number(rate / view.constants.high),
                                      format_number(rate / view.constants.low)),
                          ratio ? measured : "",
                          ratio ? change_of(1, 1 + inference_error(run, *ratio)) : ""});
  }
  return inference_accuracy(view).text() + calibration_text_line(view.calibration) + '\n' +
         to_text(sheet);
}

std::string inference_runs_json(const InferencePredictions& view, const Warnings& warnings) {
  Json json{{"evidence", "estimated"},
            {"calibration", or_null(view.calibration)},
            {"accuracy", inference_accuracy(view).json()},
            {"runs", Json::array()}};
  constexpr Duration millisecond = units::s / 1000;
  for (std::size_t i = 0; i < view.runs.size(); ++i) {
    const InferenceRun& run = view.runs[i];
    const InferencePrediction& prediction = view.predictions[i];
    Json row = replica_json(run.id, run.tp, prediction.operation, prediction.memory,
                            view.constants.low, view.constants.high);
    row["ttft_ms"] = prediction.prefill / millisecond;
    row["measured_out_tokens_per_s"] = or_null(run.measured_tokens_per_s);
    row["measured_ttft_ms"] = or_null(run.measured_first_token, millisecond);
    json["runs"].push_back(std::move(row));
  }
  json["warnings"] = warnings;
  return to_text(json);
}

}  // namespace joulepod
