#include "planning/study/study.hpp"

namespace joulepod::study {

TomlTable Study::file_at(const Point& point) const {
  std::vector<TomlOverride> overrides = pinned_;
  for (std::size_t i = 0; i < point.size(); ++i) {
    const Parameter& parameter = space_.parameters[i];
    if (point[i] < parameter.values.size())
      overrides.push_back({parameter.path, parameter.text(point[i]), parameter.place});
  }
  return file_.reread(std::move(overrides));
}

Result<JobPart> Study::job_part(const Point& point) const {
  Warnings already_given;
  return read_job_part(file_at(point), job_inputs_, already_given);
}

JobResult Study::job(const Point& point) const {
  return memos_->jobs.get(space_.key(point, {Part::job}), [&] {
    const Result<JobPart> part = job_part(point);
    return part ? evaluate_job(*part) : JobResult{.fault = part.error().message};
  });
}

Result<SitePart> Study::site(const Point& point, Warnings& warnings) const {
  return memos_->sites.get(space_.key(point, {Part::site}),
                           [&] { return read_site_part(file_at(point), warnings); });
}

Result<SitePart> Study::site(const Point& point) const {
  Warnings already_given;
  return site(point, already_given);
}

Result<CoolingPart> Study::cooling(const Point& point, const SitePart& site) const {
  return read_cooling_part(file_at(point), site);
}

Result<StartPart> Study::start(const Point& point) const {
  Warnings already_given;
  return read_start_part(file_at(point), usual_start_, already_given);
}

}  // namespace joulepod::study
