#pragma once

#include <functional>

#include "planning/study/row_writer.hpp"
#include "planning/study/summary.hpp"

namespace joulepod::study {

/// One of `count` ranges of consecutive points, from 1.
struct Shard {
  int number = 1;
  int count = 1;
};

/// "3/8". Shard 0 is shard N, so that a Slurm array may count from 0 or from 1.
Result<Shard> parse_shard(std::string_view text);

/// The cores that this process may use, which under Slurm are fewer than the node has.
int usable_cores();

struct SweepRequest {
  Shard shard;
  int threads = 1;
  RowFormat format = RowFormat::none;
  /// Takes the rows in order, some at a time, as they are made. An error stops the sweep.
  std::function<Result<void>(std::string_view)> write;
  /// Is called with the points done and their total, several times a second.
  std::function<void(std::uint64_t, std::uint64_t)> progress;
};

/// Works out every point of the shard. The result does not depend on the number of threads, and
/// the memory does not depend on the number of points.
Result<Summary> sweep(const Study& study, const SweepRequest& request);

}  // namespace joulepod::study
