#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/time.hpp"
#include "base/os/descriptor.hpp"
#include "inputs/logs/step_reader.hpp"
#include "operation/node/job_progress.hpp"

// What a `run` writes in progress files for its command.

namespace joulepod {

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
  double steps_ = 0;
  Duration time_;
  std::string written_;
};

/// Passes a `run`'s progress on to the file of the job that it is inside, on top of what that job
/// had done before. Runs of several ranks start from the same counts, so nothing counts twice.
class ProgressRelay {
 public:
  /// It does nothing unless `outer_path` is a plain file of `owner`, since root may be writing.
  ProgressRelay(const std::string& outer_path, uid_t owner);

  [[nodiscard]] bool is_open() const { return static_cast<bool>(outer_); }
  void pass_on(const std::optional<ProgressMark>& own);

 private:
  [[nodiscard]] JobProgress outer_counts() const;

  Descriptor outer_;
  ProgressSum sum_;
};

}  // namespace joulepod
