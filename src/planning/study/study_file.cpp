// Reads a study file and checks all of it, so that a mistake is refused before the first row.

#include <filesystem>
#include <set>

#include "base/core/limits.hpp"
#include "planning/plan/files/job_file.hpp"
#include "planning/study/study.hpp"

namespace joulepod::study {
namespace {

template <class Settings, class Keys>
void pin_flags(const Settings& settings, const Keys& keys, std::string_view table,
               std::vector<TomlOverride>& pinned) {
  for (const SettingKey<Settings>& key : keys) {
    const OptionalSetting& flag = settings.*key.setting;
    if (!flag) continue;
    // In the file, a relative path would start in the file's folder.
    const std::string text =
        file_exists(flag->text) ? std::filesystem::absolute(flag->text).string() : flag->text;
    pinned.push_back({fmt::format("{}.{}", table, key.key), text, flag->place});
  }
}

void update_report(const TomlTable& table, ReportSettings& report) {
  if (table.has("pue_target")) report.pue_target_name = "the study's target";
  table.update("pue_target", number_in(1, 10), report.pue_target);
  table.update("pue_target_name", parse_text, report.pue_target_name);
  table.update("shifted_job", duration_in(units::s, limits::planning_window), report.shifted_job);
  report.pue_target_name = printable(report.pue_target_name);
}

void warn_if_outside(const Signal& signal, Instant start, Warnings& warnings) {
  if (!signal.recording || signal.typical_parts({start, start + units::s}).empty()) return;
  warnings.push_back(fmt::format("{} has no data for {} UTC, so {} stand in", signal.source,
                                 format_time(start), signal.typical_source));
}

void warn_of_typical_data(const Site& site, Instant start, Warnings& warnings) {
  if (site.grid) warn_if_outside(site.grid->g_per_kwh, start, warnings);
  if (site.tariff) warn_if_outside(site.tariff->per_mwh, start, warnings);
  if (const auto* cooling = std::get_if<ModelledCooling>(&site.cooling))
    warn_if_outside(cooling->weather.temperature_c, start, warnings);
}

/// Every value is checked, so the same warning comes many times.
void add_distinct(const Warnings& found, Warnings& warnings) {
  constexpr std::size_t most_warnings = 20;
  std::set<std::string> seen;
  for (const std::string& warning : found) {
    if (seen.size() < most_warnings && seen.insert(warning).second) warnings.push_back(warning);
  }
}

}  // namespace

Result<void> Study::read_top(const TomlTable& file, Warnings& warnings) {
  if (is_inference_job(file.reread())) {
    return bad_input("{}: a study takes a training job; use joulepod plan for an inference service",
                     file.where("inference"));
  }
  name_ = job_name(file);
  update_report(TRY(TomlTable::built_in("study.toml")).table("report"), report_);
  update_report(file.table("report"), report_);
  const TomlTable plan = file.table("plan");
  if (plan.has("objective")) {
    warnings.push_back(plan.where("objective") +
                       ": a study has no objective; it ranks by carbon, or by energy with no grid");
  }
  const HardwareSettings hardware{.catalog = setting_in(plan, "catalog"),
                                  .calibration = setting_in(plan, "calibration")};
  static_cast<void>(file.has("sweep"));  // read_space checks its keys
  if (!needs_job_inputs(file.reread(pinned_))) return {};
  job_inputs_.catalog = TRY(catalog_of(hardware));
  job_inputs_.constants = TRY(load_training_constants());
  job_inputs_.calibration = TRY(calibration_of(hardware));
  return {};
}

/// A key belongs to the part whose reader asks for it. What the readers make of the file as it
/// stands does not matter, since [sweep] may give what it lacks.
Result<std::vector<SweepableKey>> Study::sweepable_keys(const TomlTable& file) const {
  std::vector<SweepableKey> keys;
  std::set<std::string> taken;
  for (const std::string& path : file.asked_paths()) taken.insert(path);
  const auto note = [&](Part part, const auto& /*whatever was read*/) {
    for (const std::string& path : file.asked_paths()) {
      if (taken.insert(path).second) keys.push_back({path, part});
    }
  };
  Warnings given_later;
  note(Part::job, read_job_part(file, job_inputs_, given_later));
  // The cooling takes three of the site's keys, so that changing them loads no file again.
  note(Part::cooling, read_cooling_part(file, {}));
  note(Part::site, read_site_part(file, given_later));
  note(Part::start, read_start_part(file, {}, given_later));
  TRY(file.check_keys());
  return keys;
}

Result<void> Study::choose_usual_start(Instant now, Warnings& warnings) {
  const Point reference = space_.reference();
  if (states_start(file_at(reference))) return {};
  const std::optional<Grid> grid = TRY(site(reference, warnings)).site.grid;
  usual_start_ = grid && grid->g_per_kwh.recording
                     ? Instant{ceil_to(grid->g_per_kwh.recording->series.period().begin.since_epoch,
                                       units::day)}
                     : *from_civil({.year = to_civil(now).year});
  warnings.push_back(fmt::format("the study has no start, so it is {} UTC; add one under [plan]",
                                 format_time(usual_start_)));
  return {};
}

Result<void> Study::check(const Point& point, Part part, Warnings& warnings) const {
  if (part == Part::job) {
    TRY(read_job_part(file_at(point), job_inputs_, warnings));
    return {};
  }
  const SitePart here = TRY(site(point, warnings));
  if (here.site.grid.has_value() != TRY(site(space_.reference())).site.grid.has_value()) {
    return bad_input("{}: some of the sites have no grid, so they cannot be ranked; give each one",
                     file_.where("sweep"));
  }
  TRY(cooling(point, here));
  const StartPart when = TRY(read_start_part(file_at(point), usual_start_, warnings));
  warn_of_typical_data(here.site, when.start, warnings);
  return {};
}

Result<void> Study::check_values(Warnings& warnings) const {
  const Point reference = space_.reference();
  TRY(check(reference, Part::job, warnings));
  TRY(check(reference, Part::site, warnings));
  for (std::size_t i = 0; i < reference.size(); ++i) {
    const Parameter& parameter = space_.parameters[i];
    Point point = reference;
    for (const std::size_t choice : parameter.values.indices_to_check()) {
      point[i] = choice;
      TRY(check(point, parameter.part, warnings));
    }
  }
  return {};
}

Result<Study> Study::read(const std::string& path, const Flags& flags, Instant now,
                          Warnings& warnings) {
  Study study(TRY(TomlTable::read(path)));
  pin_flags(flags.hardware, hardware_keys, "plan", study.pinned_);
  pin_flags(flags.site, site_keys, study.file_.has("site") ? "site" : "plan", study.pinned_);

  Warnings found;
  const TomlTable file = study.file_.reread(study.pinned_);
  TRY(study.read_top(file, found));
  const Result<void> top = file.check_values();
  const std::vector<SweepableKey> keys = TRY(study.sweepable_keys(file));
  TRY(top);
  study.space_ = TRY(read_space(file, keys, study.pinned_));
  study.file_.advise_on_lists("put lists and ranges under [sweep]");
  TRY(study.choose_usual_start(now, found));
  TRY(study.check_values(found));
  add_distinct(found, warnings);
  return study;
}

}  // namespace joulepod::study
