#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/formats/json.hpp"
#include "support/files.hpp"

namespace joulepod::test {

using Words = std::vector<std::string>;
Words operator+(Words first, const Words& second);

struct Finished {
  /// 128 + N after signal N.
  int status = 0;
  std::string out;
  std::string err;
  double peak_mb = 0;
  double cpu_seconds = 0;

  /// Throws, with what the program said, unless it printed JSON.
  [[nodiscard]] JsonInput json() const;
};

/// A child that is killed with the object, or with the test.
class Process {
 public:
  /// `environment` holds NAME=VALUE, to add to the test's own.
  explicit Process(const Words& command, const Words& environment = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] std::string out() const { return contents_of(folder_ / "out"); }
  [[nodiscard]] std::string err() const { return contents_of(folder_ / "err"); }
  Finished wait();
  Finished stop(int signal);

 private:
  TempDir folder_;
  pid_t pid_ = 0;
  std::optional<int> status_;
  rusage usage_{};
};

Finished run(const Words& command, const Words& environment = {});
std::string joulepod_path();
Finished joulepod(const Words& arguments, const Words& environment = {});
bool installed(const std::string& program);
/// Polls until the condition holds or the time is up.
bool eventually(const std::function<bool()>& condition, double seconds = 20);
/// The page's DOM once Chromium has loaded it.
std::string rendered_by_chromium(const std::string& path);

}  // namespace joulepod::test
