#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/time.hpp"
#include "inputs/logs/step_reader.hpp"
#include "operation/node/node_config.hpp"
#include "operation/node/node_job.hpp"

namespace joulepod {

/// A job's count of steps or tokens, as it was last written.
struct ProgressMark {
  Instant written;
  double count = 0;
  /// On the job's own clock, if it gives that too.
  std::optional<Duration> time;
};

/// "1200", or "1200 341.7" with seconds. Empty for anything else, such as a file that is half
/// written.
std::optional<ProgressMark> parse_progress(std::string_view text, Instant written);

/// From the file in the job's folder.
std::optional<ProgressMark> read_progress(const NodeConfig& config, const NodeJob& job);

/// Turns the step lines of a `run`'s command into its progress file.
class ProgressWriter {
 public:
  ProgressWriter(std::string path, std::vector<StepFormat> formats)
      : path_(std::move(path)), reader_(std::move(formats)) {}

  /// It stops for good once the command writes the file itself.
  void take(std::string_view lines);

 private:
  std::string path_;
  StepReader reader_;
  std::int64_t steps_ = 0;
  Duration time_;
  std::string written_;
};

}  // namespace joulepod
