#include "planning/calibrate/views/calibration_views.hpp"

#include "base/formats/human.hpp"
#include "base/formats/json.hpp"
#include "base/formats/sheet.hpp"

namespace joulepod {
namespace {

std::string fit_error_text(const MeanError& error) {
  return error.value() ? format_share(*error.value()) : "-";
}

std::string calibration_headline(const CalibrationReport& report) {
  std::string text;
  if (report.log) {
    const StepSummary& steps = report.log->steps;
    text =
        fmt::format("A step takes {} in this {} log (measured; steps counted: {}, left out: {}). ",
                    format(steps.mean), report.log->format, steps.kept, steps.left_out);
  }
  if (report.errors.empty()) {
    return text +
           "To calibrate from it, add the job's file: joulepod calibrate JOB.toml --log FILE";
  }
  const std::string& quantity = report.errors.front().quantity;
  MeanError before;
  MeanError after;
  for (const FitError& error : report.errors) {
    if (error.quantity != quantity) continue;
    before += error.before;
    after += error.after;
  }
  return text + fmt::format("The mean error in {} is {} before calibration, and {} after.{}",
                            quantity, fit_error_text(before), fit_error_text(after),
                            report.simulated ? " Some of the receipts are of simulated GPUs." : "");
}

std::string fit_errors_text(const FitErrors& errors) {
  Sheet sheet{{"Mean error in", "Measured", "Before", "After", "Held out", "Of"}, "lrrrrl"};
  for (const FitError& error : errors) {
    sheet.rows.push_back({error.quantity, std::to_string(error.after.count()),
                          fit_error_text(error.before), fit_error_text(error.after),
                          fit_error_text(error.held_out), error.subject});
  }
  return to_text(sheet) +
         "\"After\" is of the measurements that were fitted; \"held out\" is of ones left out of "
         "the fit.\n";
}

std::string fitted_constants_text(const std::vector<FittedConstant>& constants) {
  Sheet sheet{{"Constant", "Before", "After", "For"}, "lrrl"};
  for (const FittedConstant& each : constants) {
    sheet.rows.push_back(
        {each.name, format_number(each.before), format_number(each.after), each.subject});
  }
  return to_text(sheet);
}

std::string fitted_curve_text(const std::vector<CurveReading>& curve) {
  Sheet sheet{{"Setting", "Throughput", "Power", "Fitted curve"}, "rrrl"};
  for (const CurveReading& at : curve) {
    sheet.rows.push_back({fmt::format("{:g} {}", at.setting, at.knob == Knob::cap ? "W" : "MHz"),
                          format_share(at.speed), format(at.power),
                          fmt::format("{}{}{}-bound{}", at.gpu, at.gpu.empty() ? "" : ", ",
                                      name_in(curve_work_names, at.work),
                                      at.extrapolated ? "; outside the sweep" : "")});
  }
  return to_text(sheet);
}

std::string cooling_fit_text(const CoolingReport& cooling) {
  const CoolingFit& fit = cooling.fit;
  const PlantFit& facts = fit.plant.fit.value();
  const std::string headline = fmt::format(
      "The fitted plant errs by {} in held-out hours' facility energy, and the unfitted model by "
      "{}.{}",
      fit_error_text(fit.held_out), fit_error_text(fit.unfitted),
      cooling.is_kept ? "" : " The fit is no better, so it is not kept.");
  Sheet sheet{{"Mean error in an hour's facility energy", ""}, "lr"};
  sheet.rows = {{"Unfitted model", fit_error_text(fit.unfitted)},
                {"Constant PUE, held out", fit_error_text(fit.constant_held_out)},
                {"Fitted plant, held out", fit_error_text(fit.held_out)}};
  const std::string basis = fmt::format(
      "The meters measured a PUE of {:.3f} in {} hours from {} to {} UTC. Each of {} stretches of "
      "that time was predicted by a fit to the others. The air was from {:.0f} to {:.0f} °C, and "
      "the "
      "error in other weather is unknown.",
      facts.measured_pue, facts.hours, format_time(facts.period.begin),
      format_time(facts.period.end), cooling_folds, facts.coldest_c, facts.warmest_c);
  return wrapped(headline) + "\n" + to_text(sheet) + wrapped(basis);
}

Json cooling_fit_json(const CoolingReport& cooling) {
  const PlantFit& facts = cooling.fit.plant.fit.value();
  return {{"from", format_rfc3339(facts.period.begin)},
          {"to", format_rfc3339(facts.period.end)},
          {"hours", facts.hours},
          {"measured_pue", facts.measured_pue},
          {"coldest_c", facts.coldest_c},
          {"warmest_c", facts.warmest_c},
          {"before_share", or_null(cooling.fit.unfitted.value())},
          {"held_out_share", or_null(cooling.fit.held_out.value())},
          {"constant_pue_held_out_share", or_null(cooling.fit.constant_held_out.value())},
          {"kept", cooling.is_kept}};
}

}  // namespace

std::string calibration_text(const CalibrationReport& report) {
  std::vector<std::string> parts;
  if (!report.cooling || report.log || !report.errors.empty())
    parts.push_back(wrapped(calibration_headline(report)));
  if (!report.errors.empty()) parts.push_back(fit_errors_text(report.errors));
  if (report.cooling) parts.push_back(cooling_fit_text(*report.cooling));
  if (report.errors.empty() && !(report.cooling && report.cooling->is_kept))
    return join(parts, "\n");
  if (!report.constants.empty()) parts.push_back(fitted_constants_text(report.constants));
  if (!report.curve.empty()) parts.push_back(fitted_curve_text(report.curve));
  parts.push_back(
      wrapped(report.written_to
                  ? fmt::format("Written to {0}. Use it with plan --calibration {0}, or name it as "
                                "[node] calibration in the config.",
                                *report.written_to)
                  : "Nothing is written; add --output FILE to keep the calibration."));
  return join(parts, "\n");
}

std::string calibration_json(const CalibrationReport& report, const Warnings& warnings) {
  Json json{{"errors", Json::array()},
            {"constants", Json::array()},
            {"curve", Json::array()},
            {"log", nullptr},
            {"cooling", report.cooling ? cooling_fit_json(*report.cooling) : Json()},
            {"simulated", report.simulated},
            {"output", or_null(report.written_to)},
            {"calibration_version", calibration_version},
            {"warnings", warnings}};
  for (const FitError& error : report.errors) {
    json["errors"].push_back({{"quantity", error.quantity},
                              {"subject", error.subject},
                              {"measurements", error.after.count()},
                              {"before_share", or_null(error.before.value())},
                              {"after_share", or_null(error.after.value())},
                              {"held_out_share", or_null(error.held_out.value())}});
  }
  for (const FittedConstant& each : report.constants) {
    json["constants"].push_back({{"name", each.name},
                                 {"subject", each.subject},
                                 {"before", each.before},
                                 {"after", each.after}});
  }
  for (const CurveReading& at : report.curve) {
    json["curve"].push_back({{"setting", at.setting},
                             {"rel_throughput", at.speed},
                             {"mean_power_w", or_null(at.power, units::W)},
                             {"knob", at.knob == Knob::cap ? "power_limit_w" : "sm_clock_mhz"},
                             {"gpu", at.gpu.empty() ? Json() : Json(at.gpu)},
                             {"work", name_in(curve_work_names, at.work)},
                             {"extrapolated", at.extrapolated}});
  }
  if (report.log) {
    const StepSummary& steps = report.log->steps;
    json["log"] = {{"format", report.log->format},
                   {"step_s", steps.mean / units::s},
                   {"step_scatter_share", steps.kept > 1 ? Json(steps.scatter) : Json()},
                   {"steps", steps.kept},
                   {"steps_left_out", steps.left_out},
                   {"global_batch", or_null(report.log->global_batch)}};
  }
  return to_text(json);
}

}  // namespace joulepod
