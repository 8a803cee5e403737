#pragma once

#include <optional>

#include "planning/serving/replica.hpp"

// A replica in steady state, which admits a request whenever one ends (in-flight batching).
//
// With b requests in flight, a prefill of P and a decode pass of D, a request takes
// P + (output − 1) · D / b of the replica's time. Its tokens come D apart, plus the prefills of the
// b − 1 requests that arrive meanwhile. Its first token waits for a decode pass and for the prompts
// ahead of it, which form an M/D/1 queue.
namespace joulepod {

/// How a GPU runs each kind of work under one throttle.
struct ServingPace {
  OperatingPoint compute;
  OperatingPoint memory;
  Power waiting;
  Power idle;

  ServingPace(const GpuSpec& gpu, const Throttle& throttle);

  [[nodiscard]] Power peak() const { return std::max(compute.power, memory.power); }
};

/// Latencies are means over the requests.
struct Operation {
  double batch = 1;
  /// One request's share of the replica's time.
  WorkTime prefill;
  WorkTime decode;
  Duration first_token;
  /// Empty if an answer is one token long.
  std::optional<Duration> per_token;
  /// In which the batch gains a token for each request, prefill included.
  Duration step;
  /// Of each GPU, on average.
  Power gpu_power;

  [[nodiscard]] Duration request_time() const { return (prefill + decode).total(); }
  [[nodiscard]] double requests_per_s() const { return units::s / request_time(); }
  [[nodiscard]] double tokens_per_s() const { return batch * (units::s / step); }
};

/// `batch` is a mean, and at least 1.
Operation operate(const Replica& replica, double batch, const ServingPace& pace);

/// The state in which the replica keeps up with `requests_per_s`, with at most `largest_batch` in
/// flight. Below one request at a time it idles between them, which lowers `gpu_power`.
Operation operate_at_rate(const Replica& replica, double requests_per_s, int largest_batch,
                          const ServingPace& pace);

/// What a GPU takes of its host and of the network, whatever it does.
Power power_beside_gpu(const Cluster& cluster);

}  // namespace joulepod
