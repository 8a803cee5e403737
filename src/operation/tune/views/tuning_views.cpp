#include "operation/tune/views/tuning_views.hpp"

#include "base/formats/human.hpp"
#include "base/formats/sheet.hpp"

namespace joulepod {
namespace {

std::string tuned_setting_text(const std::optional<TunedSetting>& setting) {
  if (!setting) return "baseline";
  return fmt::format("{:.0f} {}", setting->value,
                     setting->knob == Knob::cap ? "W cap" : "MHz clock");
}

std::string tuned_change_text(double ratio) {
  return (ratio >= 1.0005 ? "+" : "") + format_share(ratio - 1);
}

Energy probe_energy(const Probe& probe) {
  return (probe.gpu_power + probe.other_power) * probe.step;
}

std::string tuning_headline(const TuneReport& report) {
  const TunedPoint& best = report.best;
  const std::string where = fmt::format("{}{}", report.simulated ? "a simulated " : "", report.gpu);
  std::string text;
  if (best.setting) {
    text = fmt::format(
        "A {} uses {} less energy on {}, the host's included. A step takes {} longer, and at most "
        "{}; {} is allowed.",
        tuned_setting_text(best.setting), format_share(1 - best.energy_ratio), where,
        format_share(best.slowdown), format_share(best.slowdown_at_most),
        format_share(report.max_slowdown));
  } else if (report.finished) {
    text = fmt::format(
        "No setting was shown to save energy on {} within a slowdown of {}, so the baseline is "
        "kept.",
        where, format_share(report.max_slowdown));
  } else {
    return fmt::format("Nothing is tuned: {}.", report.cut_short);
  }
  return report.finished
             ? text
             : fmt::format("{} There may be a better setting, but {}.", text, report.cut_short);
}

Json tuned_setting_json(const std::optional<TunedSetting>& setting) {
  const auto value_of = [&](Knob knob) {
    return setting && setting->knob == knob ? Json(setting->value) : Json();
  };
  return {{"cap_w", value_of(Knob::cap)}, {"clock_mhz", value_of(Knob::clock)}};
}

}  // namespace

std::string probe_text(const std::vector<Probe>& probes) {
  const Probe& probe = probes.back();
  return fmt::format("probe {}, {}: a step takes {} ({}) at {} a GPU", probes.size(),
                     tuned_setting_text(probe.setting), format(probe.step),
                     tuned_change_text(probe.step / probes.front().step), format(probe.gpu_power));
}

std::string tuning_text(const TuneReport& report) {
  std::vector<std::string> parts{wrapped(tuning_headline(report))};
  Sheet sheet{{"Probe", "Steps", "Step", "Time", "GPU power", "Energy"}, "lrrrrr"};
  for (const Probe& probe : report.probes) {
    const Probe& first = report.probes.front();
    if (probe.setting == report.best.setting)
      sheet.marked_row = static_cast<int>(sheet.rows.size());
    sheet.rows.push_back({tuned_setting_text(probe.setting), std::to_string(probe.steps),
                          format(probe.step), tuned_change_text(probe.step / first.step),
                          format(probe.gpu_power),
                          tuned_change_text(probe_energy(probe) / probe_energy(first))});
  }
  if (!report.probes.empty()) {
    parts.push_back(to_text(sheet) +
                    wrapped(fmt::format("Timed by {}. Energy counts {} for the host.",
                                        report.timed_by, format(report.host_power))));
  }
  if (const auto& profile = report.profile) {
    parts.push_back(
        wrapped(fmt::format("Saved as {} in {}", profile->name, printable(profile->path))) +
        fmt::format("  joulepod run --profile {} -- COMMAND\n  #SBATCH --power-profile={}\n",
                    profile->name, profile->spelled_out));
  }
  return join(parts, "\n");
}

std::string tuning_json(const TuneReport& report, const Warnings& warnings) {
  const TunedPoint& point = report.best;
  Json best;
  if (report.finished || point.setting) {
    best = tuned_setting_json(point.setting);
    best.update({{"slowdown_share", point.slowdown},
                 {"slowdown_share_at_most", point.slowdown_at_most},
                 {"energy_saved_share", 1 - point.energy_ratio},
                 {"gpu_power_saved_share", 1 - point.gpu_power_ratio}});
  }
  Json probes = Json::array();
  for (const Probe& probe : report.probes) {
    probes.push_back(tuned_setting_json(probe.setting));
    probes.back().update({{"steps", probe.steps},
                          {"step_s", probe.step / units::s},
                          {"step_error_share", probe.step_error},
                          {"gpu_power_w", probe.gpu_power / units::W}});
  }
  const auto text_or_null = [](const std::string& text) {
    return text.empty() ? Json() : Json(text);
  };
  const SavedProfile profile = report.profile.value_or(SavedProfile{});
  return to_text(Json{{"best", best},
                      {"profile", text_or_null(profile.name)},
                      {"profile_request", text_or_null(profile.spelled_out)},
                      {"profile_file", text_or_null(profile.path)},
                      {"finished", report.finished},
                      {"cut_short", text_or_null(report.cut_short)},
                      {"max_slowdown_share", report.max_slowdown},
                      {"gpu", report.gpu},
                      {"simulated", report.simulated},
                      {"timed_by", text_or_null(report.timed_by)},
                      {"host_power_w", report.host_power / units::W},
                      {"probes", probes},
                      {"job_id", report.job_id},
                      {"command_status", report.command_status},
                      {"restored", report.restored},
                      {"warnings", warnings}});
}

}  // namespace joulepod
