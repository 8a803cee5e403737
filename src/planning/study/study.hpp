#pragma once

#include <memory>
#include <string>

#include "inputs/hardware/hardware_settings.hpp"
#include "inputs/site/site_settings.hpp"
#include "planning/study/cooling_part.hpp"
#include "planning/study/job_part.hpp"
#include "planning/study/memo.hpp"
#include "planning/study/space.hpp"
#include "planning/study/start_part.hpp"

namespace joulepod::study {

/// The [report] table.
struct ReportSettings {
  double pue_target = 0;
  std::string pue_target_name;
  /// The job whose start hour is varied lasts this long, in place of the reference job's time.
  std::optional<Duration> shifted_job;
};

/// Each pins one key of the file, and ends any sweep of it.
struct Flags {
  HardwareSettings hardware;
  SiteSettings site;
};

/// A study file whose keys and values have been checked. A point is that file, read again with the
/// point's values in place of its own, so any key that a reader knows can be swept.
/// Several threads may use it at once.
class Study {
 public:
  /// `now` gives only the year, for a study with no start and no dated grid.
  static Result<Study> read(const std::string& path, const Flags& flags, Instant now,
                            Warnings& warnings);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Space& space() const { return space_; }
  [[nodiscard]] std::optional<std::string> calibration() const {
    return job_inputs_.calibration.file();
  }
  [[nodiscard]] const ReportSettings& report() const { return report_; }

  /// These fail only where values that are each valid do not go together.
  [[nodiscard]] Result<JobPart> job_part(const Point& point) const;
  [[nodiscard]] JobResult job(const Point& point) const;
  [[nodiscard]] Result<SitePart> site(const Point& point) const;
  [[nodiscard]] Result<CoolingPart> cooling(const Point& point, const SitePart& site) const;
  [[nodiscard]] Result<StartPart> start(const Point& point) const;

 private:
  explicit Study(TomlTable file) : file_(std::move(file)) {}

  /// It warns only the first time that it loads a site.
  Result<SitePart> site(const Point& point, Warnings& warnings) const;
  [[nodiscard]] TomlTable file_at(const Point& point) const;
  Result<void> read_top(const TomlTable& file, Warnings& warnings);
  [[nodiscard]] Result<std::vector<SweepableKey>> sweepable_keys(const TomlTable& file) const;
  Result<void> choose_usual_start(Instant now, Warnings& warnings);
  Result<void> check(const Point& point, Part part, Warnings& warnings) const;
  Result<void> check_values(Warnings& warnings) const;

  struct Memos {
    SharedMemo<JobResult> jobs{4096};
    SharedMemo<Result<SitePart>> sites{64};
  };

  TomlTable file_;
  std::vector<TomlOverride> pinned_;
  std::string name_;
  ReportSettings report_;
  JobInputs job_inputs_;
  Space space_;
  Instant usual_start_;
  std::unique_ptr<Memos> memos_ = std::make_unique<Memos>();
};

}  // namespace joulepod::study
