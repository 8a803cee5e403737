#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/formats/table.hpp"
#include "planning/serving/operation.hpp"

// Tables of serving runs: inference benchmarks in which every request is there from the start.
namespace joulepod {

struct InferenceRun {
  std::string id;
  /// "runs.csv:14"
  std::string place;
  Cluster cluster;
  Inference inference;
  int tp = 1;
  /// Empty if the engine took as many requests as it could.
  std::optional<int> batch;
  std::optional<double> measured_tokens_per_s;
  std::optional<Duration> measured_first_token;
};

struct InferencePrediction {
  Operation operation;
  ReplicaMemory memory;
  /// Until every request of the batch has its first token.
  Duration prefill;
};

bool is_inference_table(const Table& table);

/// The table's header must be set.
Result<std::vector<InferenceRun>> read_inference_runs(const Table& table, const Catalog& catalog,
                                                      const ServingConstants& constants,
                                                      Warnings& warnings);

Result<InferencePrediction> predict_inference(const InferenceRun& run,
                                              const ServingConstants& constants);

/// Measured over predicted time: of a token if the run states its throughput, or else of the
/// prefill. Empty if nothing was measured.
std::optional<double> time_ratio(const InferenceRun& run, const InferencePrediction& prediction);

}  // namespace joulepod
